// What each API version holds, from the REST spec and from recorded traffic. An older version hides a newer member
// from a read, and refuses it in a write (Azure/enterprise-azure-policy-as-code#905).
import { isJsonArray, isJsonObject, type Json, keyIgnoringCase, mapMembers, sameText } from '../model/json.js';
import type { Address } from './address.js';
import { TYPES } from './bodies.js';
import type { CloudLimits } from './clouds.js';
import { Refusal, refuse } from './errors.js';

interface VersionedMember {
  /** Dotted, from the top of the body. It passes through lists. */
  readonly path: string;
  readonly since?: string;
  /** The first version that no longer has it. */
  readonly until?: string;
  /** Only this value is new, or only the items of the list that are of this kind. */
  readonly only?: string;
  /** What a read shows where nothing was sent. */
  readonly absent?: Json;
  /** The service sets it, so to send it is never a fault. */
  readonly readOnly?: true;
}

const SELECTORS = 'properties.resourceSelectors.selectors';
const added = (since: string, ...names: string[]): VersionedMember[] =>
  names.map((name) => ({ path: `properties.${name}`, since }));
const selectorKinds = (since: string, ...kinds: string[]): VersionedMember[] =>
  kinds.map((only) => ({ path: SELECTORS, since, only }));

const SYSTEM_DATA: VersionedMember = { path: 'systemData', since: '2021-06-01', readOnly: true };
const POLICY: readonly VersionedMember[] = [SYSTEM_DATA, ...added('2023-04-01', 'version', 'versions')];
const ROLLOUT = selectorKinds('2026-06-01', 'resourceRolloutPercentage');

const MEMBERS: Readonly<Record<string, readonly VersionedMember[]>> = {
  [TYPES.definition]: [...POLICY, ...added('2025-03-01', 'externalEvaluationEnforcementSettings')],
  [TYPES.set]: [...POLICY, ...added('2023-04-01', 'policyDefinitions.definitionVersion')],
  [TYPES.assignment]: [
    SYSTEM_DATA,
    { path: 'sku', until: '2020-09-01', absent: { name: 'A0', tier: 'Free' } },
    ...added('2019-06-01', 'enforcementMode'),
    ...added('2020-09-01', 'nonComplianceMessages'),
    ...added('2022-06-01', 'overrides', 'resourceSelectors'),
    ...added('2023-04-01', 'definitionVersion'),
    { path: 'properties.overrides', since: '2023-04-01', only: 'definitionVersion' },
    ...added('2024-04-01', 'assignmentType'),
    { path: 'properties.instanceId', since: '2025-01-01', readOnly: true },
    { path: 'properties.enforcementMode', since: '2025-03-01', only: 'Enroll' },
    ...added('2025-11-01', 'selfServeExemptionSettings'),
    ...selectorKinds('2026-01-01', 'userPrincipalId', 'groupPrincipalId'),
    ...ROLLOUT,
  ],
  [TYPES.exemption]: [
    ...added('2022-07-01', 'resourceSelectors', 'assignmentScopeValidation'),
    ...selectorKinds('2024-12-01', 'userPrincipalId', 'groupPrincipalId'),
    { path: 'properties.exemptionManagementMode', since: '2025-12-01', absent: 'Admin' },
    ...ROLLOUT,
  ],
  [TYPES.enrollment]: ROLLOUT,
  [TYPES.grant]: [
    { path: 'properties.canDelegate', until: '2020-04-01', absent: false },
    ...added('2020-04-01', 'description', 'condition', 'conditionVersion', 'delegatedManagedIdentityResourceId'),
  ],
  [TYPES.remediation]: added('2024-10-01', 'filters.resourceIds'),
};

/** A type without its children and actions, which share its versions. */
function topType(type: string): string {
  return type.split('/', 2).join('/');
}

/** A preview has all that the stable version of its date has. */
function dateOf(version: string): string {
  return version.slice(0, '0000-00-00'.length);
}

function has(version: string, { since = '', until = '~' }: VersionedMember): boolean {
  return since <= dateOf(version) && dateOf(version) < until;
}

export function checkVersionServed({ newest }: CloudLimits, { type, spelledType }: Address, version: string): void {
  if (!/^\d{4}-\d\d-\d\d(-[a-z]+)?$/i.test(version)) {
    refuse('InvalidApiVersionParameter', `The api-version '${version}' is invalid.`);
  }
  const served = newest[topType(type)];
  if (served === undefined || dateOf(version) <= dateOf(served)) return;
  const message = `The resource type '${spelledType}' could not be found for api version '${version}'.`;
  throw new Refusal(404, 'InvalidResourceType', message);
}

type Edit = (value: Json | undefined) => Json | undefined;

/** The same value where the edit changes nothing. */
function edited(value: Json, [name = '', ...rest]: readonly string[], edit: Edit): Json {
  if (isJsonArray(value)) {
    const items = value.map((item) => edited(item, [name, ...rest], edit));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isJsonObject(value)) return value;
  const key = keyIgnoringCase(value, name) ?? name;
  const old = value[key];
  const next = rest.length === 0 ? edit(old) : old && edited(old, rest, edit);
  return next === old ? value : mapMembers({ ...value, [key]: next }, (member) => member);
}

function without(body: Json, { path, only }: VersionedMember): Json {
  const isNew = (item: Json | undefined): boolean => sameText(String(isJsonObject(item) ? item.kind : item), only);
  return edited(body, path.split('.'), (value) => {
    if (only === undefined) return undefined;
    if (!isJsonArray(value)) return isNew(value) ? undefined : value;
    return value.some(isNew) ? value.filter((item) => !isNew(item)) : value;
  });
}

/** A stored body as a version shows it. Assumed: a value that it lacks is left out, and the rest is shown. */
export function shownAt<T extends Json>(version: string, type: string, body: T): T {
  return (MEMBERS[topType(type)] ?? []).reduce((shown: Json, member) => {
    if (!has(version, member)) return without(shown, member);
    const { path, absent } = member;
    return absent === undefined ? shown : edited(shown, path.split('.'), (value) => value ?? absent);
  }, body) as T;
}

export function checkMembersSent(version: string, type: string, body: Json): void {
  for (const member of MEMBERS[topType(type)] ?? []) {
    if (member.readOnly || has(version, member) || without(body, member) === body) continue;
    const what = member.only ?? member.path.split('.').at(-1);
    refuse(
      'UnsupportedApiVersion',
      `The api version '${version}' does not support '${what}'. Use another api version.`,
    );
  }
}
