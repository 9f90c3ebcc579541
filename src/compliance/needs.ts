import type { Catalog } from '../model/catalog.js';
import { groupBy } from '../model/collections.js';
import type { GrantReach } from '../model/declared.js';
import type { Desired, GrantNeed } from '../model/desired.js';
import { idKey, scopeOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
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

/** The roles that a live assignment needs to remediate: those of its members that act, and the project's extras. */
export class Needs {
  readonly #policies: RoleNeeds;
  readonly #tree: ScopeTree;
  readonly #extras: ReadonlyMap<string, readonly GrantNeed[]>;
  readonly #reaches: ReadonlyMap<string, GrantReach | undefined>;

  constructor(catalog: Catalog, tree: ScopeTree, desired: Desired | undefined) {
    this.#policies = new RoleNeeds(catalog, true);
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
