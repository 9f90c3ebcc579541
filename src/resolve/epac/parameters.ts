// The values, overrides and messages of the assignments at one leaf. They are worked out together, as the sets of a
// leaf share a table and affect each other.

import { memoize } from '../../model/collections.js';
import type { EpacLeaf, EpacValue } from '../../model/declared.js';
import { idKey } from '../../model/ids.js';
import { type Json, keyIgnoringCase, sameJson, sameText } from '../../model/json.js';
import { isSet, type Policy } from '../../model/kinds/index.js';
import type { ParameterValues } from '../../model/kinds/kind.js';
import type { PolicySet } from '../../model/kinds/set.js';
import { isDefined } from '../context.js';
import type { ScopedAssignment } from '../scopes.js';
import { equalToEpac } from './comparison.js';
import { isDeprecatedByVersion, memberEffects, spellingAmong } from './member-effects.js';
import type { EpacLookups } from './scopes.js';
import { applyTable, type NamedValue, type TableChoices } from './tables.js';

export interface AssignedValues extends Omit<TableChoices, 'effects'> {
  readonly parameters: ParameterValues;
}

export class EpacParameters {
  readonly #lookups: EpacLookups;
  readonly #shapes = new Map<EpacLeaf, { readonly shapes: readonly AssignedValues[] | undefined }>();
  /** Whether any policy under a written value declares it. */
  readonly #isDeclared = new Map<EpacValue, boolean>();

  constructor(lookups: EpacLookups) {
    this.#lookups = lookups;
  }

  of(leaf: EpacLeaf, entry: number): AssignedValues | undefined {
    return memoize(this.#shapes, leaf, () => ({ shapes: this.#shapesOf(leaf) })).shapes?.[entry];
  }

  /** Doubts each written value that is not sent. */
  reportDropped(copies: readonly ScopedAssignment[]): void {
    const { context } = this.#lookups;
    for (const [written, isDeclared] of this.#isDeclared) {
      const { name, value, position } = written;
      if (isDeclared && value !== null) continue;
      const names = copies.flatMap(({ id, declared }) => (declared.epac?.leaf.values.includes(written) ? id : []));
      const subject = { kind: 'assignment', names } as const;
      const message = `No policy of this branch has a parameter "${name}", so it is dropped, as EPAC drops it.`;
      if (isDeclared) {
        const remedy = 'Give it one, or remove the key.';
        context.diagnostics.warn(position, 'blank-value', `"${name}" has no value.`, remedy, subject);
      } else {
        const remedy = 'Correct the name, or remove it.';
        context.diagnostics.warn(position, 'epac-undeclared-parameter', message, remedy, subject);
      }
    }
  }

  #shapesOf(leaf: EpacLeaf): AssignedValues[] | undefined {
    const { context } = this.#lookups;
    const ids = leaf.policies.map((name) => this.#read(name));
    const policies = ids.map((id) => (id === undefined ? undefined : context.findPolicy(id)?.policy));
    for (const value of leaf.values) {
      const declares = policies.some((each) => !each || keyIgnoringCase(each.properties.parameters, value.name));
      this.#isDeclared.set(value, declares || this.#isDeclared.get(value) === true);
    }
    if (!ids.every(isDefined)) return undefined;
    const sets = policies.filter((policy) => isSet(policy));
    const repeated = leaf.policies.find(
      (_, index) => isSet(policies[index]) && ids.map(idKey).indexOf(idKey(ids[index] ?? '')) < index,
    );
    if (repeated) {
      const message = 'This set is in the list twice.';
      return context.diagnostics.error(repeated.position, 'duplicate-id', message, 'Keep one.');
    }
    const table = leaf.table && applyTable(this.#lookups, leaf.table, sets);
    if (leaf.table && !table) return undefined;
    const written = leaf.values.map(({ name, value }): NamedValue => [name, value]);
    const isChecked = this.#isChecked(leaf.values, sets);
    return policies.map((policy) => {
      const {
        effects = [],
        overrides = [],
        messages = [],
        unlisted = [],
      } = (isSet(policy) && table?.choices.get(policy)) || {};
      const values = isSet(policy) ? [...(table?.values ?? []), ...isChecked, ...effects] : written;
      return { parameters: this.#sent(policy, values, leaf), overrides, messages, unlisted };
    });
  }

  /** Reads the newest version of a policy and of its members, whichever version is assigned. */
  #read({ position, ...name }: EpacLeaf['policies'][number]): string | undefined {
    const { context, policies, bodies, scopes } = this.#lookups;
    const id = policies.find(name, { scope: scopes.root, at: position });
    const state = id === undefined ? 'pending' : bodies.readMembers(id, [undefined]);
    if (typeof state === 'object') return context.readFailed(state.failure, state.id, position);
    return state === 'read' ? id : undefined;
  }

  /** The written values, with the effect of each deprecated member turned off. */
  #isChecked(values: readonly EpacValue[], sets: readonly PolicySet[]): NamedValue[] {
    const { context } = this.#lookups;
    const isWanted =
      this.#lookups.rules.disablesDeprecated && values.some(({ isCheckedForDeprecation }) => isCheckedForDeprecation);
    const deprecated = (isWanted ? sets : [])
      .flatMap((set) => memberEffects(set, context.findPolicy))
      .filter(({ definition }) => isDeprecatedByVersion(definition));
    return values.map(({ name, value, position, isCheckedForDeprecation }) => {
      const member = isCheckedForDeprecation && deprecated.find(({ parameter }) => sameText(parameter, name));
      if (!member || equalToEpac(value, 'Disabled')) return [name, value];
      const message = `"${name}" is the effect of a deprecated policy, so it is Disabled, as EPAC makes it.`;
      const remedy = 'Remove it, or set doNotDisableDeprecatedPolicies.';
      context.diagnostics.warn(position, 'epac-deprecated', message, remedy);
      return [name, spellingAmong('Disabled', member.allowedValues) ?? 'Disabled'];
    });
  }

  /** Of several values with one name, the last counts. Offline, a policy that is not known takes them all. */
  #sent(policy: Policy | undefined, values: readonly NamedValue[], leaf: EpacLeaf): ParameterValues {
    const byName = new Map(values.map((entry) => [entry[0].toLowerCase(), entry]));
    const sent = [...byName.values()].flatMap(([written, value]) => {
      const name = policy ? keyIgnoringCase(policy.properties.parameters, written) : written;
      if (name === undefined || value === null) return [];
      const defaultValue = policy?.properties.parameters?.[name]?.defaultValue;
      if (defaultValue === undefined || !equalToEpac(value, defaultValue)) return [[name, { value }] as const];
      this.#reportNearDefault([name, value], defaultValue, leaf);
      return [];
    });
    return Object.fromEntries(sent);
  }

  #reportNearDefault([name, value]: NamedValue, defaultValue: Json, leaf: EpacLeaf): void {
    const written = leaf.values.findLast((each) => sameText(each.name, name) && each.value === value);
    if (written === undefined || sameJson(value, defaultValue)) return;
    const message = `"${name}" differs from its default only in case, order or form, so the default is used, as EPAC uses it.`;
    const remedy = 'Remove it, or write it as the default is written.';
    this.#lookups.context.diagnostics.warn(written.position, 'epac-near-default', message, remedy);
  }
}
