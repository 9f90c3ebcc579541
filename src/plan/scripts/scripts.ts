import { idKey } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import { type Assignment, isEnforcing } from '../../model/kinds/assignment.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { comparableForm, type PolicyObject, referencesOf, withProperties } from '../../model/kinds/index.js';
import type { PolicySet } from '../../model/kinds/set.js';
import { stampOf } from '../../model/stamp.js';
import type { WritePurpose } from '../plan.js';
import type { Situation } from '../situation.js';
import { stamped } from '../stamping.js';
import type { Strategy } from '../strategy.js';
import type { Successors } from '../successors.js';
import { hasUnboundStamp, isAdopted, ofKind, type Transition, wasEdited } from '../transitions.js';
import { draftOf, isNew, type ObjectDraft, runAfter, type Scripts } from './draft.js';
import { asUpdateOf, interimSet, switchedOff } from './interim-bodies.js';

type Write = NonNullable<ObjectDraft['write']>;

export interface Means {
  readonly strategy: Strategy;
  readonly twinIds: ReadonlyMap<string, string>;
  readonly successors: Successors;
}

/** Decides the steps of each object on its own. What must come before what, across objects, is decided later. */
export function writeScripts(situation: Situation, means: Means): Scripts {
  const writer = new ScriptWriter(situation, means);
  const scripts = new Map<string, ObjectDraft[]>();
  for (const transition of situation.transitions.values()) {
    const script = [
      ...(transition.action === 'delete' || transition.action === 'replace' ? [draftOf(transition)] : []),
      ...writer.writesOf(transition).map((write) => draftOf(transition, writer.stamp(transition, write))),
      ...(transition.twin ? [draftOf(transition)] : []),
    ];
    for (const [index, draft] of script.entries())
      runAfter(draft, script[index - 1], { reason: 'it is the same object' });
    if (script.length > 0) scripts.set(transition.key, script);
  }
  return scripts;
}

/** Whether an assignment was created switched off by a run that did not finish. */
export function isHalfMade({ live, action }: Transition): boolean {
  return live !== undefined && action !== 'replace' && stampOf(live)?.staged === true;
}

/** The body that writes an object again as it is. */
export function unchanged(live: PolicyObject, desired: PolicyObject): PolicyObject {
  return desired.kind === 'assignment' ? asUpdateOf(live as Assignment, desired) : desired;
}

function sameBody(a: PolicyObject | undefined, b: PolicyObject): boolean {
  return a !== undefined && sameJson(comparableForm(a), comparableForm(b));
}

class ScriptWriter {
  readonly #situation: Situation;
  readonly #strategy: Strategy;
  readonly #detours: ReadonlyMap<string, string>;
  readonly #exempted: ReadonlySet<string>;
  readonly #succeeding: ReadonlySet<string>;

  constructor(situation: Situation, { strategy, twinIds, successors }: Means) {
    const { transitions } = situation;
    this.#situation = situation;
    this.#strategy = strategy;
    this.#detours = new Map([...twinIds].filter(([key]) => transitions.get(key)?.action === 'replace'));
    const exemptions = ofKind(transitions, 'exemption').flatMap(({ live, desired }) =>
      [live ?? [], desired ?? []].flat(),
    );
    this.#exempted = new Set(exemptions.map((exemption) => idKey(exemption.properties.policyAssignmentId)));
    this.#succeeding = new Set([...successors.values()].flat());
  }

