// What a plan would mean for the resources that exist.

import { readAliases } from '../../azure/index.js';
import type { Session } from '../../deploy/session.js';
import { rulesAnywhere } from '../../effective/rules.js';
import type { TenantState } from '../../effective/state.js';
import { Diagnostics } from '../../model/diagnostic-list.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { scopeKeyOf } from '../../model/ids.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { someOf } from '../../model/wording.js';
import { evaluatorOf, ResourceInventory } from '../inventory.js';
import { memberPath } from '../members.js';
import { type PlanOverLive, statesAround } from '../plan-states.js';
import { unlessFailed } from '../reads.js';
import { type ComplianceSession, type Listener, reportingTo, subscriptionsIn } from '../session.js';
import { readChildren } from './children.js';
import { altersRequests, type Evaluators, hitsOn, reasonFor } from './hits.js';
import type { Impact } from './result.js';
import { ImpactTally } from './tally.js';

/** It only reads. If the resources cannot be read, there is an error and no impact. */
export async function assessImpact(
  session: Session,
  planned: PlanOverLive,
  listener: Listener = {},
): Promise<{ impact: Impact | undefined; diagnostics: Diagnostic[] }> {
  const diagnostics = new Diagnostics();
  const reporting = reportingTo(session, diagnostics, listener);
  const what = 'the resources that the changes would affect';
  const impact = await unlessFailed(reporting, what, session.root, impactOf(reporting, planned));
  return {
    impact: impact && diagnostics.fails() ? { ...impact, incomplete: true } : impact,
    diagnostics: diagnostics.all,
  };
}

/** An error past `most` newly denied resources, and a warning where that count may fall short. */
export function deniedFaults({ totals, members, unseen }: Impact, most: number): Diagnostic[] {
  const faults = new Diagnostics();
  if (totals.denied > most) {
    const causes = someOf(
      members.flatMap((each) => (each.denied ? `${each.denied.count} by ${memberPath(each)}` : [])),
    );
    const message = `The plan newly denies ${totals.denied} of the resources that exist, and --max-denied allows ${most}: ${causes}.`;
    const remedy = 'Bring them into line or exempt them first, or raise the limit. --impact-out FILE lists them.';
    faults.error(undefined, 'too-many-denied', message, remedy);
  }
  const doubts = [
    ...members.flatMap((each) =>
      each.effect === 'deny' && each.unknown ? `${each.unknown.count} under ${memberPath(each)}` : [],
    ),
    ...unseen.flatMap(({ type, effects }) => (effects.includes('deny') && type !== '*' ? type : [])),
  ];
  if (doubts.length > 0) {
    const message = `--max-denied does not count what Edict could not see or judge: ${someOf(doubts)}.`;
    faults.warn(undefined, 'impact-unseen', message, 'Assign the rule as DoNotEnforce first, and read `edict report`.');
  }
  return faults.all;
}

async function impactOf(session: ComplianceSession, planned: PlanOverLive): Promise<Impact> {
  const { before, after, touched } = statesAround(planned);
  const touchedIn = (state: TenantState): Assignment[] => [...touched].flatMap((key) => state.assignment(key) ?? []);
  const changed = touchedIn(after);
  // What a `modify` or `append` has kept from being denied may be denied once that changes or goes.
  const altering = touchedIn(before).filter((each) =>
    rulesAnywhere(each, before.findPolicy).rules.some(altersRequests),
  );
  if (changed.length + altering.length === 0) return new ImpactTally().impact([]);
  session.progress('Evaluating the changes over the resources that exist');
  const providers = await readAliases(session, { required: true });
  const aliases = session.azure.catalog.aliasesBeside(providers);
  const evaluators: Evaluators = {
    before: evaluatorOf(before, touchedIn(before), aliases),
    after: evaluatorOf(after, changed, aliases),
    altering: evaluatorOf(before, altering, aliases),
    everyBefore: evaluatorOf(before, before.assignments, aliases),
    everyAfter: evaluatorOf(after, after.assignments, aliases),
    now: session.azure.time.now(),
  };
  const subscriptions = [...new Set([...changed, ...altering].map(({ id }) => scopeKeyOf(id)))].flatMap((scope) =>
    subscriptionsIn(session, scope),
  );
  const { types: afterTypes, relatedTypes } = evaluators.after;
  const types = afterTypes && evaluators.altering.types && [...afterTypes, ...evaluators.altering.types];
  const existing = await ResourceInventory.read(session, providers, { types, relatedTypes }, subscriptions);
  const { children, unseen } = await readChildren(existing, evaluators.after.members, aliases);
  const tally = new ImpactTally();
  await existing.visit(
    [...existing.resources, ...children.filter(({ id }) => !session.isExcluded(id))],
    (resource, inventory) => hitsOn(resource, inventory, evaluators),
    (resource, hits, inventory) => {
      if (hits) tally.add(resource, hits, (hit) => reasonFor(hit, resource, inventory, evaluators.now));
    },
  );
  return tally.impact(unseen);
}
