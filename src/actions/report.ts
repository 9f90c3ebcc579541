import type { Report, ShownReport } from '../report/tenant/report.js';
import { siteOf } from './compliance/site.js';
import type { CommonOptions } from './options.js';
import { guarded } from './outcome.js';
import { describeAssignments, describeExemptions } from './report/describe.js';
import { scopeNamed } from './report/scope.js';
import { coverageOf } from './report/standings.js';
import { survey } from './report/survey.js';
import { withSession } from './session.js';

export interface ReportOptions extends CommonOptions {
  /** Narrows the report to a scope under the root, by name or full ID. What it inherits is still shown. */
  readonly scope?: string;
}

export type ReportResult = ShownReport;

/** Reads what is assigned where, by anyone. It never writes to Azure. */
export function report(options: ReportOptions = {}): Promise<ReportResult> {
  return guarded(options, (diagnostics) =>
    withSession(options, diagnostics, async (session) => {
      const site = siteOf(session, options, diagnostics);
      const { ownership } = session.project;
      const top = options.scope === undefined ? site.root : await scopeNamed(options.scope, site);
      const found = await survey(site, top);
      const now = session.clock.now();
      const assignments = describeAssignments(found, ownership, site.report);
      const exemptions = describeExemptions(found, ownership, now);
      const coverage = coverageOf(top, { assignments, exemptions, compliance: found.compliance }, site);
      const report: Report = { generatedAt: new Date(now).toISOString(), coverage, assignments, exemptions };
      const { tenantId, tree } = found.live;
      const { environment: name, owner, root } = ownership;
      return { environment: { name, owner, root, tenantId }, scopes: tree.nodes, report };
    }),
  );
}
