// The roles that an assignment needs to remediate.

import { groupBy } from '../model/collections.js';
import type { GrantReach } from '../model/declared.js';
import type { Desired, GrantNeed } from '../model/desired.js';
import { idKey, scopeOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { PolicyLookup } from '../model/policy-lookup.js';
import type { ScopeTree } from '../model/scope-tree.js';
import { mergeNeeds } from '../resolve/grants.js';
import { type Needs as PolicyNeeds, RoleNeeds, rolesAtTargets } from '../resolve/role-needs.js';

export interface NeededGrant extends GrantNeed {
  /** The policies' parameters that name its scope. */
  readonly parameters: readonly string[];
  /** Only the flow of a value calls for it, so a deployment may well do with another role there. */
  readonly isInferred: boolean;
}

export interface AssignmentNeeds extends PolicyNeeds {
  readonly grants: readonly NeededGrant[];
  /** The files' `grants` key. */
  readonly reach: GrantReach;
  /** How many of its policies' roles that key keeps from being granted. They are not among `grants`. */
  readonly withheld: number;
}

/** A role that an assignment's identity lacks. */
export interface MissingRole extends Pick<GrantNeed, 'scope' | 'role' | 'neededBy'> {
  readonly roleName: string;
}

/** Those of a live assignment's members that deploy or modify, and those that the project adds. */
export class NeededRoles {
  readonly #policies: RoleNeeds;
  readonly #tree: ScopeTree;
  readonly #extras: ReadonlyMap<string, readonly GrantNeed[]>;
  readonly #reaches: ReadonlyMap<string, GrantReach | undefined>;

  constructor(findPolicy: PolicyLookup, tree: ScopeTree, desired: Desired | undefined) {
    this.#policies = new RoleNeeds(findPolicy, true);
    this.#tree = tree;
    const extras = desired?.grants.filter(({ neededBy }) => neededBy.length === 0) ?? [];
    this.#extras = groupBy(extras, ({ assignmentId }) => idKey(assignmentId));
    this.#reaches = new Map(desired?.objects.map(({ object, grants }) => [idKey(object.id), grants]));
  }

  of(assignment: Assignment): AssignmentNeeds {
    const { id } = assignment;
    const needs = this.#policies.of(assignment);
    const reach = this.#reaches.get(idKey(id)) ?? 'all';
    const isGranted = ({ scope = scopeOf(id) }: { readonly scope?: string }): boolean =>
      reach === 'all' || (reach === 'scope' && this.#tree.contains(scopeOf(id), scope));
    const keyOf = ({ role, scope = scopeOf(id) }: PolicyNeeds['roles'][number] | GrantNeed): string =>
      `${role} ${idKey(scope)}`;
    const extras = this.#extras.get(idKey(id)) ?? [];
    const listed = [...needs.roles, ...rolesAtTargets(needs, id, this.#tree)];
    const granted = listed.filter(isGranted);
    const sources = groupBy(granted, keyOf);
    const stated = new Set([...needs.roles, ...extras].map(keyOf));
    const grants = mergeNeeds(id, [...granted, ...extras], undefined).map((need) => ({
      ...need,
      parameters: [...new Set(sources.get(keyOf(need))?.flatMap(({ parameter }) => parameter ?? []))],
      isInferred: !stated.has(keyOf(need)),
    }));
    const withheld = new Set(listed.filter((each) => !isGranted(each)).map(keyOf)).size;
    const elsewhere = reach === 'all' ? {} : { unflagged: [], uncomputable: [] };
    return { ...needs, ...elsewhere, grants, reach, withheld };
  }
}
