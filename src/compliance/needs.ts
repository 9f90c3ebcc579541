import type { Catalog } from '../model/catalog.js';
import { groupBy } from '../model/collections.js';
import type { GrantNeed } from '../model/desired.js';
import { idKey } from '../model/ids.js';
import type { Assignment } from '../model/objects.js';
import { mergeNeeds } from '../resolve/grants.js';
import { type Needs as PolicyNeeds, RoleNeeds } from '../resolve/role-needs.js';

/** The roles that a live assignment needs to remediate: those of its members that act, and the project's extras. */
export class Needs {
  readonly #policies: RoleNeeds;
  readonly #extras: ReadonlyMap<string, readonly GrantNeed[]>;

  constructor(catalog: Catalog, declared: readonly GrantNeed[]) {
    this.#policies = new RoleNeeds(catalog, true);
    const extras = declared.filter(({ neededBy }) => neededBy.length === 0);
    this.#extras = groupBy(extras, ({ assignmentId }) => idKey(assignmentId));
  }

  of(assignment: Assignment): PolicyNeeds & { readonly grants: readonly GrantNeed[] } {
    const needs = this.#policies.of(assignment);
    const extras = this.#extras.get(idKey(assignment.id)) ?? [];
    return { ...needs, grants: mergeNeeds(assignment.id, [...needs.roles, ...extras], undefined) };
  }
}
