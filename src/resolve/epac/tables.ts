// A parameter CSV gives each member of a branch's sets its effect: by a parameter where it can, else by an override.

import { effectiveRules } from '../../effective/rules.js';
import { selectsMember } from '../../effective/selectors.js';
import { addTo, groupBy } from '../../model/collections.js';
import type { EpacRow, EpacTable } from '../../model/declared.js';
import { idKey, nameOf } from '../../model/ids.js';
import { type Json, keyIgnoringCase, sameText } from '../../model/json.js';
import type { Assignment, NonComplianceMessage, Override } from '../../model/kinds/assignment.js';
import { isAssignment } from '../../model/kinds/index.js';
import type { PolicySet } from '../../model/kinds/set.js';
import { someOf } from '../../model/wording.js';
import { isDefined, type ResolveContext } from '../context.js';
import { overridesTo } from '../effects.js';
import type { Lookups } from '../lookups.js';
import { isDeprecatedByVersion, type MemberEffect, memberEffects, spellingAmong } from './member-effects.js';
import type { EpacLookups } from './scopes.js';

export type NamedValue = readonly [name: string, value: Json];

/** What a table decides for one set. */
export interface TableChoices {
  readonly effects: readonly NamedValue[];
  readonly overrides: readonly Override[];
  readonly messages: readonly NonComplianceMessage[];
  /** The reference IDs of the members that have no row. */
  readonly unlisted: readonly string[];
}

const MAX_NAMED = 5;
/** So that a policy in two sets denies or deploys only once. */
const SOFTER = new Map([
  ['deny', 'Audit'],
  ['modify', 'Audit'],
  ['append', 'Audit'],
  ['deployifnotexists', 'AuditIfNotExists'],
  ['denyaction', 'Disabled'],
]);

/** The values that the rows hold, of which the last of a name counts, and the choices for each set. */
export function applyTable(
  lookups: EpacLookups,
  table: EpacTable,
  sets: readonly PolicySet[],
): { values: NamedValue[]; choices: Map<PolicySet, TableChoices> } | undefined {
  const membersBySet = keyedMembers(lookups, sets);
  const keys = new Set([...membersBySet.values()].flatMap((members) => [...members.keys()]));
  const all = [...membersBySet.values()].flatMap((members) => [...members.values()]);
  const rows = isChecked(lookups, table, all);
  if (rows === undefined) return undefined;
  reportMismatches(lookups, table, keys);
  const used = new Set<EpacRow>();
  const choices = [...membersBySet].map(([set, members]) => {
    const chosen = choicesFor(lookups, rows, members, used);
    return chosen && ([set, chosen] as const);
  });
  const values = rows.toReversed().flatMap((row) => Object.entries(row.values) as NamedValue[]);
  return choices.every(isDefined) ? { values, choices: new Map(choices) } : undefined;
}

function keyOf({ policy, referencePath }: Pick<EpacRow, 'policy' | 'referencePath'>): string {
  return `${policy} ${referencePath}`.trim().toLowerCase();
}

/** A policy that any of the sets holds twice goes by its reference path in all of them. */
function keyedMembers({ context }: Lookups, sets: readonly PolicySet[]): Map<PolicySet, Map<string, MemberEffect>> {
  const repeated = new Set(
    sets.flatMap(({ properties }) => {
      const byPolicy = groupBy(properties.policyDefinitions, (member) => idKey(member.policyDefinitionId));
      return [...byPolicy].flatMap(([key, members]) => (members.length > 1 ? key : []));
    }),
  );
  const keyed = (set: PolicySet, member: MemberEffect): [string, MemberEffect] => {
    const { id } = member.definition;
    const referencePath = repeated.has(idKey(id)) ? `${nameOf(set.id)}\\\\${member.referenceId}` : '';
    return [keyOf({ policy: nameOf(id), referencePath }), member];
  };
  return new Map(
    sets.map((set) => [set, new Map(memberEffects(set, context.findPolicy).map((each) => keyed(set, each)))]),
  );
}

/** The rows, once each is known to name a policy. EPAC disables the first deprecated one, and overlooks the rest. */
function isChecked(
  { context, policies, scopes, rules }: EpacLookups,
  { rows, isCheckedForDeprecation }: EpacTable,
  members: readonly MemberEffect[],
): readonly EpacRow[] | undefined {
  const byName = new Map(members.map(({ definition }) => [nameOf(idKey(definition.id)), definition.id]));
  const ids = rows.map(
    ({ policy, position }) =>
      byName.get(policy.toLowerCase()) ??
      policies.find({ kind: 'definition', text: policy }, { scope: scopes.root, at: position }),
  );
  if (!ids.every(isDefined)) return undefined;
  const index = ids
    .map((id) => context.findPolicy(id)?.policy)
    .findIndex((each) => each && isDeprecatedByVersion(each));
  const first = rows[index];
  if (!first || !isCheckedForDeprecation || !rules.disablesDeprecated || sameText(first.effect, 'Disabled'))
    return rows;
  const message = `The policy "${first.policy}" is deprecated, so its effect is Disabled, as EPAC makes it.`;
  const remedy = 'Remove the row, or set doNotDisableDeprecatedPolicies.';
  context.diagnostics.warn(first.position, 'epac-deprecated', message, remedy);
  return rows.with(index, { ...first, effect: 'Disabled' });
}

