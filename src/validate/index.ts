import type { Desired, DesiredObject } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, positionOf, subjectOf } from '../model/diagnostics.js';
import type { Live } from '../model/live.js';
import { adviceOn } from './advice.js';
import { apiVersionFaults } from './api-versions.js';
import { assignmentFaults, malformedRoles } from './assignment.js';
import { definitionFaults } from './definition.js';
import { desiredState } from './desired-state.js';
import { envelopeFaults } from './envelope.js';
import { about, type ChecksByKind, type Fault, runChecks } from './fault.js';
import { placementFaults } from './placement.js';
import { quotaFaults } from './quotas.js';
import { faultsAgainstReferences } from './references.js';
import { resourceSelectorFaults } from './selectors.js';
import { setFaults } from './set.js';

export { desiredState } from './desired-state.js';
export { referenceFaults } from './references.js';
export { replacementReasons } from './replacement.js';

/** What each kind must meet by itself. */
const BODY_CHECKS: ChecksByKind = {
  definition: definitionFaults,
  set: setFaults,
  assignment: assignmentFaults,
  exemption: ({ properties }) => resourceSelectorFaults(properties.resourceSelectors),
  enrollment: ({ properties }) => resourceSelectorFaults(properties.resourceSelectors),
};

/** Whatever Azure is known to refuse in the desired objects, and what it would accept to no good end. */
export function validate(desired: Desired, live: Live): Diagnostic[] {
  const state = desiredState(desired, live);
  const overflows = quotaFaults(desired, live, state);
  const roleFaults = malformedRoles(desired);
  // An entry with several scopes yields one object for each, and their equal faults become one diagnostic.
  const diagnostics = new Diagnostics();
  for (const entry of desired.objects) {
    const { object } = entry;
    const faults = [
      ...envelopeFaults(object, desired.ownership),
      ...runChecks(BODY_CHECKS, object),
      ...placementFaults(object, live),
      ...apiVersionFaults(object, live),
      ...faultsAgainstReferences(object, state),
      ...roleFaults(object),
      ...(overflows.get(entry) ?? []),
      ...adviceOn(object, state),
    ];
    diagnostics.add(faults.map((fault) => diagnosticOf(entry, fault)));
  }
  return diagnostics.all;
}

function diagnosticOf({ object, origin }: DesiredObject, fault: Fault): Diagnostic {
  const { field, ...diagnostic } = about(object, fault);
  return { ...diagnostic, ...positionOf(origin, field), subject: subjectOf(object.id) };
}
