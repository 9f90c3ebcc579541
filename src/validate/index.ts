import type { TenantState } from '../effective/state.js';
import type { AliasTable } from '../model/aliases.js';
import type { Code } from '../model/codes.js';
import { memoizePairs } from '../model/collections.js';
import type { Desired, DesiredObject } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, positionOf, subjectOf } from '../model/diagnostics.js';
import { idKey } from '../model/ids.js';
import { type Json, sameJson } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { isDefinition, isPolicy, type Policy, type PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import type { Work } from '../model/work.js';
import { adviceOn } from './advice.js';
import { aliasesIn, aliasFaults, typeFaults } from './aliases.js';
import { apiVersionFaults } from './api-versions.js';
import { assignmentFaults, malformedRoles } from './assignment.js';
import { definitionFaults } from './definition.js';
import { desiredState } from './desired-state.js';
import { envelopeFaults } from './envelope.js';
import { about, asWarning, type ChecksByKind, type Fault, runChecks } from './fault.js';
import { withOlderVersion } from './older-versions.js';
import { placementFaults } from './placement.js';
import { quotaFaults } from './quotas.js';
import { reachFaults } from './reach.js';
import { faultsAgainstReferences } from './references.js';
import { resourceSelectorFaults } from './selectors.js';
import { setFaults } from './set.js';
import { assignedValueFaults, defaultValueFaults, memberValueFaults } from './values.js';

export { aliasFaults } from './aliases.js';
export { desiredState } from './desired-state.js';
export { earlierVersionsToRead } from './older-versions.js';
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

const VALUE_CHECKS: ChecksByKind<[TenantState]> = {
  definition: defaultValueFaults,
  set: (set, { findPolicy }) => memberValueFaults(set, findPolicy),
  assignment: assignedValueFaults,
  exemption: () => [],
  enrollment: () => [],
};

const MALFORMED: readonly Code[] = ['invalid-expression', 'invalid-operand'];

/** Whatever Azure is known to refuse in the desired objects, and what it would accept to no good end. */
export function* validate(
  desired: Desired,
  live: Live,
  aliases: () => AliasTable | undefined = () => undefined,
): Work<Diagnostic[]> {
  yield 'Validating.';
  const state = desiredState(desired, live);
  const overflows = quotaFaults(desired, live, state);
  const roleFaults = malformedRoles(desired);
  // An entry with several scopes yields one object for each, and their equal faults become one diagnostic.
  const diagnostics = new Diagnostics();
  for (const entry of desired.objects) {
    const { object } = entry;
    const withPin = (fault: Fault): Fault => withOlderVersion(fault, object, desired, state);
    const faults = [
      ...envelopeFaults(object, desired.ownership),
      ...runChecks(BODY_CHECKS, object),
      ...placementFaults(object, live),
      ...apiVersionFaults(object, live),
      ...faultsAgainstReferences(object, state).map(withPin),
      ...roleFaults(object),
      ...(overflows.get(entry) ?? []),
      ...adviceOn(object, state),
    ];
    const deeper = [
      // An expression that is malformed or misplaced would only be reported again.
      ...(faults.some(({ code }) => MALFORMED.includes(code)) ? [] : runChecks(VALUE_CHECKS, object, state)),
      ...(isDefinition(object) ? meaningFaults(object, aliases()) : []),
    ];
    // Azure judges a policy only when it is written, so one that stays holds up no other change.
    faults.push(...(isUnchanged(object, live) ? deeper.map(asWarning) : deeper.map(withPin)));
    diagnostics.add(faults.map((fault) => diagnosticOf(entry, fault)));
    yield;
  }
  return diagnostics.all;
}

/** What a rule names and reaches. */
export function meaningFaults(definition: Definition, aliases: AliasTable | undefined): Fault[] {
  const named = [...aliasFaults(definition, aliases), ...typeFaults(definition, aliases)];
  // A slip in a name is cause enough for a rule not to match.
  return named.length > 0 ? named : reachFaults(definition, aliases);
}

/** The definitions whose aliases Azure would judge, as a run would write them. */
export function definitionsWithNewAliases({ objects }: Desired, live: Live): Definition[] {
  return objects
    .map(({ object }) => object)
    .filter(isDefinition)
    .filter((each) => !isUnchanged(each, live) && aliasesIn(each).length > 0);
}

/** Whether Azure holds a policy with the same rule, or members, and the same parameters. */
function isUnchanged(object: PolicyObject, live: Live): boolean {
  const held = live.objects.get(idKey(object.id));
  return isPolicy(object) && isPolicy(held) && areJudgedAlike(object, held);
}

const areJudgedAlike = memoizePairs((object: Policy, held: Policy): boolean => {
  const judged = (policy: Policy): Json => [
    policy.properties.parameters ?? {},
    isDefinition(policy)
      ? policy.properties.policyRule
      : policy.properties.policyDefinitions.map((each) => [idKey(each.policyDefinitionId), each.parameters ?? {}]),
  ];
  return sameJson(judged(held), judged(object));
});

export function diagnosticOf({ object, origin }: DesiredObject, fault: Fault): Diagnostic {
  const { field, against: _against, ...diagnostic } = about(object, fault);
  return { ...diagnostic, ...positionOf(origin, field), subject: subjectOf(object.id) };
}
