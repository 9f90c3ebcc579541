import { readOverview } from '../compliance/overview/index.js';
import type { ShownReport } from '../report/tenant/result.js';
import { maskEarlierSecrets } from './compliance/earlier-secrets.js';
import { siteOf } from './compliance/site.js';
import type { CommonOptions } from './options.js';
import { guarded } from './outcome.js';
import { withSession } from './project.js';
import { scopeNamed } from './report-scope.js';

export interface ReportOptions extends CommonOptions {
  /** Narrows the report to a scope under the root, by name or full ID. What it inherits is still shown. */
  readonly scope?: string;
}

export type ReportResult = ShownReport;

/**
 * Reads what is assigned where, by anyone. It never writes to Azure. If a read fails, it gives the rest and is not
 * `ok`.
 */
export function report(given: ReportOptions = {}): Promise<ReportResult> {
  return guarded(given, (diagnostics, options) =>
    withSession(options, diagnostics, async (session, project) => {
      const site = siteOf(session, options, diagnostics);
      const { ownership } = project;
      const top = options.scope === undefined ? site.root : await scopeNamed(options.scope, site);
      const report = await readOverview(site, top, ownership).finally(() =>
        maskEarlierSecrets(session, project, options),
      );
      const { tenantId, tree } = session.tenant.live;
      const { environment: name, owner, root } = ownership;
      return { environment: { name, owner, root, tenantId }, scopes: tree.nodes, report };
    }),
  );
}
