// Where an exemption breaks the project's `exemptionRules`.

import { covers } from '../effective/coverage.js';
import { type EffectiveRule, rulesAnywhere } from '../effective/rules.js';
import type { ObjectLookup, TenantState } from '../effective/state.js';
import type { Desired, DesiredObject } from '../model/desired.js';
import { type Diagnostic, positionOf, subjectOf } from '../model/diagnostics.js';
import { EXEMPTION_LEVELS, type ExemptionRules, goesBy, isForbidden } from '../model/exemption-rules.js';
import { nameOf, scopeLevel, scopeOf } from '../model/ids.js';
import { getPath, isJsonObject, type Json, type JsonObject, sameText } from '../model/json.js';
import { assignmentKeyOf } from '../model/kinds/attachment.js';
import type { Exemption } from '../model/kinds/exemption.js';
import { isAssignment, isAttachment, isExemption, isSet } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import type { Titled } from '../model/names.js';
import { didYouMean } from '../model/nearest.js';
import { someOf } from '../model/wording.js';
import { desiredState } from './desired-state.js';
import type { Fault } from './fault.js';

interface Breach extends Required<Pick<Fault, 'message' | 'remedy' | 'field'>> {
  /** There is no telling what it waives. */
  readonly isUnread?: boolean;
}

const DAY = 86_400_000;
const LEVEL_NOUNS = ['a management group', 'a subscription', 'a resource group', 'a resource'];

/** Each message goes on from the exemption's name. */
export function breachesOf(exemption: Exemption, rules: ExemptionRules, state: ObjectLookup, now: number): Breach[] {
  return [
    ...termBreach(exemption, rules, now),
    ...scopeBreach(exemption, rules),
    ...missingFields(exemption, rules),
    ...forbiddenWaivers(exemption, rules, state),
  ];
}

/** The same for some of a project's objects, as errors at their places in the files. */
export function declaredBreaches(
  entries: readonly DesiredObject[],
  desired: Desired,
  live: Live,
  now: number,
  rules = desired.exemptionRules,
): Diagnostic[] {
  if (rules === undefined) return [];
  const state = desiredState(desired, live);
  return entries.flatMap(({ object, origin }) =>
    (isExemption(object) ? breachesOf(object, rules, state, now) : [])
      .filter(({ isUnread }) => !(isUnread && live.offline))
      .map(({ field, message, remedy }) => ({
        severity: 'error' as const,
        code: 'exemption-rule' as const,
        ...positionOf(origin, field),
        message: `The exemption "${nameOf(object.id)}" ${message}.`,
        remedy,
        subject: subjectOf(object.id),
      })),
  );
}

/** The last day counts whole, as a bare date does in a file. */
function termBreach({ properties }: Exemption, { maxDays }: ExemptionRules, now: number): Breach[] {
  const { expiresOn, exemptionCategory } = properties;
  const most = maxDays[exemptionCategory];
  if (most === undefined) return [];
  const lastDay = new Date(now + most * DAY).toISOString().slice(0, 10);
  if (Date.parse(expiresOn ?? '') < Date.parse(lastDay) + DAY) return [];
  const term = expiresOn === undefined ? 'has no end date' : `runs until ${expiresOn.slice(0, 10)}`;
  return [
    {
      field: 'expiresOn',
      message: `${term}, and exemptionRules.maxDays allows ${most} days from today`,
      remedy: `Give it an expiresOn of ${lastDay} or earlier.`,
    },
  ];
}

function scopeBreach({ id }: Exemption, { widestScope }: ExemptionRules): Breach[] {
  const rankOf = (level: string | undefined): number => (EXEMPTION_LEVELS as readonly unknown[]).indexOf(level);
  const [own, widest] = [rankOf(scopeLevel(scopeOf(id)) ?? 'resource'), rankOf(widestScope)];
  if (own >= widest) return [];
  return [
    {
      field: 'scope',
      message: `covers ${LEVEL_NOUNS[own]}, and exemptionRules.widestScope allows at most ${LEVEL_NOUNS[widest]}`,
      remedy: `Write one exemption for each ${LEVEL_NOUNS[widest]?.slice(2)} that needs it.`,
    },
  ];
}

