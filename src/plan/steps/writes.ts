// The steps of each object on its own, with one function for each kind. What must come before what, across objects, is
// decided in edges.ts.

import { uniqueBy } from '../../model/collections.js';
import { idKey, type PolicyKind } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { sameJson } from '../../model/json.js';
import {
  type Assignment,
  asInstanceOf,
  hasIdentity,
  isEnrolling,
  isSwitchedOn,
  userIdentityOf,
} from '../../model/kinds/assignment.js';
import { assignmentKeyOf } from '../../model/kinds/attachment.js';
import { isDetached } from '../../model/kinds/enrollment.js';
import type { Attachment, ObjectOf, PolicyObject } from '../../model/kinds/index.js';
import {
  comparableForm,
  isAssignment,
  isEnrollment,
  passedThrough,
  referencesOf,
  withProperties,
} from '../../model/kinds/index.js';
import { departingMembers, type PolicySet } from '../../model/kinds/set.js';
import { withUnknownProperties } from '../../model/kinds/unknown-properties.js';
import { QUICK, visitEach, type Work } from '../../model/work.js';
import type { PlanContext } from '../context.js';
import type { Methods } from '../methods.js';
import type { WritePurpose } from '../plan.js';
import { needsNewStamp, stamped } from '../stamping.js';
import { type Successors, succeedingKeys } from '../successors.js';
import { isNew, ofKind, resumesStaged, type Transition } from '../transitions.js';
import type { Bridges } from '../twins.js';
import { type ObjectSteps, type PendingObjectStep, type PendingWrite, runAfter } from './pending.js';

/** What decides an object's writes, beside its own transition. */
interface Inputs {
  readonly context: PlanContext;
  readonly methods: Methods;
  /** The IDs of the twins that stand in for replaced objects, by the key of each. */
  readonly detours: ReadonlyMap<string, string>;
  /** The keys of the assignments that have an exemption before or after the run. */
  readonly exempted: ReadonlySet<string>;
  /** The same for enrollments. */
  readonly enrolled: ReadonlySet<string>;
  /** The keys of the assignments that carry on the work of one that goes. */
  readonly succeeding: ReadonlySet<string>;
}

type Writer<T extends PolicyObject> = (transition: Transition<T>, desired: T, inputs: Inputs) => PendingWrite[];

const WRITERS: { readonly [K in PolicyKind]: Writer<ObjectOf<K>> } = {
  definition: plainWrites,
  set: setWrites,
  assignment: assignmentWrites,
  exemption: attachmentWrites,
  enrollment: attachmentWrites,
};

/** By `idKey`. An object with nothing to do is left out. */
export function* stepsByObject(
  { context, twinIds }: Bridges,
  methods: Methods,
  successors: Successors,
): Work<Map<string, ObjectSteps>> {
  const { transitions } = context;
  const inputs: Inputs = {
    context,
    methods,
    detours: new Map([...twinIds].filter(([key]) => transitions.get(key)?.action === 'replace')),
    exempted: assignmentKeysOf(ofKind(transitions, 'exemption')),
    enrolled: assignmentKeysOf(ofKind(transitions, 'enrollment')),
    succeeding: succeedingKeys(successors),
  };
  const byObject = new Map<string, ObjectSteps>();
  const add = (transition: Transition): void => {
    const steps = stepsOf(transition, inputs);
    if (steps.length > 0) byObject.set(transition.key, steps);
  };
  yield* visitEach(transitions.values(), add, QUICK);
  return byObject;
}

/** The keys of the assignments that these are on, before or after the run. */
function assignmentKeysOf(attachments: readonly Transition<Attachment>[]): Set<string> {
  const keys = new Set<string>();
  for (const { live, desired } of attachments) {
    if (live) keys.add(assignmentKeyOf(live));
    if (desired) keys.add(assignmentKeyOf(desired));
  }
  return keys;
}

