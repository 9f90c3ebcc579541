import type { TenantReader } from '../../azure/index.js';
import { sameId, scopeOf } from '../../model/ids.js';
import type { Live } from '../../model/live.js';
import type { Exemption } from '../../model/objects.js';

/** Lists the exemptions on an assignment afresh. Questions that come while a listing is under way share the next. */
export function exemptionFinder(tenant: TenantReader): (assignmentId: string) => Promise<Exemption[]> {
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
    return [...(await next.live).objects.values()]
      .filter((object) => object.kind === 'exemption')
      .filter(({ properties }) => sameId(properties.policyAssignmentId, assignmentId));
  };
}
