// How an enrollment is tied to its assignment.
import { getPath, type JsonObject, sameText } from '../../model/json.js';
import { assignment, create, definition, enrollment } from '../objects.js';
import { ACCEPTED, codeOf, type Observe, type Probe } from '../probe.js';
import type { Sandbox } from '../sandbox.js';

interface Enrolled {
  readonly definitionId: string;
  readonly assignmentId: string;
  readonly id: string;
}

const enrolling = (definitionId: string): JsonObject => assignment(definitionId, { enforcementMode: 'Enroll' });

const onceEnrolled =
  (observe: (sandbox: Sandbox, enrolled: Enrolled) => Promise<string>): Observe =>
  async (sandbox) => {
    const definitionId = await create(sandbox, 'definition', definition());
    const assignmentId = await create(sandbox, 'assignment', enrolling(definitionId));
    const id = await create(sandbox, 'enrollment', enrollment(assignmentId));
    return observe(sandbox, { definitionId, assignmentId, id });
  };

const afterRecreation = (isWrittenAgain: boolean): Observe =>
  onceEnrolled(async (sandbox, { definitionId, assignmentId, id }) => {
    await sandbox.delete(assignmentId).then(() => sandbox.wait());
    const instance = getPath(await sandbox.prepare(assignmentId, enrolling(definitionId)), 'properties', 'instanceId');
    if (isWrittenAgain) await sandbox.prepare(id, enrollment(assignmentId));
    const held = getPath((await sandbox.get(id)).body, 'properties', 'policyAssignmentInstanceId');
    if (typeof instance !== 'string' || typeof held !== 'string') return 'no instance ID';
    return sameText(held, instance) ? 'attached' : 'detached';
  });

export const ENROLLMENTS: readonly Probe[] = [
  [
    'Enrolling in an assignment without the mode Enroll',
    'assumed',
    'InvalidCreatePolicyEnrollmentRequest',
    async (sandbox) => {
      const id = await create(sandbox, 'assignment', assignment(await create(sandbox, 'definition', definition())));
      return codeOf(sandbox.put(sandbox.newId('enrollment'), enrollment(id)));
    },
  ],
  [
    'Switching off an assignment that has an enrollment',
    'assumed',
    ACCEPTED,
    onceEnrolled((sandbox, { definitionId, assignmentId }) =>
      codeOf(sandbox.put(assignmentId, assignment(definitionId))),
    ),
  ],
  [
    'Reading an enrollment after its assignment is deleted',
    'assumed',
    ACCEPTED,
    onceEnrolled(async (sandbox, { assignmentId, id }) => {
      await sandbox.delete(assignmentId).then(() => sandbox.wait());
      return codeOf(sandbox.get(id));
    }),
  ],
  ['An enrollment after its assignment is created again', 'known', 'detached', afterRecreation(false)],
  ['The same enrollment, once it is written again', 'known', 'attached', afterRecreation(true)],
];
