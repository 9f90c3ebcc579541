// One environment of a new project, and the roles that its files must list because its policies do not imply them.

import { compareText, uniqueBy } from '../model/collections.js';
import type { Cloud } from '../model/declared.js';
import { idKey, scopeOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { type Counts, isAssignment, type PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { createPolicyLookup } from '../model/policy-lookup.js';
import type { ScopeTree } from '../model/scope-tree.js';
import { RoleNeeds, rolesAtTargets } from '../resolve/role-needs.js';

interface RoleAtScope {
  /** The role's GUID, in lower case. */
  readonly role: string;
  readonly scope: string;
  readonly condition?: string;
}

/** What an assignment's file must say that its body does not. */
interface AssignmentExtras {
  /** Whether it would be given a system identity if its file named none. */
  readonly needsIdentity: boolean;
  /** Beyond those that its policies ask for. */
  readonly roles: readonly RoleAtScope[];
}

/** What one environment of a new project is to hold. */
export interface ExportedEnvironment {
  readonly name: string;
  /** A full ID. */
  readonly root: string;
  readonly cloud: Cloud;
  readonly location?: string;
  readonly lock?: string;
  /** Where this is set, a group's bare name would be taken for another's. */
  readonly groupNames?: string;
  /** Full IDs and patterns, for every assignment above them. */
  readonly notScopes?: readonly string[];
  readonly adoptFrom: readonly string[];
  readonly objects: readonly PolicyObject[];
  /** By the `idKey` of each assignment. */
  readonly extras: ReadonlyMap<string, AssignmentExtras>;
  /** Everything else that a name could be taken for. */
  readonly live: Live;
}

export class ImpliedRoles {
  readonly #needs: RoleNeeds;
  readonly #assignments: readonly Assignment[];
  readonly #tree: ScopeTree;
  readonly #root: string;

  constructor(objects: readonly PolicyObject[], live: Live, root: string) {
    this.#tree = live.tree;
    this.#root = root;
    const own = new Map(objects.map((object) => [idKey(object.id), object]));
    this.#needs = new RoleNeeds(
      createPolicyLookup((key) => own.get(key) ?? live.objects.get(key), live.builtIns),
      false,
    );
    this.#assignments = objects.filter(isAssignment);
  }

  of(assignment: Assignment): RoleAtScope[] {
    const needs = this.#needs.of(assignment);
    const atTargets = rolesAtTargets(needs, assignment.id, this.#tree).filter(({ scope = '' }) =>
      this.#tree.contains(this.#root, scope),
    );
    return [...needs.roles, ...atTargets].map(({ role, scope = scopeOf(assignment.id) }) => ({ role, scope }));
  }

  /** The scopes at which any assignment needs a role. */
  get scopes(): string[] {
    return uniqueBy(
      this.#assignments.flatMap((assignment) => this.of(assignment).map(({ scope }) => scope)),
      idKey,
    );
  }

  /** What each assignment's file must say for its identity to have the roles that `wantedBy` gives. */
  extras(wantedBy: (assignment: Assignment) => readonly RoleAtScope[]): Map<string, AssignmentExtras> {
    const keyOf = ({ role, scope }: RoleAtScope): string => `${role} ${idKey(scope)}`;
    return new Map(
      this.#assignments.map((assignment) => {
        const implied = new Set(this.of(assignment).map(keyOf));
        const roles = uniqueBy(wantedBy(assignment), keyOf)
          .filter((role) => role.condition !== undefined || !implied.has(keyOf(role)))
          .sort((a, b) => compareText(keyOf(a), keyOf(b)));
        return [idKey(assignment.id), { needsIdentity: this.#needs.of(assignment).listsRoles, roles }];
      }),
    );
  }
}

export function countsOf({ objects }: ExportedEnvironment): Counts {
  const count = (kind: string): number => objects.filter((object) => object.kind === kind).length;
  return {
    definitions: count('definition'),
    sets: count('set'),
    assignments: count('assignment'),
    exemptions: count('exemption'),
    ...(count('enrollment') > 0 && { enrollments: count('enrollment') }),
  };
}
