import type { SavedReport } from '../compliance/overview/earlier-report.js';
import { readOverview } from '../compliance/overview/index.js';
import { withOrigins } from '../compliance/overview/origins.js';
import { changesSince } from '../compliance/overview/since.js';
import { readOrReport } from '../compliance/reads.js';
import { type ComplianceSession, maskEarlierSecrets, reportingTo } from '../compliance/session.js';
import { writeOutput } from '../disk/output-file.js';
import { EdictError } from '../model/diagnostics.js';
import { nameOf, scopeLevel } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { readKey } from '../model/live.js';
import { didYouMean } from '../model/nearest.js';
import { readProject } from '../project/index.js';
import { Places } from '../report/places.js';
import type { ReportResult } from '../report/tenant/lookup.js';
import { tidyId } from '../resolve/scope-names.js';
import { type CommonOptions, guarded, type Result } from './command.js';
import { refuseInput } from './option-checks.js';
import { withSession } from './project.js';
import { shownEnvironment } from './shown-environment.js';

export interface ReportOptions extends CommonOptions {
  /** Narrows the report to a scope under the root, by name or full ID. What it inherits is still shown. */
  readonly scope?: string;
  /** A file that `report --json` wrote. The result also says what has changed since. */
  readonly since?: string;
}

const FORMS = "Give a management group's name, a subscription's ID or name, SUBSCRIPTION/RESOURCE-GROUP, or a full ID.";

/**
 * Reads what is assigned where, by anyone. It never writes to Azure. If a read fails, it gives the rest and is not
 * `ok`.
 */
export function report(given: ReportOptions = {}): Promise<ReportResult> {
  return guarded(given, async (diagnostics, options) => {
    const { since: path } = options;
    const earlier = path && (await import('../compliance/overview/earlier-report.js')).readEarlierReport(path);
    return withSession(options, diagnostics, async (session, project) => {
      const reporting = reportingTo(session, diagnostics, options);
      const top = options.scope === undefined ? reporting.root : await scopeNamed(options.scope, reporting);
      const { tenantId, tree } = session.tenant.live;
      if (earlier) checkComparable(earlier, top, tenantId, new Places(tree.nodes));
      const read = await readOverview(reporting, top, project).finally(() =>
        maskEarlierSecrets(session, project, options.secrets),
      );
      const report = withOrigins(read, project, session.tenant.live);
      // What a failed read left out would seem to have gone. The earlier report is masked, so this one must be too.
      const since =
        earlier && !diagnostics.fails()
          ? changesSince(earlier.report, earlier.tree, options.secrets?.mask(report) ?? report)
          : undefined;
      return {
        environment: shownEnvironment(project.ownership, session.tenant.live),
        scopes: tree.nodes,
        since,
        report,
      };
    });
  });
}

function checkComparable(earlier: SavedReport, top: string, tenantId: string | undefined, places: Places): void {
  if (!sameText(earlier.tenantId, tenantId)) {
    const message = `The earlier report is of tenant ${earlier.tenantId}, and this is tenant ${tenantId}.`;
    throw new EdictError('wrong-tenant', message, { remedy: 'Name a report of this environment.' });
  }
  if (earlier.tree.contains(earlier.top, top)) return;
  const message = `The earlier report is of ${places.name(earlier.top)}, which did not hold ${places.name(top)}.`;
  throw new EdictError('invalid-option', message, { remedy: `Name another, or add --scope ${earlier.top}.` });
}

/** Unlike `findScope`, it takes a group's display name, applies no `groupNames`, and demands that the scope exists. */
async function scopeNamed(text: string, reporting: ComplianceSession): Promise<string> {
  const { tenant, root, isExcluded } = reporting;
  const { tree } = tenant.live;
  const places = new Places(tree.nodes);
  const nodes = tree.nodes.filter(({ id }) => tree.contains(root, id));
  const named = (name: string): string[] => {
    const byId = nodes.filter(({ id }) => [id, nameOf(id), places.name(id)].some((each) => sameText(each, name)));
    return (byId.length > 0 ? byId : nodes.filter(({ displayName }) => sameText(displayName, name))).map(
      ({ id }) => id,
    );
  };
  const wanted = tidyId(text);
  const [, subscription = '', group] = /^([^/].*)\/([^/]+)$/.exec(wanted) ?? [];
  const inner = [wanted, ...named(subscription).map((id) => `${id}/resourceGroups/${group}`)].filter(
    (id) => scopeLevel(id)?.startsWith('resource') && tree.contains(root, id),
  );
  const matches = named(wanted).length > 0 ? named(wanted) : inner;
  const [scope, other] = matches;
  if (other !== undefined) {
    const message = `"${text}" names ${matches.length} scopes: ${matches.join(', ')}.`;
    throw new EdictError('ambiguous-scope', message, { remedy: 'Give the full ID of the one you mean.' });
  }
  if (scope !== undefined && isExcluded(scope)) {
    throw new EdictError('excluded-scope', `${scope} is under excludeScopes, so it is not read.`);
  }
  if (scope !== undefined && tree.node(scope)) return scope;
  const read = { what: 'resource', id: scope ?? '' } as const;
  if (scope !== undefined && (await readOrReport(reporting, [read])).outcomes.get(readKey(read))?.status !== 'absent')
    return scope;
  const remedy = didYouMean(
    text,
    nodes.map(({ id }) => places.name(id)),
    FORMS,
  );
  throw new EdictError('unknown-scope', `There is no scope "${text}" at or below ${places.name(root)}.`, { remedy });
}

/** Refuses a path that the project is read from. */
export function saveReport(path: string, pieces: Iterable<string>, options: CommonOptions): Promise<Result> {
  return guarded({}, async () => {
    const { project } = await readProject({ ...options, directory: options.directory ?? '.' });
    refuseInput(path, project?.inputs ?? []);
    writeOutput(path, pieces);
    return undefined;
  });
}
