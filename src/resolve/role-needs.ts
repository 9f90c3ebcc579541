// The roles that an assignment's policies ask for. They depend on its policy and values, not on where it is assigned.

import { type Application, applicationsOf, inputsKey } from '../language/applications.js';
import { isRegional, selectsMember } from '../language/selectors.js';
import type { Catalog } from '../model/catalog.js';
import { remember } from '../model/collections.js';
import { nameOf, scopeLevel } from '../model/ids.js';
import { getIgnoringCase, getPath, isJsonArray } from '../model/json.js';
import { type Assignment, isRemediating, type Override, type Policy, rolesListedBy } from '../model/objects.js';
import { tidyId } from './scope-names.js';

/** A definition's parameter. `field` is where the assignment gives its value. */
interface Argument {
  readonly policy: string;
  readonly parameter: string;
  readonly field: string;
}

export interface Needs {
  /** Whether any policy lists roles, whatever its effect. Azure then demands an identity. */
  listsRoles: boolean;
  /** Without a scope, a role is needed at the assignment's own. */
  readonly roles: { readonly role: string; readonly scope?: string; readonly policy: string }[];
  /** Parameters that should name a scope for a grant, and whose value gives none. */
  readonly uncomputable: (Argument & { readonly reason: string })[];
  /** Resource IDs in the other parameters of policies that deploy or modify. */
  readonly unflagged: (Argument & { readonly scope: string })[];
  /** The policies whose bodies are not known. */
  readonly missing: readonly string[];
}

export class RoleNeeds {
  readonly #catalog: Catalog;
  readonly #leastPrivilege: boolean;
  readonly #known = new Map<string, Needs>();

  constructor(catalog: Catalog, leastPrivilege: boolean) {
    this.#catalog = catalog;
    this.#leastPrivilege = leastPrivilege;
  }

  of(assignment: Assignment): Needs {
    const { policyDefinitionId, definitionVersion, overrides } = assignment.properties;
    return remember(this.#known, inputsKey(assignment), () => {
      const { applications, missing } = applicationsOf(assignment, this.#catalog);
      const assigned = this.#catalog(policyDefinitionId, definitionVersion)?.policy;
      const needs: Needs = { listsRoles: false, roles: [], uncomputable: [], unflagged: [], missing };
      for (const application of applications) {
        const roles = rolesListedBy(application.definition);
        if (roles.length === 0) continue;
        needs.listsRoles = true;
        const acts = mayAct(application, overrides ?? []);
        if (acts || !this.#leastPrivilege) addNeeds(needs, application, { roles, acts, assigned });
      }
      return needs;
    });
  }
}

/** Whether a member deploys or modifies in any region. An effect that cannot be worked out may. */
function mayAct({ effect, referenceId }: Application, overrides: readonly Override[]): boolean {
  const actsInRegion = (override: Override): boolean =>
    isRegional(override) && isRemediating(override.value) && selectsMember(override, referenceId);
  return effect === undefined || isRemediating(effect) || overrides.some(actsInRegion);
}

function addNeeds(
  needs: Needs,
  { definition, values, unknown, sources }: Application,
  { roles, acts, assigned }: { roles: readonly string[]; acts: boolean; assigned: Policy | undefined },
): void {
  const policy = nameOf(definition.id);
  needs.roles.push(...roles.map((role) => ({ role, policy })));
  for (const parameter of Object.keys(definition.properties.parameters ?? {})) {
    const feeders = getIgnoringCase(sources, parameter) ?? [];
    const argument = { policy, parameter, field: `parameters.${feeders[0] ?? parameter}` };
    const isOwnFlag = assignsPermissions(definition, parameter);
    const isFlagged = isOwnFlag || feeders.some((feeder) => assignsPermissions(assigned, feeder));
    const reason = getIgnoringCase(unknown, parameter);
    if (isFlagged && reason !== undefined) needs.uncomputable.push({ ...argument, reason });
    const value = getIgnoringCase(values, parameter);
    for (const text of isFlagged && isJsonArray(value) ? value : [value]) {
      if (typeof text !== 'string' || text.trim() === '') continue;
      const scope = tidyId(text);
      const isScope = scopeLevel(scope) !== undefined;
      if (isScope && isFlagged) needs.roles.push(...roles.map((role) => ({ role, scope, policy })));
      else if (isScope && acts) needs.unflagged.push({ ...argument, scope });
      // A flagged set parameter may feed other things too, such as an effect.
      else if (isOwnFlag) needs.uncomputable.push({ ...argument, reason: `"${text}" is not a resource ID` });
    }
  }
}

function assignsPermissions(policy: Policy | undefined, parameter: string): boolean {
  const flag = getPath(policy?.properties.parameters, parameter, 'metadata', 'assignPermissions');
  return String(flag).toLowerCase() === 'true';
}
