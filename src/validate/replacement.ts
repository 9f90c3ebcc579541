import { normalLocation, sameId } from '../model/ids.js';
import { getIgnoringCase, sameJson, sameText, stableJson } from '../model/json.js';
import { type Assignment, hasIdentity } from '../model/kinds/assignment.js';
import type { ParameterDeclaration } from '../model/kinds/definition.js';
import { isAssignment, isAttachment, isPolicy, type Policy, type PolicyObject } from '../model/kinds/index.js';
import { olderVersionsOf } from '../model/versions.js';
import { show } from './fault.js';
import { allowedValuesOf, hasDefault } from './parameters.js';

/** Why Azure would refuse `desired` as an update of `live`, in phrases that a plan prints. None if it would accept. */
export function replacementReasons(live: PolicyObject, desired: PolicyObject): string[] {
  if (isAssignment(live) && isAssignment(desired)) return assignmentReasons(live, desired);
  if (isAttachment(live) && isAttachment(desired)) {
    const isSame = sameId(live.properties.policyAssignmentId, desired.properties.policyAssignmentId);
    return isSame ? [] : ['its assignment changes'];
  }
  return isPolicy(live) && isPolicy(desired) ? parameterReasons(live, desired) : [];
}

/** An update leaves a policy's older versions where they are, so pins to them hold. A replacement deletes them. */
export function withOlderVersions<T extends PolicyObject>(desired: T, live: PolicyObject | undefined): T {
  const versions = isPolicy(live) ? olderVersionsOf(live) : [];
  if (!live || versions.length === 0 || replacementReasons(live, desired).length > 0) return desired;
  return { ...desired, properties: { ...desired.properties, versions } };
}

function assignmentReasons(live: Assignment, desired: Assignment): string[] {
  const region = ({ location }: Assignment) => normalLocation(location ?? '');
  const type = ({ properties }: Assignment) => properties.assignmentType || 'NotSpecified';
  const reasons: string[] = [];
  if (!sameId(live.properties.policyDefinitionId, desired.properties.policyDefinitionId)) {
    reasons.push('its policy changes');
  }
  if (hasIdentity(desired) && live.location && region(live) !== region(desired)) {
    reasons.push(`its location changes from ${show(live.location)} to ${show(desired.location)}`);
  }
  // Leaving the type out is no change, unless the other side has one of Azure's own.
  const isStated = [live, desired].every(({ properties }) => properties.assignmentType);
  if (!sameText(type(live), type(desired)) && (isStated || [live, desired].some((one) => /^system/i.test(type(one))))) {
    reasons.push(`its assignmentType changes from ${show(type(live))} to ${show(type(desired))}`);
  }
  return reasons;
}

function parameterReasons(live: Policy, desired: Policy): string[] {
  const [before, after] = [live.properties.parameters ?? {}, desired.properties.parameters ?? {}];
  const added = new Map(Object.entries(after).filter(([name]) => !getIgnoringCase(before, name)));
  const reasons = Object.entries(before).flatMap(([name, old]) => {
    const kept = getIgnoringCase(after, name);
    if (kept) return declarationChanges(old, kept).map((change) => `parameter ${show(name)} ${change}`);
    const [successor] = [...added].find(([, candidate]) => looksAlike(old, candidate)) ?? [];
    if (successor === undefined) return [`parameter ${show(name)} is dropped`];
    added.delete(successor);
    return [`parameter ${show(name)} is renamed to ${show(successor)}`];
  });
  const required = [...added].filter(([, declaration]) => !hasDefault(declaration));
  return [...reasons, ...required.map(([name]) => `parameter ${show(name)} is added without a default`)];
}

/** Only the wording depends on this: Azure refuses a rename as it does a removal. */
function looksAlike(a: ParameterDeclaration, b: ParameterDeclaration): boolean {
  return (
    sameText(a.type, b.type) && sameJson(a.defaultValue, b.defaultValue) && sameJson(a.allowedValues, b.allowedValues)
  );
}

function declarationChanges(old: ParameterDeclaration, next: ParameterDeclaration): string[] {
  if (!sameText(old.type, next.type)) return [`changes type from ${old.type} to ${next.type}`];
  return [
    ...(hasDefault(old) && !hasDefault(next) ? ['loses its default'] : []),
    ...(isNarrowed(old, next) ? ['allows fewer values'] : []),
  ];
}

function isNarrowed(old: ParameterDeclaration, next: ParameterDeclaration): boolean {
  const [before, after] = [allowedValuesOf(old), allowedValuesOf(next)];
  if (after === undefined) return false;
  const stillAllowed = new Set(after.map(stableJson));
  return before === undefined || before.some((value) => !stillAllowed.has(stableJson(value)));
}
