// A *twin* stands in for an object while that is replaced or switched off, and a *bridge* is all that this takes.
// A twin holds the desired body, so if Azure refuses that body it does so while the original still stands.

import { groupBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { type Assignment, isSwitchedOn } from '../model/kinds/assignment.js';
import { assignmentKeyOf, isExpired } from '../model/kinds/attachment.js';
import type { Attachment } from '../model/kinds/index.js';
import { isSet, type PolicyObject, referencesOf, withProperties } from '../model/kinds/index.js';
import { readKey } from '../model/live.js';
import { QUICK, visitEach, type Work } from '../model/work.js';
import type { PlanContext } from './context.js';
import type { Methods } from './methods.js';
import { fitted, othersAttachments } from './others-attachments.js';
import { disowned, progressOf } from './recover.js';
import { asTwin } from './stamping.js';
import { changesSubstance, ofAttachments, ofKind, type Transition } from './transitions.js';

export interface Bridges {
  /** With a transition for each twin. */
  readonly context: PlanContext;
  /** The ID of the twin that stands in for each original, by the original's key. Copies of attachments are not listed. */
  readonly twinIds: ReadonlyMap<string, string>;
}

export function* buildBridges(context: PlanContext, methods: Methods): Work<Bridges> {
  const builder = new BridgeBuilder(context, methods);
  const { transitions } = context;
  for (const { desired, action } of ofKind(transitions, 'set')) {
    for (const id of desired && action !== 'replace' ? referencesOf(desired) : []) {
      if (transitions.get(idKey(id))?.action === 'replace') builder.twinOrSelf(id);
    }
  }
  for (const { key, desired, action } of ofKind(transitions, 'assignment')) {
    if (desired && (action === 'replace' || (methods.get(key) === 'twin' && isSwitchedOn(desired))))
      builder.cover(desired);
    yield;
  }
  const moving = ofAttachments(transitions).filter(({ key, action }) => action === 'replace' && builder.mayTwin(key));
  const addTwin = ({ key, desired, type }: Transition<Attachment>): void => {
    if (desired)
      builder.twinIds.set(key, builder.add(disowned(desired), desired.id, type === 'foreign' || undefined).id);
  };
  yield* visitEach(moving, addTwin, QUICK);
  return { context: context.with(builder.transitions), twinIds: builder.twinIds };
}

class BridgeBuilder {
  readonly transitions: Map<string, Transition>;
  readonly twinIds = new Map<string, string>();
  readonly #context: PlanContext;
  readonly #methods: Methods;
  #attachments: Map<string, Attachment[]> | undefined;

  constructor(context: PlanContext, methods: Methods) {
    this.transitions = new Map(context.transitions);
    this.#context = context;
    this.#methods = methods;
  }

  mayTwin(key: string): boolean {
    return this.#methods.get(key) !== 'no-twin';
  }

  add<T extends PolicyObject>(body: T, serves: string, moving?: true): T {
    const desired = asTwin(body, this.#context.desired.ownership);
    const { id, kind } = desired;
    const [key, entry] = [idKey(id), this.transitions.get(idKey(body.id))?.entry];
    const live = this.#context.before.get(key);
    this.transitions.set(key, {
      key,
      id,
      kind,
      type: 'twin',
      live,
      desired,
      action: live ? 'update' : 'create',
      reasons: [],
      entry,
      serves,
      original: body.id,
      moving,
      staged: progressOf(live).staged,
    });
    return desired;
  }

  /** The ID of a policy that has the desired body and that the run leaves alone. Undefined if there is no room for one. */
  twinOrSelf(id: string): string | undefined {
    const key = idKey(id);
    const transition = this.#context.transitions.get(key);
    let body = transition?.desired;
    if (!transition || !body || this.twinIds.has(key)) return this.twinIds.get(key) ?? id;
    const isUnsteady = (each?: Transition): boolean => each?.live !== undefined && changesSubstance(each);
    const members = isSet(body) ? body.properties.policyDefinitions : [];
    const unsteady = [key, ...members.map((member) => idKey(member.policyDefinitionId))].filter((each) =>
      isUnsteady(this.#context.transitions.get(each)),
    );
    if (unsteady.length === 0) return id;
    if ([key, ...unsteady].some((each) => !this.mayTwin(each))) return undefined;
    if (isSet(body)) {
      const policyDefinitions = members.map((member) => ({
        ...member,
        policyDefinitionId: this.twinOrSelf(member.policyDefinitionId) ?? member.policyDefinitionId,
      }));
      body = withProperties(body, { policyDefinitions });
    }
    const twinId = this.add(body, body.id).id;
    this.twinIds.set(key, twinId);
    return twinId;
  }

  /** Twins an assignment, with copies of all its attachments, whoever owns them. */
  cover(assignment: Assignment): void {
    const key = idKey(assignment.id);
    if (!this.mayTwin(key)) return;
    const policyDefinitionId = this.twinOrSelf(assignment.properties.policyDefinitionId);
    if (policyDefinitionId === undefined) return;
    const twin = this.add(withProperties(assignment, { policyDefinitionId }), assignment.id);
    this.twinIds.set(key, twin.id);
    this.#attachments ??= attachmentsToCopy(this.#context);
    for (const attachment of this.#attachments.get(key) ?? []) {
      const valid = fitted(attachment, assignment, this.#context);
      if (valid) this.add(withProperties(disowned(valid), { policyAssignmentId: twin.id }), assignment.id);
    }
  }
}

/** The unexpired attachments that each assignment will have, whoever owns them, by its key. */
function attachmentsToCopy(context: PlanContext): Map<string, Attachment[]> {
  const planned = ofAttachments(context.transitions).flatMap(({ desired }) => desired ?? []);
  // An orphan may never attach to a new assignment of the same name, so a twin must not honour it.
  const untouched = [...othersAttachments(context)]
    .flatMap(([key, attachments]) => (context.before.get(key) ? attachments : []))
    .filter(({ id }) => !context.transitions.has(idKey(id)));
  const current = [...planned, ...untouched].filter((attachment) => !isExpired(attachment, context.now));
  return groupBy(current, (attachment) => assignmentKeyOf(attachment));
}

/** No killed run leaves so many objects all missing, so this is a first deployment, which has no twins to ask for. */
const MANY_MISSING = 50;

/**
 * A killed run's twins may be too fresh for any list, but a twin's name follows from its body. These are the IDs of those
 * that a run of the same files would have made for the objects that seemed to be changing.
 */
export function possibleTwins(context: PlanContext): string[] {
  const { transitions, live, desired, leftovers } = context;
  if (transitions.size > MANY_MISSING && [...transitions.values()].every((each) => !each.live)) return [];
  const twinIdsOf = (id: string): string[] => leftovers.twinsOf(id).map((twin) => twin.id);
  const wasConfirmed = (id: string): boolean => live.outcomes.has(readKey({ what: 'object', id }));
  const bodies: PolicyObject[] = [];
  for (const { id, desired: body } of ofKind(transitions, 'assignment')) {
    if (!body || !wasConfirmed(id)) continue;
    const policy = body.properties.policyDefinitionId;
    for (const policyDefinitionId of [policy, ...twinIdsOf(policy)])
      bodies.push(withProperties(body, { policyDefinitionId }));
  }
  for (const { id, desired: body } of ofAttachments(transitions)) {
    if (body && wasConfirmed(id)) bodies.push(disowned(body));
  }
  for (const [key, attachments] of leftovers.twins.length > 0 ? attachmentsToCopy(context) : []) {
    for (const policyAssignmentId of twinIdsOf(key)) {
      for (const attachment of attachments) bodies.push(withProperties(disowned(attachment), { policyAssignmentId }));
    }
  }
  return bodies.map((body) => asTwin(body, desired.ownership).id).filter((id) => !live.objects.has(idKey(id)));
}
