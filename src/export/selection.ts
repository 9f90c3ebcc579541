// Which live objects an import takes.

import { defenderPurposeOf } from '../model/defender.js';
import { idKey, scopeOf, subscriptionOf } from '../model/ids.js';
import { isJsonArray, isJsonObject, type Json } from '../model/json.js';
import { userIdentityOf } from '../model/kinds/assignment.js';
import { isExpired } from '../model/kinds/exemption.js';
import { type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { catalogOf } from '../model/live.js';

/** A live object that the new project does not hold. It stays in Azure as it is. */
export interface LeftOut {
  readonly id: string;
  readonly reason: string;
}

/** Undefined for an object that a project can hold. */
export function reasonToLeaveOut(object: PolicyObject, live: Live, now: number): string | undefined {
  const subscription = subscriptionOf(scopeOf(object.id));
  if (subscription && live.tree.node(subscription)?.disabled) return 'Its subscription is disabled.';
  if (holdsRoundedNumber(object.properties)) return 'It holds a number too large to be written back exactly.';
  const catalog = catalogOf(live);
  const missing = referencesOf(object).find((id) => !live.objects.has(idKey(id)) && !catalog(id));
  if (object.kind === 'assignment' && defenderPurposeOf(object)) return 'Microsoft Defender for Cloud manages it.';
  if (missing !== undefined) return `It refers to ${missing}, which is gone or may not be read.`;
  if (object.kind === 'exemption') return isExpired(object, now) ? 'It has expired.' : undefined;
  if (object.kind !== 'assignment') return undefined;
  if (/^system/i.test(object.properties.assignmentType ?? '')) return 'It is a system assignment.';
  const identity = userIdentityOf(object);
  return identity && !live.resources.has(idKey(identity))
    ? `Its identity ${identity} is gone or may not be read.`
    : undefined;
}

/** Azure keeps an exclusion whose scope has since moved away or been deleted, but would not take it again. */
export function withoutStaleExclusions(object: PolicyObject, { tree }: Live): PolicyObject {
  if (object.kind !== 'assignment') return object;
  const notScopes = object.properties.notScopes?.filter((scope) => tree.contains(scopeOf(object.id), scope));
  return { ...object, properties: { ...object.properties, notScopes } };
}

function holdsRoundedNumber(value: Json | undefined): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return (isJsonArray(value) || isJsonObject(value)) && Object.values(value).some(holdsRoundedNumber);
}