function reportMismatches({ context }: Lookups, { rows, position }: EpacTable, keys: ReadonlySet<string>): void {
  if (context.live.offline) return;
  const idle = rows.filter((row) => !keys.has(keyOf(row)));
  const listed = new Set(rows.map(keyOf));
  const unlisted = [...keys].filter((key) => !listed.has(key));
  if (idle[0]) {
    const message = `Rows that match no member of the sets have no effect: ${someOf(idle.map(keyOf), MAX_NAMED)}.`;
    const remedy = 'Remove them. A referencePath is SET\\\\REFERENCE_ID, and only for a policy that a set holds twice.';
    context.diagnostics.warn(idle[0].position, 'epac-stale-table', message, remedy);
  }
  if (unlisted.length > 0) {
    const message = `Members that have no row in the parameter file keep their default effect: ${someOf(unlisted, MAX_NAMED)}.`;
    context.diagnostics.warn(position, 'epac-stale-table', message, 'Add a row for each.');
  }
}

/** `used` holds the rows that earlier sets have taken, and gains those of this one. */
function choicesFor(
  { context }: Lookups,
  rows: readonly EpacRow[],
  members: ReadonlyMap<string, MemberEffect>,
  used: Set<EpacRow>,
): TableChoices | undefined {
  const [effects, messages]: [NamedValue[], NonComplianceMessage[]] = [[], []];
  const overridden = new Map<string, { value: string; referenceId: string }[]>();
  const choose = (effect: string, { defaultEffect, parameter, referenceId, ...member }: MemberEffect): boolean => {
    if (sameText(effect, defaultEffect)) return true;
    const [asValue, value] = [
      spellingAmong(effect, member.allowedValues),
      spellingAmong(effect, member.allowedOverrides),
    ];
    if (parameter !== undefined && asValue !== undefined) effects.push([parameter, asValue]);
    else if (value !== undefined) addTo(overridden, value.toLowerCase(), { value, referenceId });
    else return false;
    return true;
  };
  const verdicts = rows.map((row) => {
    const member = members.get(keyOf(row));
    if (member === undefined) return true;
    const softer = used.has(row) ? SOFTER.get(row.effect.toLowerCase()) : undefined;
    used.add(row);
    if (row.message) messages.push({ message: row.message, policyDefinitionReferenceId: member.referenceId });
    if ((softer !== undefined && choose(softer, member)) || choose(row.effect, member)) return true;
    const message = `The policy "${row.policy}" does not allow the effect "${row.effect}".`;
    const remedy = `Use one of ${member.allowedOverrides.join(', ')}.`;
    return context.diagnostics.error(row.position, 'effect-not-allowed', message, remedy);
  });
  const overrides = [...overridden.values()].flatMap((group) =>
    overridesTo(
      group[0]?.value ?? '',
      group.map(({ referenceId }) => referenceId),
    ),
  );
  const listed = new Set(rows.map(keyOf));
  const unlisted = [...members].flatMap(([key, { referenceId }]) => (listed.has(key) ? [] : referenceId));
  return verdicts.every(Boolean) ? { effects, overrides, messages, unlisted } : undefined;
}

// A member without a row is ordinary, as built-in sets gain members. One that had a setting until now has lost its row.

/** `unlisted` holds the reference IDs of the members that the table has no row for. */
export function reportLostRows(
  context: ResolveContext,
  desired: Assignment,
  { position }: EpacTable,
  unlisted: readonly string[],
): void {
  const live = context.live.objects.get(idKey(desired.id));
  if (unlisted.length === 0 || !isAssignment(live)) return;
  const isDropped = (has: (assignment: Assignment) => boolean): boolean => has(live) && !has(desired);
  const lost = effectiveRules(desired, context.findPolicy).rules.filter(
    ({ referenceId = '', sources }) =>
      unlisted.includes(referenceId) &&
      (isDropped(({ properties }) => (properties.overrides ?? []).some((each) => selectsMember(each, referenceId))) ||
        Object.values(sources)
          .flat()
          .some((name) => isDropped(({ properties }) => keyIgnoringCase(properties.parameters, name) !== undefined))),
  );
  if (lost.length === 0) return;
  const names = lost.map(({ referenceId = '' }) => referenceId);
  const message = `The parameter file has no row for ${someOf(names, MAX_NAMED)}, so the effect or values that Azure holds would go back to the default.`;
  context.diagnostics.warn(position, 'epac-lost-row', message, 'Add a row for each, with the effect that you mean.');
}
