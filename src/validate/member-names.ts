import type { PolicyMatch } from '../model/catalog.js';
import { remember } from '../model/collections.js';
import type { PolicySet } from '../model/objects.js';
import { error, type Fault, show, showAll, showPolicy } from './fault.js';
import { judgedBy } from './pins.js';

const referenceIds = new WeakMap<PolicySet, ReadonlySet<string>>();

/** Judges the reference IDs that a message, an override or an exemption names. */
export function memberNameFaults(named: readonly string[], { policy, fit }: PolicyMatch, field: string): Fault[] {
  if (named.length === 0) return [];
  if (policy.kind === 'definition') {
    const cause = `names the member ${show(named[0])}, but ${showPolicy(policy)} is assigned directly, not in a set`;
    return [error('unknown-reference-id', field, cause, 'Name no member.')];
  }
  const all = () => policy.properties.policyDefinitions.map((member) => member.policyDefinitionReferenceId);
  const known = remember(referenceIds, policy, () => new Set(all().map((id) => id.toLowerCase())));
  const unknown = named.filter((id) => !known.has(id.toLowerCase()));
  if (unknown.length === 0) return [];
  const cause = `names ${showAll(unknown)}, which is not a reference ID of ${showPolicy(policy)}`;
  return judgedBy(fit, [error('unknown-reference-id', field, cause, `Use one of ${showAll(all())}.`)]);
}
