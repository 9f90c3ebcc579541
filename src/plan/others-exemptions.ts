// Other people's exemptions on our assignments are the one thing that Edict writes without owning: they are written
// again when the assignment is recreated, and moved when its successor names it in `previously`.
import { addTo, groupBy } from '../model/collections.js';
import { idKey, sameId, scopeOf } from '../model/ids.js';
import { isJsonObject, sameJson } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { type Exemption, isExpired } from '../model/kinds/exemption.js';
import { type PolicyObject, STAMP_KEY, withProperties } from '../model/kinds/index.js';
import { claimOf, EPAC_OWNER_KEY, stampOf } from '../model/stamp.js';
import { type AppliedRule, sameRule } from './coverage/profiles.js';
import { membersOf } from './coverage/waivers.js';
import type { Situation } from './situation.js';
import { withoutKeys } from './stamping.js';
import { isLeftoverTwin, ofKind, type Transition, type Transitions } from './transitions.js';

/** A twin of someone else's exemption keeps their marks of ownership under this metadata key. */
const ORIGINAL_OWNER = 'edictOriginalOwner';
const OWNER_KEYS = [STAMP_KEY, EPAC_OWNER_KEY];

/** The unexpired exemptions that are not ours and can be written, by the key of their assignment. */
export function othersExemptions({ live, desired, now, isKeptScope }: Situation): Map<string, Exemption[]> {
  const wanted = new Set(desired.objects.map(({ object }) => idKey(object.id)));
  const byAssignment = new Map<string, Exemption[]>();
  for (const [key, object] of live.objects) {
    if (object.kind !== 'exemption' || wanted.has(key) || claimOf(object, desired.ownership) === 'ours') continue;
    if (isExpired(object, now) || isKeptScope(scopeOf(object.id))) continue;
    addTo(byAssignment, idKey(object.properties.policyAssignmentId), object);
  }
  return byAssignment;
}

export function carryOthersExemptions(situation: Situation): Transitions {
  const carried = new Map(situation.transitions);
  const add = (live: Exemption | undefined, desired: Exemption | undefined, reason: string): void => {
    if (desired) carried.set(idKey(desired.id), foreignTransition(live, desired, reason));
  };
  const others = othersExemptions(situation);
  const assignments = ofKind(situation.transitions, 'assignment');
  const leftovers = [...situation.transitions.values()].filter(isLeftoverTwin).flatMap(({ live }) => live ?? []);
  const twinsOf = groupBy(leftovers, (twin) => idKey(stampOf(twin)?.twinOf ?? ''));
  const heirs = new Map<string, Assignment[]>();
  for (const { previously = [], desired } of assignments)
    for (const key of previously) if (desired) addTo(heirs, key, desired);
  const move = (exemption: Exemption): Exemption | undefined => moved(exemption, heirs, situation);

  for (const { key, live, desired, action } of assignments) {
    // An exemption outlasts its assignment, but may not attach to a new one of that name until it is written again.
    const isMadeAnew = !live || stampOf(live)?.staged === true;
    for (const exemption of others.get(key) ?? []) {
      if (!desired) add(exemption, move(exemption), 'it moves to the successor of its assignment');
      else if (isMadeAnew) {
        add(exemption, afterCopy(exemption, twinsOf.get(idKey(exemption.id)) ?? [], desired, situation), AGAIN);
      } else if (live && (action === 'replace' || heirs.get(key)?.includes(desired))) {
        add(exemption, retargeted(exemption, live, desired, situation) ?? fitted(exemption, desired, situation), AGAIN);
      }
    }
  }
  for (const twin of leftovers) {
    const original = twin.kind === 'exemption' ? interruptedMove(twin, situation) : undefined;
    const live = original && situation.before(idKey(original.id));
    if (original) add(live as Exemption | undefined, move(original) ?? original, 'an earlier run was moving it');
  }
  return carried;
}

const AGAIN = 'its members follow its assignment';

function foreignTransition(live: Exemption | undefined, desired: Exemption, reason: string): Transition {
  const base = { key: idKey(desired.id), id: desired.id, kind: desired.kind, live, desired, foreign: true } as const;
  const reasons = [`it is not ours, but ${reason}`];
  if (!live) return { ...base, action: 'create', reasons };
  if (!sameId(live.properties.policyAssignmentId, desired.properties.policyAssignmentId)) {
    return { ...base, action: 'replace', reasons };
  }
  return { ...base, action: sameJson(membersOf(live).sort(), membersOf(desired).sort()) ? 'none' : 'update', reasons };
}

/** The assignment that gave the members their meaning is gone, but the exemption's copy on its twin still shows it. */
function afterCopy(
  exemption: Exemption,
  copies: readonly PolicyObject[],
  to: Assignment,
  situation: Situation,
): Exemption | undefined {
  for (const copy of copies.filter((each) => each.kind === 'exemption')) {
    const { policyAssignmentId, policyDefinitionReferenceIds } = copy.properties;
    const twin = situation.before(idKey(policyAssignmentId));
    const copied = withProperties(exemption, { policyDefinitionReferenceIds });
    const carried = twin?.kind === 'assignment' && retargeted(copied, twin, to, situation);
    if (carried) return carried;
  }
  return fitted(exemption, to, situation);
}