function missingFields({ properties }: Exemption, { require }: ExemptionRules): Breach[] {
  const valueAt = (path: string): Json | undefined => {
    const [first = '', ...rest] = path.split('.');
    // A key of metadata may itself hold a period.
    return (
      getPath(properties as JsonObject, first, ...rest) ?? getPath(properties as JsonObject, first, rest.join('.'))
    );
  };
  return require
    .filter((field) => isBlank(valueAt(field)))
    .map((field) => ({
      field,
      message: `has no ${field}, which exemptionRules.require asks for`,
      remedy: `Fill in ${field}.`,
    }));
}

function isBlank(value: Json | undefined): boolean {
  if (isJsonObject(value) || Array.isArray(value)) return Object.values(value).every(isBlank);
  return value === false || String(value ?? '').trim() === '';
}

function forbiddenWaivers(exemption: Exemption, rules: ExemptionRules, state: ObjectLookup): Breach[] {
  if (rules.never.length === 0) return [];
  const { policyAssignmentId } = exemption.properties;
  const { whole, members, unread } = forbiddenIn(exemption, rules, state);
  const breach = (message: string, remedy: string): Breach[] => [{ field: 'policyAssignmentId', message, remedy }];
  if (whole)
    return breach(
      `waives "${nameOf(whole.id)}", which exemptionRules.never forbids`,
      'Remove it, and bring its scope into line.',
    );
  if (members.length > 0) {
    const names = someOf([...new Set(members.map(({ referenceId }) => `"${referenceId}"`))]);
    return breach(
      `waives ${names} in "${nameOf(policyAssignmentId)}", which exemptionRules.never forbids`,
      'List under `members` only those that may be waived.',
    );
  }
  if (unread.length === 0) return [];
  return breach(
    `cannot be held against exemptionRules.never, as ${someOf(unread)} could not be read`,
    'Give this principal the Reader role there.',
  ).map((each) => ({ ...each, isUnread: true }));
}

/** What an exemption waives of all that `never` names: its assignment or that one's policy, and members. */
export function forbiddenIn(
  exemption: Exemption,
  rules: ExemptionRules,
  state: ObjectLookup,
): { whole: Titled | undefined; members: EffectiveRule[]; unread: readonly string[] } {
  const { policyAssignmentId } = exemption.properties;
  const assignment = [state.get(assignmentKeyOf(exemption))].find(isAssignment);
  const { policyDefinitionId = '', definitionVersion } = assignment?.properties ?? {};
  const assigned = state.findPolicy(policyDefinitionId, definitionVersion)?.policy;
  const wholes = [assignment ?? untitled(policyAssignmentId), assigned ?? untitled(policyDefinitionId)];
  const applied = assignment && rulesAnywhere(assignment, state.findPolicy);
  const members = (applied?.rules ?? []).filter(
    ({ definition, referenceId }) =>
      covers(exemption.properties, referenceId) !== false && isForbidden(definition, rules, referenceId),
  );
  return {
    whole: wholes.find((each) => isForbidden(each, rules)),
    members,
    unread: applied?.missing ?? [policyAssignmentId],
  };
}

function untitled(id: string): Titled {
  return { id, properties: {} };
}

/** A misspelt name in `never` would forbid nothing. */
export function unmatchedNevers({ never }: ExemptionRules, state: TenantState): Diagnostic[] {
  const own = [...state.objects.values()].filter((each) => !isAttachment(each));
  const assigned = state.assignments.map(({ properties }) => state.findPolicy(properties.policyDefinitionId)?.policy);
  const members = [...new Set([...own, ...assigned])].filter(isSet).flatMap((set) => set.properties.policyDefinitions);
  const known: Titled[] = [
    ...own,
    ...members.flatMap((each) => [untitled(each.policyDefinitionId), untitled(each.policyDefinitionReferenceId)]),
    ...state.builtIns.summaries.map(({ name, displayName }) => ({ id: name, properties: { displayName } })),
  ];
  const isKnown = (name: string): boolean =>
    known.some((each) => goesBy(name, each) || sameText(nameOf(name), each.id));
  return never
    .filter(({ name }) => !isKnown(name))
    .map(({ name, position }) => ({
      severity: 'warning',
      code: 'unmatched-pattern',
      ...positionOf(position),
      message: `No policy or assignment is named "${name}", so exemptionRules.never forbids nothing by it.`,
      remedy: didYouMean(
        name,
        own.map(({ id }) => nameOf(id)),
        'Correct the name, or remove it.',
      ),
      subject: { kind: 'exemption' },
    }));
}
