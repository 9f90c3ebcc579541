import { idKey, nameOf } from '../../model/ids.js';
import { type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import { replacementReasons } from '../../validate/index.js';
import type { Atlas } from '../coverage/atlas.js';
import type { Situation, View } from '../situation.js';

/** Why Azure, in the state of `view`, would refuse to store this body, or with none, to delete the object. */
export function refusalOf(
  write: { readonly key: string; readonly body: PolicyObject | undefined },
  view: View,
  { situation, atlas }: { readonly situation: Situation; readonly atlas: Atlas },
): string | undefined {
  const { key, body } = write;
  const current = view(key);
  if (body) return (current && replacementReasons(current, body)[0]) ?? situation.faultsOf(body, view)[0];
  for (const referrerKey of atlas.referrersOf(key)) {
    const referrer = view(referrerKey);
    if (referrer && referencesOf(referrer).some((id) => idKey(id) === key)) {
      return `it is still used by the ${referrer.kind} ${nameOf(referrer.id)}`;
    }
  }
  return undefined;
}
