// The tenant before and after a plan, and the assignments that the difference touches.

import { type CompiledRule, Evaluator } from '../effective/evaluator.js';
import { effectiveRules } from '../effective/rules.js';
import type { AliasTable } from '../language/policy/index.js';
import { type Catalog, createCatalog } from '../model/catalog.js';
import { memoize } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { idKey } from '../model/ids.js';
import { hashOf } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { assignmentsAmong, exemptionsAmong } from './reads.js';

/** What is needed here of one of a plan's changes. */
export type PlannedChange = { readonly action: string; readonly id: string } & (
  | { readonly kind: PolicyObject['kind'] }
  | { readonly kind: 'grant'; readonly assignmentId: string; readonly neededBy: readonly string[] }
);

/** The policy objects at one moment. */
export class Moment {
  /** By `idKey`. */
  readonly objects: ReadonlyMap<string, PolicyObject>;
  readonly catalog: Catalog;
  readonly #live: Live;
  readonly #contents = new Map<Assignment, ReadonlyMap<string, string>>();

  constructor(objects: ReadonlyMap<string, PolicyObject>, live: Live) {
    this.objects = objects;
    this.catalog = createCatalog((key) => objects.get(key), live.builtIns);
    this.#live = live;
  }

  assignments(keys: Iterable<string> = this.objects.keys()): Assignment[] {
    return assignmentsAmong([...keys].flatMap((key) => this.objects.get(key) ?? []));
  }

  evaluator(assignments: readonly Assignment[], aliases?: AliasTable): Evaluator {
    const lineage = (id: string): readonly string[] => this.#live.tree.lineage(id);
    const exemptions = exemptionsAmong(this.objects.values());
    return new Evaluator({ assignments, exemptions, catalog: this.catalog, lineage, aliases });
  }

  /** Equal for two members that have the same rule and the same values, their effects aside. */
  contentOf({ assignment, referenceId }: CompiledRule): string | undefined {
    const contents = memoize(this.#contents, assignment, () => {
      const entries = effectiveRules(assignment, this.catalog).rules.map((each) => {
        const { mode = 'Indexed', policyRule } = each.definition.properties;
        const values = Object.entries(each.values).filter(([, value]) => String(value).toLowerCase() !== each.effect);
        const content = hashOf([mode.toLowerCase(), policyRule, Object.fromEntries(values)]);
        return [each.referenceId ?? '', content] as const;
      });
      return new Map(entries);
    });
    return contents.get(referenceId ?? '');
  }
}

export interface Shift {
  readonly before: Moment;
  readonly after: Moment;
  /** The keys of the assignments that change, or whose policies or exemptions do. */
  readonly touched: ReadonlySet<string>;
}

export function shiftOf(desired: Desired, live: Live, changes: readonly PlannedChange[]): Shift {
  const wanted = new Map(desired.objects.map(({ object }) => [idKey(object.id), object]));
  const changed = new Set(changes.filter(({ kind }) => kind !== 'grant').map(({ id }) => idKey(id)));
  const objects = new Map(live.objects);
  for (const key of changed) {
    const object = wanted.get(key);
    if (object) objects.set(key, object);
    else objects.delete(key);
  }
  const [before, after] = [new Moment(live.objects, live), new Moment(objects, live)];
  const isChanged = (key: string): boolean => {
    const object = objects.get(key);
    return changed.has(key) || (object !== undefined && referencesOf(object).map(idKey).some(isChanged));
  };
  const exempted = exemptionsAmong(
    [...changed].flatMap((key) => [live.objects.get(key) ?? [], objects.get(key) ?? []].flat()),
  );
  const assignments = [...before.assignments(), ...after.assignments()].map(({ id }) => idKey(id));
  const touched = [...assignments.filter(isChanged), ...exempted.flatMap(referencesOf).map(idKey)];
  return { before, after, touched: new Set(touched) };
}