function stepsOf(transition: Transition, inputs: Inputs): ObjectSteps {
  const { action, type, key } = transition;
  const { context } = inputs;
  // Until its last write, a new assignment says that its attachments may be missing.
  const isUnfinished = transition.kind === 'assignment' && (isNew(transition) || resumesStaged(transition));
  const writes: (PendingWrite | undefined)[] = writesOf(transition, inputs).map(
    ({ body, purpose }, at, { length }) => ({
      body:
        type === 'foreign' ? body : stamped(body, transition, context, (isUnfinished && at < length - 1) || undefined),
      purpose,
    }),
  );
  if (action === 'delete' || action === 'replace') writes.unshift(undefined);
  if (type === 'twin') writes.push(undefined);
  const steps = writes.map(
    (write, at): PendingObjectStep => ({
      transition,
      previous: at === 0 ? context.before.get(key) : writes[at - 1]?.body,
      write,
      after: new Map(),
      takenOverBy: [],
      position: undefined,
      number: undefined,
    }),
  );
  for (let at = 1; at < steps.length; at++) runAfter(steps[at], steps[at - 1], { reason: 'it is the same object' });
  return steps;
}

function writesOf(transition: Transition, inputs: Inputs): PendingWrite[] {
  const { desired, live, kind } = transition;
  if (!desired) return [];
  const writes = (WRITERS[kind] as Writer<PolicyObject>)(transition, desired, inputs);
  if (writes.length > 0 || !live || !needsNewStamp(transition, inputs.context.desired)) return writes;
  return [{ body: unchanged(live, desired), purpose: 'restamp' }];
}

/** The body that writes an object again as it is. */
export function unchanged(live: PolicyObject, desired: PolicyObject): PolicyObject {
  return isAssignment(live) && isAssignment(desired) ? asUpdateOf(live, desired) : desired;
}

function sameBody(a: PolicyObject | undefined, b: PolicyObject): boolean {
  return a !== undefined && sameJson(comparableForm(a), comparableForm(b));
}

function plainWrites(transition: Transition, body: PolicyObject): PendingWrite[] {
  if (transition.action === 'none' || (transition.type === 'twin' && sameBody(transition.live, body))) return [];
  return [{ body, purpose: isNew(transition) ? 'create' : 'update' }];
}

function setWrites(
  transition: Transition<PolicySet>,
  desired: PolicySet,
  { methods, detours }: Inputs,
): PendingWrite[] {
  const { key, live, action, type } = transition;
  if (type === 'twin' || action === 'replace') return plainWrites(transition, desired);
  const detoured = interimSet(desired, detours);
  const widened = methods.get(key) === 'two-writes' && live ? interimSet(desired, detours, live) : detoured;
  // A replaced definition cannot go while a departing member still holds on to it.
  const holdsReplaced = referencesOf(widened).some((id) => detours.has(idKey(id)));
  const interims = (holdsReplaced ? [widened, detoured] : [widened]).filter((body) => !sameBody(body, desired));
  if (interims.length === 0) return plainWrites(transition, desired);
  const pending = interims.slice(interims.findLastIndex((body) => sameBody(live, body)) + 1);
  return [...pending.map((body): PendingWrite => ({ body, purpose: 'interim' })), { body: desired, purpose: 'update' }];
}

function assignmentWrites(transition: Transition<Assignment>, desired: Assignment, inputs: Inputs): PendingWrite[] {
  const { key, live, action, type } = transition;
  // Azure takes enrollments only in the mode Enroll, and that must wait for the exemptions.
  const opens = isEnrolling(desired) && inputs.enrolled.has(key);
  const finishing = (body: Assignment): PendingWrite[] =>
    (opens ? (['open', 'switch-on'] as const) : (['switch-on'] as const)).map((purpose) => ({ body, purpose }));
  if (!live || action === 'replace') {
    if (!inputs.exempted.has(key) && !opens) return [{ body: desired, purpose: 'create' }];
    return [
      { body: withProperties(desired, { enforcementMode: 'DoNotEnforce' }), purpose: 'stage' },
      ...finishing(desired),
    ];
  }
  const final = (purpose: WritePurpose): PendingWrite => ({ body: asUpdateOf(live, desired), purpose });
  const isCovered = inputs.methods.get(key) === 'twin';
  const silencing: PendingWrite[] =
    isCovered && isSwitchedOn(live) ? [{ body: switchedOff(live, desired), purpose: 'switch-off' }] : [];
  if (resumesStaged(transition)) return [...silencing, ...finishing(asUpdateOf(live, desired))];
  if (isCovered) return [...silencing, final('switch-on')];
  if (type === 'twin') return [final(sameBody(live, desired) ? 'affirm' : 'update')];
  if (action === 'update') return [final('update')];
  return inputs.succeeding.has(key) && !inputs.context.isTouched(key) ? [final('affirm')] : [];
}

