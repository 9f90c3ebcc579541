import type { ScopeLevel } from '../model/ids.js';
import { type Body, TYPES } from './bodies.js';
import { checkAssignment } from './rules/assignments.js';
import { checkEnrollment, checkExemption } from './rules/attachments.js';
import { checkDefinition, checkPolicyDelete } from './rules/definitions.js';
import { checkGrant, checkRole, checkRoleDelete } from './rules/roles.js';
import { checkSet } from './rules/sets.js';
import type { Shape } from './shapes.js';
import * as shapes from './shapes.js';
import type { Backend } from './state/backend.js';
import * as stored from './stored.js';

/** How one type under Microsoft.Authorization is read, judged and stored. */
export interface ObjectRules {
  readonly noun: string;
  readonly notFoundCode: string;
  readonly levels: readonly ScopeLevel[];
  readonly shape: Shape;
  /** Most of these types answer 201 to an update as well. */
  readonly updateStatus: number;
  check(write: stored.WriteRequest): void;
  store(write: stored.WriteRequest): Body;
  checkDelete?(backend: Backend, body: Body): void;
}

const IN_TREE: readonly ScopeLevel[] = ['managementGroup', 'subscription'];
const ANYWHERE: readonly ScopeLevel[] = [...IN_TREE, 'resourceGroup', 'resource'];

export const KINDS: Readonly<
  Record<'definition' | 'set' | 'assignment' | 'exemption' | 'enrollment' | 'grant' | 'role', ObjectRules>
> = {
  definition: {
    noun: 'policy definition',
    notFoundCode: 'PolicyDefinitionNotFound',
    levels: IN_TREE,
    shape: shapes.DEFINITION,
    updateStatus: 201,
    check: checkDefinition,
    store: stored.storedDefinition,
    checkDelete: checkPolicyDelete,
  },
  set: {
    noun: 'policy set definition',
    notFoundCode: 'PolicySetDefinitionNotFound',
    levels: IN_TREE,
    shape: shapes.SET,
    updateStatus: 200,
    check: checkSet,
    store: stored.storedSet,
    checkDelete: checkPolicyDelete,
  },
  assignment: {
    noun: 'policy assignment',
    notFoundCode: 'PolicyAssignmentNotFound',
    levels: ANYWHERE,
    shape: shapes.ASSIGNMENT,
    updateStatus: 201,
    check: checkAssignment,
    store: stored.storedAssignment,
  },
  exemption: {
    noun: 'policy exemption',
    notFoundCode: 'PolicyExemptionNotFound',
    levels: ANYWHERE,
    shape: shapes.EXEMPTION,
    updateStatus: 200,
    check: checkExemption,
    store: stored.storedExemption,
  },
  enrollment: {
    noun: 'policy enrollment',
    notFoundCode: 'PolicyEnrollmentNotFound',
    levels: ANYWHERE,
    shape: shapes.ENROLLMENT,
    updateStatus: 200,
    check: checkEnrollment,
    store: stored.storedEnrollment,
  },
  grant: {
    noun: 'role assignment',
    notFoundCode: 'RoleAssignmentNotFound',
    levels: ANYWHERE,
    shape: shapes.GRANT,
    updateStatus: 201,
    check: checkGrant,
    store: stored.storedGrant,
  },
  role: {
    noun: 'role definition',
    notFoundCode: 'RoleDefinitionDoesNotExist',
    levels: ANYWHERE,
    shape: shapes.ROLE,
    updateStatus: 201,
    check: checkRole,
    store: stored.storedRole,
    checkDelete: checkRoleDelete,
  },
};

const BY_TYPE = new Map<string, ObjectRules>(
  Object.entries(KINDS).map(([name, kind]) => [TYPES[name as keyof typeof KINDS], kind]),
);

export function kindOf(type: string): ObjectRules | undefined {
  return BY_TYPE.get(type);
}
