import type { TenantReader } from '../../azure/index.js';
import { EdictError } from '../../model/diagnostics.js';
import { sameId, scopeOf } from '../../model/ids.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { type Live, readKey } from '../../model/live.js';

/** Lists the exemptions on an assignment afresh. Questions that come while a listing is under way share the next. */
export function exemptionFinder(tenant: TenantReader, planned: Live): (assignmentId: string) => Promise<Exemption[]> {
  let last: Promise<unknown> = Promise.resolve();
  let next: { readonly scopes: string[]; readonly live: Promise<Live> } | undefined;
  const queue = (): NonNullable<typeof next> => {
    const scopes: string[] = [];
    const live = last.then(() => {
      next = undefined;
      return tenant.read(scopes.map((id) => ({ what: 'exemptionsBeneath', id })));
    });
    last = live.catch(() => undefined);
    return { scopes, live };
  };
  return async (assignmentId) => {
    next ??= queue();
    next.scopes.push(scopeOf(assignmentId));
    const { objects, outcomes } = await next.live;
    const key = readKey({ what: 'exemptionsBeneath', id: scopeOf(assignmentId) });
    const outcome = outcomes.get(key);
    // If it failed for the plan too, that was the hazard `gap`, and has been allowed.
    if (outcome?.status === 'failed' && planned.outcomes.get(key)?.status !== 'failed') {
      const message = `Could not look for exemptions made since the plan: ${outcome.code}: ${outcome.message}`;
      throw new EdictError('read-failed', message, { remedy: 'Apply again: the run goes on from where it stopped.' });
    }
    return [...objects.values()]
      .filter((object) => object.kind === 'exemption')
      .filter(({ properties }) => sameId(properties.policyAssignmentId, assignmentId));
  };
}