function attachmentWrites(
  transition: Transition<Attachment>,
  desired: Attachment,
  { context }: Inputs,
): PendingWrite[] {
  const { live } = transition;
  const writes = plainWrites(transition, desired);
  const assignment = context.transitions.get(assignmentKeyOf(desired));
  if (writes.length > 0 || !assignment) return writes;
  const writtenSince = (live?.systemData?.lastModifiedAt ?? '') > (assignment.live?.systemData?.createdAt ?? '~');
  const isLoose = isEnrollment(live) && isAssignment(assignment.live) && isDetached(live, assignment.live);
  const mayBeDetached = isLoose || isNew(assignment) || (resumesStaged(assignment) && !writtenSince);
  return mayBeDetached ? [{ body: desired, purpose: 'reattach' }] : [];
}

/** The desired set with twins in place of replaced members, and, if `live` is given, with its departing members too. */
function interimSet(desired: PolicySet, detours: ReadonlyMap<string, string>, live?: PolicySet): PolicySet {
  if (!live && detours.size === 0) return desired;
  const members = desired.properties.policyDefinitions.map((member) => ({
    ...member,
    policyDefinitionId: detours.get(idKey(member.policyDefinitionId)) ?? member.policyDefinitionId,
  }));
  if (!live) return withProperties(desired, { policyDefinitions: members });
  const groups = [desired, live].flatMap((set) => set.properties.policyDefinitionGroups ?? []);
  return withProperties(desired, {
    policyDefinitions: [...members, ...departingMembers(live, desired)],
    policyDefinitionGroups: groups.length > 0 ? uniqueBy(groups, (group) => group.name.toLowerCase()) : undefined,
  });
}

/**
 * The live assignment, silenced. It keeps its identity, and sheds the overrides, messages and exclusions that would be
 * refused if their members or scopes have gone.
 */
export function switchedOff(live: Assignment, desired: Assignment): Assignment {
  const { policyDefinitionId, definitionVersion, parameters, assignmentType, resourceSelectors } = live.properties;
  const carried = passedThrough('assignment').map(([name]) => [name, (live.properties as JsonObject)[name]]);
  const { displayName, description, metadata } = desired.properties;
  const holder = hasIdentity(live) ? live : desired;
  const user = userIdentityOf(holder);
  const silenced: Assignment = {
    kind: 'assignment',
    id: desired.id,
    location: live.location ?? desired.location,
    identity: holder.identity && {
      type: holder.identity.type,
      userAssignedIdentities: user ? { [user]: {} } : undefined,
    },
    properties: {
      ...Object.fromEntries(carried),
      ...{ displayName, description, metadata, policyDefinitionId, definitionVersion, parameters, assignmentType },
      resourceSelectors,
      enforcementMode: 'DoNotEnforce',
    },
  };
  return asInstanceOf(live, withUnknownProperties(silenced, live));
}

/** An update keeps an identity that the body leaves out, and is refused if it drops the location. */
function asUpdateOf(live: Assignment, desired: Assignment): Assignment {
  const body = asInstanceOf(live, desired);
  if (hasIdentity(desired)) return body;
  return { ...body, location: live.location, identity: hasIdentity(live) ? { type: 'None' } : desired.identity };
}
