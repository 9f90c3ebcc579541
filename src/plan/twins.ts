// A twin holds the *desired* body, so if Azure refuses that body it does so while the original still stands.
import { groupBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { type Assignment, isEnforcing } from '../model/kinds/assignment.js';
import { type Exemption, isExpired } from '../model/kinds/exemption.js';
import { type PolicyObject, withProperties } from '../model/kinds/index.js';
import { disowned, fitted, othersExemptions } from './others-exemptions.js';
import type { Situation } from './situation.js';
import { asTwin, type Marks } from './stamping.js';
import type { Strategy } from './strategy.js';
import { changesSubstance, ofKind, type Transition, type Transitions } from './transitions.js';

export interface Bridges {
  /** The given transitions, and one for each twin. */
  readonly transitions: Transitions;
  /** The ID of the twin that stands in for each original, by the original's key. Copies of exemptions are not listed. */
  readonly twinIds: ReadonlyMap<string, string>;
}

export function buildBridges(situation: Situation, strategy: Strategy): Bridges {
  const builder = new BridgeBuilder(situation, strategy);
  const { transitions } = situation;
  for (const { desired, action } of ofKind(transitions, 'set')) {
    if (action === 'replace') continue;
    for (const { policyDefinitionId } of desired?.properties.policyDefinitions ?? []) {
      if (transitions.get(idKey(policyDefinitionId))?.action === 'replace') builder.standInFor(policyDefinitionId);
    }
  }
  for (const { key, desired, action } of ofKind(transitions, 'assignment')) {
    if (desired && (action === 'replace' || (strategy.covered.has(key) && isEnforcing(desired))))
      builder.cover(desired);
  }
  for (const { key, desired, action, foreign } of ofKind(transitions, 'exemption')) {
    if (desired && action === 'replace' && !strategy.twinless.has(key)) {
      builder.twinIds.set(key, builder.add(disowned(desired), desired.id, { moving: foreign }).id);
    }
  }
  return { transitions: builder.transitions, twinIds: builder.twinIds };
}

class BridgeBuilder {
  readonly transitions: Map<string, Transition>;
  readonly twinIds = new Map<string, string>();
  readonly #situation: Situation;
  readonly #strategy: Strategy;
  #exemptions: Map<string, Exemption[]> | undefined;

  constructor(situation: Situation, strategy: Strategy) {
    this.transitions = new Map(situation.transitions);
    this.#situation = situation;
    this.#strategy = strategy;
  }

  add<T extends PolicyObject>(body: T, serves: string, marks: Marks = {}): T {
    const twin = asTwin(body, this.#situation.desired.ownership);
    const key = idKey(twin.id);
    const live = this.#situation.before(key);
    const base = { key, id: twin.id, kind: twin.kind, live, desired: twin, reasons: [] };
    this.transitions.set(key, {
      ...base,
      action: live ? 'update' : 'create',
      twin: { ...marks, twinOf: body.id, serves },
    });
    return twin;
  }

  /** The ID of a policy that has the desired body and that the run leaves alone. Undefined if there is no room for one. */
  standInFor(id: string): string | undefined {
    const key = idKey(id);
    const transition = this.#situation.transitions.get(key);
    let body = transition?.desired;
    if (!transition || !body || this.twinIds.has(key)) return this.twinIds.get(key) ?? id;
    const isUnsteady = (each?: Transition): boolean => each?.live !== undefined && changesSubstance(each);
    const members = body.kind === 'set' ? body.properties.policyDefinitions : [];
    const unsteady = [key, ...members.map((member) => idKey(member.policyDefinitionId))].filter((each) =>
      isUnsteady(this.#situation.transitions.get(each)),
    );
    if (unsteady.length === 0) return id;
    if ([key, ...unsteady].some((each) => this.#strategy.twinless.has(each))) return undefined;
    if (body.kind === 'set') {
      const policyDefinitions = members.map((member) => ({
        ...member,
        policyDefinitionId: this.standInFor(member.policyDefinitionId) ?? member.policyDefinitionId,
      }));
      body = withProperties(body, { policyDefinitions });
    }
    const twinId = this.add(body, body.id).id;
    this.twinIds.set(key, twinId);
    return twinId;
  }

  /** Twins an assignment, with copies of all its exemptions, whoever owns them. */
  cover(assignment: Assignment): void {
    const key = idKey(assignment.id);
    if (this.#strategy.twinless.has(key)) return;
    const policyDefinitionId = this.standInFor(assignment.properties.policyDefinitionId);
    if (policyDefinitionId === undefined) return;
    const twin = this.add(withProperties(assignment, { policyDefinitionId }), assignment.id);
    this.twinIds.set(key, twin.id);
    this.#exemptions ??= exemptionsToCopy(this.#situation);
    for (const exemption of this.#exemptions.get(key) ?? []) {
      const valid = fitted(exemption, assignment, this.#situation);
      if (valid) this.add(withProperties(disowned(valid), { policyAssignmentId: twin.id }), assignment.id);
    }
  }
}

/** The unexpired exemptions that each assignment will have, whoever owns them, by its key. */
export function exemptionsToCopy(situation: Situation): Map<string, Exemption[]> {
  const planned = ofKind(situation.transitions, 'exemption').flatMap(({ desired }) => desired ?? []);
  // An orphan may never attach to a new assignment of the same name, so a twin must not honour it.
  const untouched = [...othersExemptions(situation)]
    .flatMap(([key, exemptions]) => (situation.before(key) ? exemptions : []))
    .filter(({ id }) => !situation.transitions.has(idKey(id)));
  const current = [...planned, ...untouched].filter((exemption) => !isExpired(exemption, situation.now));
  return groupBy(current, (exemption) => idKey(exemption.properties.policyAssignmentId));
}