/** The exemption on the nearest assignment that succeeds its own. */
function moved(exemption: Exemption, heirs: Map<string, Assignment[]>, situation: Situation): Exemption | undefined {
  const key = idKey(exemption.properties.policyAssignmentId);
  const old = situation.before(key);
  if (old?.kind !== 'assignment' || situation.after(key)) return undefined;
  const candidates = heirs.get(key) ?? [];
  const lineage = situation.live.tree.lineage(scopeOf(exemption.id));
  const [heir] = lineage.flatMap((scope) => candidates.filter((each) => sameId(scopeOf(each.id), scope)));
  return heir && retargeted(exemption, old, heir, situation);
}

/** Members are matched by definition, so a waiver neither slips to another policy nor grows to a whole set. */
function retargeted(
  exemption: Exemption,
  from: Assignment,
  to: Assignment,
  situation: Situation,
): Exemption | undefined {
  const before = situation.profiles.of(from, situation.before).rules;
  const after = situation.profiles.of(to, situation.after).rules;
  const isSet = (rules: readonly AppliedRule[]): boolean => rules.some((rule) => rule.referenceKey !== '');
  const named = membersOf(exemption);
  const target = { policyAssignmentId: to.id, policyDefinitionReferenceIds: undefined };
  if (named.length === 0 && (isSet(before) || !isSet(after)))
    return fitted(withProperties(exemption, target), to, situation);
  const covered = before.filter((rule) => named.length === 0 || named.includes(rule.referenceKey));
  const matches = covered.flatMap((rule) => {
    const same = after.filter((other) => sameRule(rule, other));
    const byReference = same.filter((other) => other.referenceKey === rule.referenceKey);
    const bySettings = same.filter((other) => other.settings === rule.settings);
    return [byReference, bySettings].find((found) => found.length > 0) ?? same;
  });
  if (matches.length === 0) return undefined;
  const members = isSet(after) ? [...new Set(matches.flatMap((rule) => rule.referenceId ?? []))] : undefined;
  return fitted(withProperties(exemption, { ...target, policyDefinitionReferenceIds: members }), to, situation);
}

/** The exemption without members that the assignment lacks, or nothing if Azure would refuse what is left. */
export function fitted(exemption: Exemption, assignment: Assignment, situation: Situation): Exemption | undefined {
  const { policyDefinitionReferenceIds: named = [], assignmentScopeValidation } = exemption.properties;
  const isInside = situation.live.tree.contains(scopeOf(assignment.id), scopeOf(exemption.id));
  if (!isInside && assignmentScopeValidation !== 'DoNotValidate') return undefined;
  if (named.length === 0) return exemption;
  const present = new Set(situation.profiles.of(assignment, situation.after).rules.map((rule) => rule.referenceKey));
  const members = named.filter((id) => present.has(id.toLowerCase()));
  return members.length === 0 ? undefined : withProperties(exemption, { policyDefinitionReferenceIds: members });
}

/** An exemption's body for a twin of ours: no other tool may take the twin for its own. */
export function disowned(exemption: Exemption): Exemption {
  const { metadata = {} } = exemption.properties;
  const owner = Object.fromEntries(Object.entries(metadata).filter(([key]) => OWNER_KEYS.includes(key)));
  if (Object.keys(owner).length === 0) return exemption;
  return withProperties(exemption, { metadata: { ...withoutKeys(metadata, OWNER_KEYS), [ORIGINAL_OWNER]: owner } });
}

/** Moving means deleting first, so after a kill the twin may be the only record of the original. */
function interruptedMove(twin: Exemption, situation: Situation): Exemption | undefined {
  const { twinOf, moving } = stampOf(twin) ?? {};
  if (!moving || twinOf === undefined || isExpired(twin, situation.now)) return undefined;
  if (!situation.before(idKey(twin.properties.policyAssignmentId))) return undefined;
  const live = situation.before(idKey(twinOf));
  if (live?.kind === 'exemption' && situation.before(idKey(live.properties.policyAssignmentId))) return undefined;
  const owner = twin.properties.metadata?.[ORIGINAL_OWNER];
  const metadata = {
    ...withoutKeys(twin.properties.metadata, [STAMP_KEY, ORIGINAL_OWNER]),
    ...(isJsonObject(owner) && owner),
  };
  const original = {
    ...withProperties(twin, { metadata: Object.keys(metadata).length > 0 ? metadata : undefined }),
    id: twinOf,
  };
  const assignment = situation.after(idKey(twin.properties.policyAssignmentId));
  return assignment?.kind === 'assignment' ? fitted(original, assignment, situation) : original;
}
