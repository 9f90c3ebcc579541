import type { Desired, DesiredObject } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, positionOf, subjectOf } from '../model/diagnostics.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { adviceOn } from './advice.js';
import { assignmentFaults } from './assignment.js';
import { countFaults } from './counts.js';
import { definitionFaults } from './definition.js';
import { desiredState } from './desired-state.js';
import { envelopeFaults } from './envelope.js';
import { about, type Fault } from './fault.js';
import { placementFaults } from './placement.js';
import { faultsAgainstReferences } from './references.js';
import { malformedRoles } from './roles.js';
import { resourceSelectorFaults } from './selectors.js';
import { setFaults } from './set.js';

/** Whatever Azure is known to refuse in the desired objects, and what it would accept to no good end. */
export function validate(desired: Desired, live: Live): Diagnostic[] {
  const state = desiredState(desired, live);
  const overflows = countFaults(desired, live, state);
  const roleFaults = malformedRoles(desired);
  const diagnostics = desired.objects.flatMap((entry) => {
    const { object } = entry;
    const faults = [
      ...envelopeFaults(object, desired.ownership),
      ...bodyFaults(object),
      ...placementFaults(object, live),
      ...faultsAgainstReferences(object, state),
      ...roleFaults(object),
      ...(overflows.get(entry) ?? []),
      ...adviceOn(object, state),
    ];
    return faults.map((fault) => diagnosticOf(entry, fault));
  });
  // An entry with several scopes yields one object for each, all with the same faults.
  const distinct = new Diagnostics();
  distinct.add(diagnostics);
  return distinct.all;
}

function bodyFaults(object: PolicyObject): Fault[] {
  switch (object.kind) {
    case 'definition':
      return definitionFaults(object);
    case 'set':
      return setFaults(object);
    case 'assignment':
      return assignmentFaults(object);
    case 'exemption':
      return resourceSelectorFaults(object.properties.resourceSelectors);
  }
}

function diagnosticOf({ object, origin }: DesiredObject, fault: Fault): Diagnostic {
  const { field, ...finding } = about(object, fault);
  return { ...finding, ...positionOf(origin, field), subject: subjectOf(object.id) };
}