  stamp(transition: Transition, { body, purpose }: Write): Write {
    const { foreign, twin } = transition;
    if (foreign) return { body, purpose };
    const marks = { twinOf: twin?.twinOf, moving: twin?.moving, staged: purpose === 'stage' || undefined };
    return {
      body: stamped(body, this.#situation.desired, {
        ...marks,
        adopted: isAdopted(transition) || undefined,
        sensitive: this.#situation.transitions.get(idKey(twin?.twinOf ?? transition.id))?.sensitive,
      }),
      purpose,
    };
  }

  writesOf(transition: Transition): Write[] {
    const { desired, live, foreign, twin } = transition;
    if (!desired) return [];
    const writes = this.#writesByKind(transition, desired);
    if (writes.length > 0 || !live || foreign) return writes;
    const lacksMask =
      !this.#situation.desired.ownership.epac &&
      transition.sensitive?.some((name) => !stampOf(live)?.sensitive?.includes(name));
    return wasEdited(live) || lacksMask || (hasUnboundStamp(live) && !twin)
      ? [{ body: unchanged(live, desired), purpose: 'restamp' }]
      : [];
  }

  #writesByKind(transition: Transition, desired: PolicyObject): Write[] {
    switch (desired.kind) {
      case 'definition':
        return this.#plain(transition, desired);
      case 'set':
        return this.#set(transition as Transition<PolicySet>, desired);
      case 'assignment':
        return this.#assignment(transition as Transition<Assignment>, desired);
      case 'exemption':
        return this.#exemption(transition as Transition<Exemption>, desired);
    }
  }

  #plain(transition: Transition, body: PolicyObject): Write[] {
    if (transition.action === 'none' || (transition.twin && sameBody(transition.live, body))) return [];
    return [{ body, purpose: isNew(transition) ? 'create' : 'update' }];
  }

  #set(transition: Transition<PolicySet>, desired: PolicySet): Write[] {
    const { key, live, action, twin } = transition;
    if (twin || action === 'replace') return this.#plain(transition, desired);
    const isWidened = this.#strategy.widened.has(key) && !this.#strategy.unwidened.has(key);
    const detoured = interimSet(desired, this.#detours);
    const widened = isWidened && live ? interimSet(desired, this.#detours, live) : detoured;
    // A replaced definition cannot go while a departing member still holds on to it.
    const holdsReplaced = referencesOf(widened).some((id) => this.#detours.has(idKey(id)));
    const interims = (holdsReplaced ? [widened, detoured] : [widened]).filter((body) => !sameBody(body, desired));
    if (interims.length === 0) return this.#plain(transition, desired);
    const pending = interims.slice(interims.findLastIndex((body) => sameBody(live, body)) + 1);
    return [...pending.map((body): Write => ({ body, purpose: 'interim' })), { body: desired, purpose: 'update' }];
  }

  #assignment(transition: Transition<Assignment>, desired: Assignment): Write[] {
    const { key, live, action, twin } = transition;
    if (!live || action === 'replace') {
      if (!this.#exempted.has(key)) return [{ body: desired, purpose: 'create' }];
      const staged = withProperties(desired, { enforcementMode: 'DoNotEnforce' });
      return [
        { body: staged, purpose: 'stage' },
        { body: desired, purpose: 'switch-on' },
      ];
    }
    const final = (purpose: WritePurpose): Write => ({ body: asUpdateOf(live, desired), purpose });
    if (isHalfMade(transition)) return [final('switch-on')];
    if (this.#strategy.covered.has(key)) {
      return isEnforcing(live)
        ? [{ body: switchedOff(live, desired), purpose: 'switch-off' }, final('switch-on')]
        : [final('switch-on')];
    }
    if (twin) return [final(sameBody(live, desired) ? 'affirm' : 'update')];
    if (action === 'update') return [final('update')];
    return this.#succeeding.has(key) && !this.#situation.isTouched(key) ? [final('affirm')] : [];
  }

  #exemption(transition: Transition<Exemption>, desired: Exemption): Write[] {
    const writes = this.#plain(transition, desired);
    const assignment = this.#situation.transitions.get(idKey(desired.properties.policyAssignmentId));
    if (writes.length > 0 || !assignment) return writes;
    const writtenSince =
      (transition.live?.systemData?.lastModifiedAt ?? '') > (assignment.live?.systemData?.createdAt ?? '~');
    const mayBeDetached = isNew(assignment) || (isHalfMade(assignment) && !writtenSince);
    return mayBeDetached ? [{ body: desired, purpose: 'reattach' }] : [];
  }
}
