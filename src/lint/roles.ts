// The actions that a deployment or `modify` needs, against those that the policy's roles give.

import { isExpression } from '../language/expression.js';
import { namespaceOf } from '../model/aliases.js';
import { memoize, uniqueBy } from '../model/collections.js';
import { isGuid, RESOURCE_GROUP_TYPE, roleGuid } from '../model/ids.js';
import { getPath, itemsIn, sameText, textIn } from '../model/json.js';
import { nearest } from '../model/nearest.js';
import {
  allows,
  basicRole,
  isPrivilegedRole,
  KNOWN_ROLE_GUIDS,
  type RoleDefinition,
  roleName,
} from '../model/roles.js';
import { type Fault, note, show, showAll, warning } from '../validate/fault.js';
import type { Linted } from './linted.js';
import { DEPLOYMENT, declaredResources, deploymentIn } from './template.js';

/** Any one of these actions will do. */
export type Need = readonly [string, ...string[]];

interface Needs {
  readonly actions: readonly Need[];
  /** It may write more than could be worked out. */
  readonly isPartial: boolean;
}

const FIELD = 'policyRule.then.details.roleDefinitionIds';
const DEPLOY: Need = ['Microsoft.Resources/deployments/write'];
const WRITE_TAGS = 'Microsoft.Resources/tags/write';
/** How many of a GUID's 36 characters may be mistyped. */
const MAX_MISTYPED = 3;
const writesOfRoles = new WeakMap<RoleDefinition, readonly string[]>();
const narrowest = new WeakMap<ReadonlyMap<string, RoleDefinition>, Map<string, string>>();

