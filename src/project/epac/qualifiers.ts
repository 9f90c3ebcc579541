// An override, a resource selector or an identity may say which of a branch's entries it is for.
import type { PolicyName } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { nameOf, sameId } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Located } from '../documents/located.js';

const BY_KIND = {
  definition: { id: 'policyId', name: 'policyName' },
  set: { id: 'policySetId', name: 'policySetName' },
} as const;

export const QUALIFIERS: readonly string[] = Object.values(BY_KIND).flatMap(Object.values);

export interface Candidate {
  readonly policy: PolicyName;
  /** The assignment's final name. */
  readonly name: string;
}

export function isQualified(item: Located): boolean {
  return QUALIFIERS.some((key) => item.has(key));
}

/** EPAC compares a name with the assignment's, although its manual says the policy's. */
export function appliesTo(item: Located, { policy, name }: Candidate): boolean {
  if (!isQualified(item)) return true;
  const keys = BY_KIND[policy.kind];
  const id = item.at(keys.id).text;
  const isSamePolicy = policy.text.includes('/') ? sameId(id, policy.text) : sameText(nameOf(id), policy.text);
  return isSamePolicy || sameText(item.at(keys.name).text, name);
}

export function namesPolicyOf(item: Located, { policy }: Candidate): boolean {
  return sameText(item.at(BY_KIND[policy.kind].name).text, nameOf(policy.text));
}

export function reportUnmatched(item: Located, candidates: readonly Candidate[], diagnostics: Diagnostics): void {
  if (candidates.some((candidate) => appliesTo(item, candidate))) return;
  const meant = candidates.find((candidate) => namesPolicyOf(item, candidate));
  const remedy = meant
    ? `A name here is compared with the assignment's. Write "${meant.name}", or give the policy's ID.`
    : "Give the policy's or set's full ID.";
  diagnostics.warn(
    item,
    'epac-qualifier',
    'This is for none of the entries, so it is dropped, as EPAC drops it.',
    remedy,
  );
}
