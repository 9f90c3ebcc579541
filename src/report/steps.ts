import type { PublishedStep } from '../deploy/published-plan.js';
import type { StepSummary } from '../model/events.js';
import { idKey, nameOf, sameId } from '../model/ids.js';
import { roleName } from '../model/roles.js';
import type { WritePurpose } from '../plan/plan.js';
import type { Places } from './places.js';

/** The imperative, and the past tense. */
type Verb = readonly [present: string, past: string];

const WRITE_VERBS: Readonly<Record<WritePurpose, Verb>> = {
  create: ['create', 'created'],
  update: ['update', 'updated'],
  stage: ['stage', 'staged'],
  open: ['open', 'opened'],
  'switch-on': ['switch on', 'switched on'],
  'switch-off': ['switch off', 'switched off'],
  interim: ['prepare', 'prepared'],
  affirm: ['confirm', 'confirmed'],
  reattach: ['reattach', 'reattached'],
  restamp: ['restamp', 'restamped'],
};
const OTHER_VERBS: Readonly<Record<Exclude<PublishedStep['action'], 'write'>, Verb>> = {
  delete: ['delete', 'deleted'],
  grant: ['grant', 'granted'],
  revoke: ['revoke', 'revoked'],
};

/** "create set diagnostics at contoso", "granted Reader to diagnostics at Payments". */
export function describeStep(
  step: PublishedStep | StepSummary,
  places: Places,
  tense: 'present' | 'past' = 'present',
): string {
  const verbs = step.action === 'write' ? WRITE_VERBS[step.purpose as WritePurpose] : OTHER_VERBS[step.action];
  if (step.kind === 'grant' && step.purpose) {
    const [present, past] = WRITE_VERBS[step.purpose as WritePurpose];
    return `${tense === 'past' ? past : present} the grant of ${roleName(step.role ?? '')} to ${nameOf(subjectOf(step))} at ${places.name(step.scope)}`;
  }
  const verb = verbs?.[tense === 'past' ? 1 : 0] ?? step.action;
  const id = subjectOf(step);
  if (step.kind === 'grant') {
    const holder = `${step.action === 'grant' ? 'to' : 'from'} ${nameOf(id)}`;
    return `${verb} ${roleName(step.role ?? '')} ${holder} at ${places.name(step.scope)}`;
  }
  const subject = `${step.kind} ${places.object(id)}`;
  return isOnTwin(step) ? `${verb} temporary ${subject}, for ${nameOf(step.serves)}` : `${verb} ${subject}`;
}

export function isOnTwin(step: PublishedStep | StepSummary): boolean {
  return step.kind !== 'grant' && !sameId(subjectOf(step), step.serves);
}

export function countTwins(steps: readonly PublishedStep[]): number {
  return new Set(steps.filter(isOnTwin).map((step) => idKey(subjectOf(step)))).size;
}

/** The object that a step writes, or the assignment whose identity it concerns. */
function subjectOf(step: PublishedStep | StepSummary): string {
  if (!('after' in step)) return step.id;
  return step.kind === 'grant' ? step.assignmentId : step.objectId;
}
