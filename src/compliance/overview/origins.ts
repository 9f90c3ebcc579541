// Adds to a report what a reader needs to find an object again: its policy's title, and the file that declares it.

import { groupBy } from '../../model/collections.js';
import type { Declaration, DeclaredProject } from '../../model/declared.js';
import { sameId } from '../../model/ids.js';
import { possibleEntriesOf } from '../../model/kinds/attachment.js';
import { type Live, policyLookupOf } from '../../model/live.js';
import { ResolveContext } from '../../resolve/context.js';
import { ScopeNames } from '../../resolve/scope-names.js';
import type { Report, ReportedExemption } from './report.js';

export function withOrigins(report: Report, project: DeclaredProject, live: Live): Report {
  const names = new ScopeNames(new ResolveContext(project, live, 0));
  const findPolicy = policyLookupOf(live);
  const fileAmong = (declared: readonly Declaration[]) => {
    const byName = groupBy(declared, ({ name }) => name.toLowerCase());
    return ({ name, scope, ours }: Pick<ReportedExemption, 'name' | 'scope' | 'ours'>): string | undefined => {
      const entries = [name.toLowerCase(), ...possibleEntriesOf(name)];
      const isHere = (each: Declaration): boolean =>
        sameId((each.scope ? names.find(each.scope) : project.environment.root) ?? '', scope);
      return ours ? entries.flatMap((each) => byName.get(each) ?? []).find(isHere)?.origin.file : undefined;
    };
  };
  const [assignmentFile, exemptionFile] = [fileAmong(project.assignments), fileAmong(project.exemptions)];
  return {
    ...report,
    assignments: report.assignments.map((each) => ({
      ...each,
      policyDisplayName: findPolicy(each.policyId)?.policy.properties.displayName,
      file: assignmentFile(each),
    })),
    exemptions: report.exemptions.map((each) => ({ ...each, file: exemptionFile(each) })),
  };
}
