// Which resources a rule concerns at all.
// https://learn.microsoft.com/azure/governance/policy/concepts/policy-applicability

import type { AliasTable } from '../../model/aliases.js';
import { isJsonArray } from '../../model/json.js';
import { knownValue } from '../evaluate.js';
import { toText } from '../functions/arguments.js';
import { type PreparedResource, RESOURCE_GROUP_KEY, SUBSCRIPTION_KEY } from './resources.js';
import type { RuleEnvironment } from './run.js';
import { type Comparison, type Condition, comparisonsIn, fieldTestedBy } from './syntax.js';

const ALWAYS: Condition = { kind: 'allOf', parts: [] };
const NEVER: Condition = { kind: 'anyOf', parts: [] };
/** Where a mode is not named after the one namespace that it covers. */
const NAMESPACES_OF_MODE = new Map([
  ['kubernetes', ['kubernetes', 'containerservice']],
  ['managedhsm', ['managedhsm', 'keyvault']],
]);

/** Much-tested types that have no tags and no location, for when no table says which types those are. */
const UNINDEXED_TYPES = new RegExp(
  `^microsoft\\.(${[
    'authorization/.+',
    'insights/(diagnosticsettings|datacollectionruleassociations)',
    'security/(pricings|securitycontacts|autoprovisioningsettings|settings|assessments)',
    'network/(virtualnetworks/(subnets|virtualnetworkpeerings)|networksecuritygroups/securityrules|routetables/routes)',
    'network/privateendpoints/privatednszonegroups',
    'storage/storageaccounts/((blob|file|queue|table)services(/.+)?|managementpolicies|localusers|encryptionscopes)',
    'sql/.+/(auditingsettings|securityalertpolicies|administrators|transparentdataencryption|encryptionprotector)',
    'dbfor.+/configurations',
    '.+/.+/(firewallrules|diagnosticsettings)',
  ].join('|')})$`,
);

/** The condition with every comparison but the kept ones taken to go in its favour. */
export function relaxed(condition: Condition, keeps: (comparison: Comparison) => boolean, wanted = true): Condition {
  if (condition.kind === 'comparison') return keeps(condition) ? condition : wanted ? ALWAYS : NEVER;
  if (condition.kind === 'not') {
    const part = relaxed(condition.part, keeps, !wanted);
    return part === ALWAYS ? NEVER : part === NEVER ? ALWAYS : { kind: 'not', part };
  }
  const [neutral, decisive] = condition.kind === 'allOf' ? [ALWAYS, NEVER] : [NEVER, ALWAYS];
  const parts = condition.parts.map((part) => relaxed(part, keeps, wanted)).filter((part) => part !== neutral);
  if (parts.includes(decisive)) return decisive;
  return parts.length > 1 ? { kind: condition.kind, parts } : (parts[0] ?? neutral);
}

/** What tells a compliant resource from one that is not applicable, for effects without an existence check. */
export function applicabilityCondition(condition: Condition): Condition {
  const fields = new Set(comparisonsIn(condition).map(fieldTestedBy));
  fields.delete('type');
  // A rule that tests nothing else but the name, or nothing else but the kind, judges by it instead of selecting by it.
  const considered = fields.size > 1 ? ['type', 'name', 'kind'] : ['type'];
  return relaxed(condition, (comparison) => considered.includes(fieldTestedBy(comparison) ?? ''));
}

/** The only types, in lower case, for which a condition can come out as `wanted`. Undefined if it names no such list. */
export function typesNamedBy(condition: Condition, environment: RuleEnvironment, wanted = true): string[] | undefined {
  if (condition.kind === 'not') return typesNamedBy(condition.part, environment, !wanted);
  if (condition.kind === 'comparison') return typesCompared(condition, environment, wanted);
  const lists = condition.parts.map((part) => typesNamedBy(part, environment, wanted));
  if ((condition.kind === 'anyOf') === wanted) return unionOfTypes(lists);
  const [first, ...rest] = lists.filter((list) => list !== undefined);
  return first?.filter((type) => rest.every((list) => list.includes(type)));
}

export function unionOfTypes(lists: readonly (readonly string[] | undefined)[]): string[] | undefined {
  return lists.includes(undefined) ? undefined : [...new Set(lists.flatMap((list) => list ?? []))].sort();
}

function typesCompared(comparison: Comparison, environment: RuleEnvironment, wanted: boolean): string[] | undefined {
  const listing = wanted ? /^(equals|in|like)$/i : /^not(equals|in|like)$/i;
  if (fieldTestedBy(comparison) !== 'type' || !listing.test(comparison.operator)) return undefined;
  const operand = knownValue(comparison.operand, environment.host);
  if (operand === undefined) return undefined;
  const types = (isJsonArray(operand) ? operand : [operand]).map((type) => toText(type).toLowerCase());
  return types.some((type) => type.includes('*')) ? undefined : [...new Set(types)];
}

/** Why Azure would not show a resource to a rule of this mode (in lower case), if it would not. */
export function modeExclusion(
  mode: string,
  resource: PreparedResource,
  aliases: AliasTable | undefined,
): string | undefined {
  const { typeKey } = resource;
  const isContainer = typeKey === SUBSCRIPTION_KEY || typeKey === RESOURCE_GROUP_KEY;
  if (!isContainer && typeKey.startsWith('microsoft.resources/')) {
    return 'Policy does not evaluate the types of Microsoft.Resources, apart from subscriptions and resource groups.';
  }
  if (!isWithinProvider(mode, typeKey)) return "The rule's mode covers only the types of one resource provider.";
  if (mode !== 'indexed') return undefined;
  if (isContainer) return 'The mode Indexed leaves out subscriptions and resource groups.';
  const isIndexed = isIndexedType(typeKey, aliases) ?? looksIndexed(resource);
  return isIndexed ? undefined : 'The mode Indexed covers only types that have tags and a location.';
}

/** Whether a type, in lower case, has tags and a location. Undefined where nothing says. */
export function isIndexedType(type: string, aliases: AliasTable | undefined): boolean | undefined {
  return aliases?.isIndexed(type) ?? (UNINDEXED_TYPES.test(type) ? false : undefined);
}

/** False if the mode is a resource provider's, and the type another's. Some such rules test no type at all. */
export function isWithinProvider(mode: string, type: string): boolean {
  if (!mode.endsWith('.data')) return true;
  const [, provider = ''] = mode.split('.');
  return (NAMESPACES_OF_MODE.get(provider) ?? [provider]).some((name) => type.startsWith(`microsoft.${name}`));
}

/** A body may leave out its location, so a top-level resource in a resource group counts too. */
function looksIndexed({ location, typeKey, id }: PreparedResource): boolean {
  if (location !== undefined) return true;
  const isTopLevel = /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers(\/[^/]+){3}$/i.test(id);
  return isTopLevel && !typeKey.startsWith('microsoft.authorization/');
}
