import { type Impact, impactOf } from '../../compliance/impact.js';
import { unlessFailed } from '../../compliance/reads.js';
import { shiftOf } from '../../compliance/shift.js';
import type { Session } from '../../deploy/session.js';
import type { Desired } from '../../model/desired.js';
import { Diagnostics } from '../../model/diagnostic-list.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import type { Live } from '../../model/live.js';
import type { Plan } from '../../plan/plan.js';
import type { CommonOptions } from '../command.js';
import { siteOf } from './site.js';

export type { Impact } from '../../compliance/impact.js';

export interface Planned {
  readonly desired: Desired;
  readonly live: Live;
  readonly plan: Pick<Plan, 'changes'>;
}

/** What a plan would mean for the resources that exist. It only reads. Without the resources there is only an error. */
export async function assessImpact(
  session: Session,
  { desired, live, plan }: Planned,
  options: Pick<CommonOptions, 'onEvent'> = {},
): Promise<{ impact: Impact | undefined; diagnostics: Diagnostic[] }> {
  const diagnostics = new Diagnostics();
  const site = siteOf(session, options, diagnostics);
  const assessing = impactOf(site, shiftOf(desired, live, plan.changes));
  const impact = await unlessFailed(site, 'the resources that the changes would affect', site.root, assessing);
  return {
    impact: impact && diagnostics.fails() ? { ...impact, incomplete: true } : impact,
    diagnostics: diagnostics.all,
  };
}
