import type { Desired } from '../model/desired.js';
import { idKey, objectId, scopeOf } from '../model/ids.js';
import { hashOf, sameJson, withoutKeys } from '../model/json.js';
import {
  bodyHash,
  isSet,
  kindOf,
  type PolicyObject,
  STAMP_KEY,
  withoutReadOnly,
  withProperties,
} from '../model/kinds/index.js';
import { leavesPinsToAzure, withoutPins } from '../model/kinds/set.js';
import { EPAC_OWNER_KEY, idHashOf, type Owner, type Stamp, stampOf } from '../model/stamp.js';
import type { PlanContext } from './context.js';
import { adoptedAt, hasUnboundStamp, type Transition, wasEdited } from './transitions.js';

/** The body with our marks. `staged` is for an assignment that is created switched off. */
export function stamped<T extends PolicyObject>(
  object: T,
  transition: Transition,
  { desired: { ownership, commit }, now }: Pick<PlanContext, 'desired' | 'now'>,
  staged?: true,
): T {
  const { owner, environment, root, epac } = ownership;
  const { original: twinOf, moving } = transition;
  const stamp: Stamp = { v: 1, owner, environment, root, idHash: idHashOf(object.id), twinOf, moving, staged };
  const source = commit && { commit: commit.id, committedAt: commit.date };
  // To EPAC any other key is a change, so there a stamp must be gone by the end of the run.
  const marks = epac
    ? { [EPAC_OWNER_KEY]: owner, ...((twinOf || staged) && { [STAMP_KEY]: stamp }) }
    : {
        [STAMP_KEY]: Object.assign(
          stamp,
          hashesOf(object),
          source,
          { adoptedAt: adoptedAt(transition, now) },
          notesOf(transition),
        ),
      };
  const { metadata } = object.properties;
  const stampedMetadata = metadata ? Object.assign(withoutKeys(metadata, kindOf(object.kind).auditKeys), marks) : marks;
  return withProperties<PolicyObject>(object, { metadata: stampedMetadata }) as T;
}

function hashesOf(object: PolicyObject): Pick<Stamp, 'hash' | 'unpinned'> {
  return isSet(object) && leavesPinsToAzure(object)
    ? { hash: bodyHash(withoutPins(object)), unpinned: true }
    : { hash: bodyHash(object) };
}

/** Whether an object that stays as it is must be written all the same, for the sake of its stamp. */
export function needsNewStamp(transition: Transition, { ownership }: Desired): boolean {
  const { live, type } = transition;
  if (!live || type === 'foreign') return false;
  if (wasEdited(live) || (hasUnboundStamp(live) && type !== 'twin')) return true;
  const [held, { sensitive, patterns }] = [stampOf(live), notesOf(transition)];
  return (
    !ownership.epac &&
    (!sameJson(held?.patterns, patterns) || !(sensitive ?? []).every((name) => held?.sensitive?.includes(name)))
  );
}

/** What a later run must know of the files that wrote an object. */
function notesOf({ entry }: Transition): Pick<Stamp, 'sensitive' | 'patterns'> {
  return { sensitive: entry?.sensitive, patterns: entry?.patterns?.map(({ hash }) => hash).sort() };
}

/** The same body under a temporary name. Equal inputs give equal names, so a later run picks up a leftover twin. */
export function asTwin<T extends PolicyObject>(object: T, { owner, environment, root }: Owner): T {
  const digits = hashOf([owner, environment, idKey(root), idKey(object.id), bodyHash(object)], 18);
  const id = objectId(object.kind, scopeOf(object.id), `edict-${digits}`);
  return Object.assign({}, withoutReadOnly(object), { id, systemData: undefined });
}