function actionsNeededBy({ definition, rule, unbound, outline }: Linted): Needs {
  const writing = (type: string): string =>
    `${sameText(type, 'Microsoft.Resources/resourceGroups') ? RESOURCE_GROUP_TYPE : type}/write`;
  if (rule.effect === 'deployifnotexists') {
    const types = declaredResources(deploymentIn(definition), DEPLOYMENT).map(({ type }) => type);
    const actions = uniqueBy(
      types.flatMap((type) => (type ? writing(type) : [])),
      (action) => action.toLowerCase(),
    );
    return { actions: [DEPLOY, ...actions.map((action): Need => [action])], isPartial: types.includes(undefined) };
  }
  const fields = itemsIn(getPath(rule.details, 'operations')).map((each) => textIn(each, 'field') ?? '');
  const isTagging = fields.every((field) => /^(tags\b|\[.*'tags)/i.test(field));
  const spelt = (type: string): string =>
    outline.comparisons.flatMap(({ operand }) => [operand].flat().map(String)).find((each) => sameText(each, type)) ??
    type;
  const writes = unbound.types?.map((type) => writing(spelt(type)));
  if (isTagging)
    return { actions: writes?.map((action): Need => [WRITE_TAGS, action]) ?? [[WRITE_TAGS]], isPartial: false };
  return { actions: writes?.map((action): Need => [action]) ?? [], isPartial: writes === undefined };
}

/** The GUIDs that a rule lists for its effect. Undefined if an expression gives any. */
function listedRoles({ rule }: Pick<Linted, 'rule'>): string[] | undefined {
  const listed = getPath(rule.details, 'roleDefinitionIds');
  const ids = itemsIn(listed).map(String);
  return typeof listed === 'string' || ids.some(isExpression) ? undefined : ids.map(roleGuid);
}

/** The needs that none of the roles meets. None if a role is not known, as it may meet any. */
export function unmetNeeds(linted: Linted): Need[] {
  const roles = (listedRoles(linted) ?? []).map((guid) => linted.roles?.get(guid) ?? basicRole(guid));
  if (roles.length === 0 || roles.includes(undefined)) return [];
  return actionsNeededBy(linted).actions.filter((need) => !roles.some((role) => role && meets(role, need)));
}

/** `unmet` is fewer than `unmetNeeds` where an identity is known to hold other roles. */
export function roleFaults(linted: Linted, unmet = unmetNeeds(linted)): Fault[] {
  const guids = listedRoles(linted) ?? [];
  const nameOf = (guid: string): string => linted.roles?.get(guid)?.name ?? roleName(guid);
  const unknown = guids.flatMap((guid, index) => unknownRole(guid, index, linted));
  if (unmet.length === 0) return [...unknown, ...(unknown.length === 0 ? needlessRoles(guids, linted) : [])];
  const cause = `needs ${showAll([...new Set(unmet.map(([action]) => action))])}, which its roles (${showAll(guids.map(nameOf))}) do not give`;
  const enough = narrowestFor(unmet, linted.roles);
  return [warning(FIELD, 'role-lacks-action', cause, `Add a role that does${enough && `, such as ${enough}`}.`)];
}

function meets(role: RoleDefinition, need: Need): boolean {
  return need.some((action) => allows(role, action));
}

/** A custom role is in no catalogue, so only a near miss of a built-in one warns. */
function unknownRole(guid: string, index: number, { roles }: Linted): Fault[] {
  if (roles?.has(guid) || roleName(guid) !== guid) return [];
  const meant = nearest(guid, roles?.keys() ?? KNOWN_ROLE_GUIDS, MAX_MISTYPED);
  const [field, cause] = [`${FIELD}.${index}`, `lists the role ${show(guid)}, which is no built-in role`];
  if (meant)
    return [
      warning(
        field,
        'unlisted-role',
        cause,
        `Did you mean ${meant}, which is ${roles?.get(meant)?.name ?? roleName(meant)}?`,
      ),
    ];
  if (!isGuid(guid))
    return [
      warning(
        field,
        'unlisted-role',
        cause,
        'Write "/providers/Microsoft.Authorization/roleDefinitions/" and the GUID of the role.',
      ),
    ];
  return roles
    ? [
        note(
          field,
          'unlisted-role',
          `${cause}, so its actions are not checked`,
          'Unless it is a custom role, correct it.',
        ),
      ]
    : [];
}

/** A resource may need rights on those that it links to, which are not worked out. So this is never more than a note. */
function needlessRoles(guids: readonly string[], linted: Linted): Fault[] {
  const broad = guids.filter((guid) => isPrivilegedRole(guid) || roleName(guid) === 'Contributor');
  const { actions, isPartial } = broad.length > 0 ? actionsNeededBy(linted) : { actions: [], isPartial: true };
  const grants = actions.some(([action]) => /^Microsoft\.Authorization\//i.test(action));
  const needless = broad.filter((guid) => !grants || roleName(guid) === 'Owner');
  if (isPartial || needless.length === 0) return [];
  const cause = `lists ${showAll(needless.map(roleName))}, and needs only ${showAll([...new Set(actions.map(([action]) => action))])}`;
  const enough = narrowestFor(actions, linted.roles);
  const remedy = `Try ${enough || 'a role for those actions alone'}. It may also need rights on the resources that it links to.`;
  return [note(FIELD, 'role-too-broad', cause, remedy)];
}

/** In words, the narrowest role that meets all the needs, of those that serve only these providers, or are often listed for them. */
function narrowestFor(needs: readonly Need[], roles: Linted['roles']): string {
  if (roles === undefined) return '';
  return memoize(
    memoize(narrowest, roles, () => new Map<string, string>()),
    needs.join(' ').toLowerCase(),
    () => {
      const namespaces = new Set(needs.flat().map(namespaceOf));
      const serves = (action: string): boolean => namespaces.has(namespaceOf(action));
      const isApt = (role: RoleDefinition): boolean =>
        writesOf(role).every(serves) ||
        (roleName(role.guid) !== role.guid && writesOf(role).some((action) => action.includes('*') && serves(action)));
      const fitting = [...roles.values()].filter(
        (role) =>
          !role.hasDataActions &&
          !basicRole(role.guid) &&
          !isPrivilegedRole(role.guid) &&
          isApt(role) &&
          needs.toReversed().every((need) => meets(role, need)),
      );
      const [best] = fitting.sort((a, b) => breadthOf(a) - breadthOf(b));
      return best ? `${best.name} (${best.guid})` : '';
    },
  );
}

/** A role's actions, without reads and those that nearly every role has. */
function writesOf(role: RoleDefinition): readonly string[] {
  return memoize(writesOfRoles, role, () =>
    role.permissions
      .flatMap(({ actions }) => actions)
      .filter((action) => !/\/read$|^Microsoft\.(Support|Resources\/deployments|Insights\/alertRules)\//i.test(action)),
  );
}

/** A pattern counts for more the sooner its wildcard comes. */
function breadthOf(role: RoleDefinition): number {
  const sizeOf = (action: string): number =>
    action.includes('*') ? 10 ** Math.max(0, 4 - action.slice(0, action.indexOf('*')).split('/').length) : 1;
  return writesOf(role).reduce((sum, action) => sum + sizeOf(action), 0);
}
