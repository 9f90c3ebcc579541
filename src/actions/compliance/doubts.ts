import type { Desired } from '../../model/desired.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { concerns, isOfKind, type Subject, subjectOf } from '../../model/diagnostics.js';
import { idKey, isBuiltIn } from '../../model/ids.js';
import { type PolicyObject, referencesOf } from '../../model/kinds/index.js';

/**
 * Makes an error of each doubt that concerns the remediation of these assignments: one about the assignment, about a
 * policy that it applies, or about any exemption, which may have been meant for it.
 */
export function holdRemediation(diagnostics: Diagnostics, desired: Desired, assignmentIds: readonly string[]): void {
  const declared = new Map(desired.objects.map(({ object }) => [idKey(object.id), object]));
  const policiesOf = (id: string): PolicyObject[] => {
    const object = declared.get(idKey(id));
    const references = object ? referencesOf(object).filter((each) => !isBuiltIn(each)) : [];
    return references.flatMap((each) => [declared.get(idKey(each)) ?? [], policiesOf(each)].flat());
  };
  const isAbout = (subject: Subject, { kind, id }: PolicyObject): boolean =>
    concerns(subject, { action: 'remediate', kind, id });
  const exemptions = [...declared.values()].filter(({ kind }) => kind === 'exemption');
  const mayHideWaiver = (subject: Subject): boolean =>
    subject.kind === 'exemption' ||
    (isOfKind(subject, 'exemption') && (!!subject.undeclared || exemptions.some((each) => isAbout(subject, each))));
  for (const { kind, subject, ...doubt } of diagnostics.all) {
    if (kind !== 'doubt' || doubt.severity !== 'warning' || subject === undefined) continue;
    const concerned = mayHideWaiver(subject)
      ? assignmentIds
      : assignmentIds.filter((id) => policiesOf(id).some((policy) => isAbout(subject, policy)));
    // The list holds a diagnostic once, so this widens its subject.
    diagnostics.add(concerned.map((id) => ({ ...doubt, subject: subjectOf(id) })));
  }
  diagnostics.holdAgainst(assignmentIds.map((id) => ({ action: 'remediate', kind: 'assignment', id })));
}
