// What a run that was killed has left behind. There is no state file, so its stamps are the only record, and this is
// the one place that reads them for that.

import type { TenantState } from '../effective/state.js';
import { groupBy } from '../model/collections.js';
import { idKey } from '../model/ids.js';
import { isJsonObject, withoutKeys } from '../model/json.js';
import { assignmentKeyOf, isExpired } from '../model/kinds/attachment.js';
import type { Attachment } from '../model/kinds/index.js';
import { isAttachment, type PolicyObject, STAMP_KEY, withProperties } from '../model/kinds/index.js';
import { EPAC_OWNER_KEY, originalIdOf, stampOf } from '../model/stamp.js';
import { SUSPENSION_KEY } from '../model/suspension.js';

/** How far an earlier run got with one live object. An object that it finished has none of these. */
export interface Progress {
  /** It was created switched off, and its attachments may still be missing. */
  readonly staged?: true;
  /** It is a twin of the object with this ID. */
  readonly original?: string;
  /** It is the twin of someone else's attachment that was being moved, and may be all that is left of that. */
  readonly moving?: true;
}

/** A twin of someone else's attachment keeps their marks of ownership under this metadata key. */
const ORIGINAL_OWNER = 'edictOriginalOwner';
const OWNER_KEYS = [SUSPENSION_KEY, STAMP_KEY, EPAC_OWNER_KEY];

export function progressOf(live: PolicyObject | undefined): Progress {
  const { staged, twinOf, moving } = (live && stampOf(live)) ?? {};
  return { staged, original: twinOf, moving };
}

/** The twins that earlier runs left, and what can be learnt from them. */
export class Leftovers {
  readonly twins: readonly PolicyObject[];
  readonly #byOriginal: ReadonlyMap<string, readonly PolicyObject[]>;

  /** `ours` are the live objects that this run may delete. */
  constructor(ours: readonly PolicyObject[]) {
    this.twins = ours.filter((object) => progressOf(object).original !== undefined);
    this.#byOriginal = groupBy(this.twins, (twin) => idKey(originalIdOf(twin)));
  }

  twinsOf(id: string): readonly PolicyObject[] {
    return this.#byOriginal.get(idKey(id)) ?? [];
  }

  /** Other people's attachments that were deleted to be moved, and not written again, each as its twin shows it. */
  interruptedMoves(before: TenantState, now: number): Attachment[] {
    const isAttached = (object: PolicyObject | undefined): boolean =>
      isAttachment(object) && before.get(assignmentKeyOf(object)) !== undefined;
    return this.twins.filter(isAttachment).flatMap((twin) => {
      const { moving, original = '' } = progressOf(twin);
      if (!moving || isExpired(twin, now) || !isAttached(twin) || isAttached(before.get(idKey(original)))) return [];
      const owner = twin.properties.metadata?.[ORIGINAL_OWNER];
      const metadata = {
        ...withoutKeys(twin.properties.metadata, [STAMP_KEY, ORIGINAL_OWNER]),
        ...(isJsonObject(owner) && owner),
      };
      return {
        ...withProperties(twin, { metadata: Object.keys(metadata).length > 0 ? metadata : undefined }),
        id: original,
      };
    });
  }
}

/** An attachment's body for a twin of ours. No other tool may take the twin for its own, but the marks can be restored. */
export function disowned(attachment: Attachment): Attachment {
  const { metadata } = attachment.properties;
  if (!metadata || !OWNER_KEYS.some((key) => Object.hasOwn(metadata, key))) return attachment;
  const owner = Object.fromEntries(Object.entries(metadata).filter(([key]) => OWNER_KEYS.includes(key)));
  return withProperties(attachment, { metadata: { ...withoutKeys(metadata, OWNER_KEYS), [ORIGINAL_OWNER]: owner } });
}
