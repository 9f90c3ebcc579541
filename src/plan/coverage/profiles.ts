import { type Application, applicationsOf } from '../../language/applications.js';
import { overrideFor } from '../../language/selectors.js';
import { type BuiltIns, createCatalog } from '../../model/catalog.js';
import { remember } from '../../model/collections.js';
import { substanceOf } from '../../model/comparable.js';
import { hashOf } from '../../model/hash.js';
import { idKey, nameOf } from '../../model/ids.js';
import { stableJson } from '../../model/json.js';
import type { Live } from '../../model/live.js';
import type { Assignment, Definition, PolicyObject } from '../../model/objects.js';
import { stampOf } from '../../model/stamp.js';
import type { View } from '../situation.js';
import { ofKind, type Transitions } from '../transitions.js';
import { type Slice, selectsSlice, slicesOf } from './slices.js';

/** One member of an assignment, as the guarantees see it. */
export interface AppliedRule {
  /** In lower case; empty for a directly assigned definition. */
  readonly referenceKey: string;
  readonly name: string;
  readonly effect: string;
  /** The effect in each slice. None where the assignment does not select it. */
  readonly effects: readonly (string | undefined)[];
  /** The rule's ID, and for a renamed rule also the hash of its body. */
  readonly identities: readonly string[];
  /** Tells apart uses of one rule with different values, such as two required tags. */
  readonly settings: string;
  readonly application: Application;
}

/** What an assignment applies, wherever it applies. Assignments that apply the same share one `id`. */
export interface Profile {
  readonly id: number;
  readonly rules: readonly AppliedRule[];
}

interface Worked {
  readonly read: ReadonlyMap<string, PolicyObject | undefined>;
  readonly profile: Profile;
}

export function sameRule(a: AppliedRule, b: AppliedRule): boolean {
  return a.identities.some((identity) => b.identities.includes(identity));
}

export class Profiles {
  readonly slices: readonly Slice[];
  readonly #builtIns: BuiltIns;
  readonly #renamedBodies: ReadonlySet<string>;
  readonly #settings = new WeakMap<Assignment, string>();
  readonly #identities = new WeakMap<Definition, readonly string[]>();
  readonly #worked = new Map<string, Worked[]>();
  readonly #interned = new Map<string, number>();

  constructor({ builtIns, objects }: Live, transitions: Transitions) {
    this.slices = slicesOf([...objects.values(), ...[...transitions.values()].flatMap(({ desired }) => desired ?? [])]);
    this.#builtIns = builtIns;
    const gone = ofKind(transitions, 'definition').flatMap(({ live, desired }) => (live && !desired ? [live] : []));
    this.#renamedBodies = new Set(gone.map((definition) => hashOf(definition.properties.policyRule)));
  }

  of(assignment: Assignment, view: View): Profile {
    const settings = remember(this.#settings, assignment, () => {
      const { policyDefinitionId, definitionVersion, parameters, overrides, resourceSelectors } =
        substanceOf(assignment);
      return stableJson({ policyDefinitionId, definitionVersion, parameters, overrides, resourceSelectors });
    });
    const known = remember(this.#worked, settings, (): Worked[] => []);
    const current = known.find(({ read }) => [...read].every(([key, object]) => view(key) === object));
    if (current) return current.profile;
    const worked = this.#work(assignment, view);
    known.push(worked);
    return worked.profile;
  }

  #work(assignment: Assignment, view: View): Worked {
    const read = new Map<string, PolicyObject | undefined>();
    const recording: View = (key) => {
      if (!key.startsWith('/providers/microsoft.authorization/')) read.set(key, view(key));
      return view(key);
    };
    const { applications } = applicationsOf(assignment, createCatalog(recording, this.#builtIns));
    const { resourceSelectors } = substanceOf(assignment);
    const { overrides, resourceSelectors: selectors } = assignment.properties;
    const locations = this.slices.map((slice) => (selectsSlice(selectors, slice) ? slice.location : undefined));
    const rules = applications.map((application): AppliedRule => {
      const { definition, referenceId = '', effect = 'unknown', values } = application;
      const named = Object.fromEntries(Object.entries(values).map(([name, value]) => [name.toLowerCase(), value]));
      const effectIn = (location: string): string =>
        overrideFor(overrides, ['policyeffect'], referenceId, location)?.toLowerCase() ?? effect;
      const effects = locations.map((location) => (location === undefined ? undefined : effectIn(location)));
      return {
        referenceKey: referenceId.toLowerCase(),
        name: nameOf(stampOf(definition)?.twinOf ?? definition.id),
        effect,
        effects,
        identities: this.#identitiesOf(definition),
        settings: hashOf({ effects: effects.join(), named, resourceSelectors }, 12),
        application,
      };
    });
    const content = rules.map((rule) => `${rule.referenceKey} ${rule.identities} ${rule.settings}`).join('\n');
    const id = remember(this.#interned, content, () => this.#interned.size);
    return { read, profile: { id, rules } };
  }

  #identitiesOf(definition: Definition): readonly string[] {
    return remember(this.#identities, definition, () => {
      const id = idKey(stampOf(definition)?.twinOf ?? definition.id);
      const body = this.#renamedBodies.size > 0 ? hashOf(definition.properties.policyRule) : '';
      return this.#renamedBodies.has(body) ? [id, body] : [id];
    });
  }
}
