// The parts of an assignment that name members: overrides, non-compliance messages and remediation.
import { isByMember } from '../effective/selectors.js';
import type { RemediationSettings } from '../model/declared.js';
import { type Origin, positionOf } from '../model/diagnostics.js';
import { nameOf, parseObjectId } from '../model/ids.js';
import type { Assignment, NonComplianceMessage, Override } from '../model/kinds/assignment.js';
import type { Selector } from '../model/kinds/kind.js';
import { isDefined } from './context.js';
import type { Lookups } from './lookups.js';
import type { Members } from './members.js';

/** The assignment with reference IDs wherever it names a member. */
export function withReferenceIds(members: Members, assignment: Assignment, origin: Origin): Assignment | undefined {
  const { overrides, nonComplianceMessages } = assignment.properties;
  const idsOf = (names: readonly string[], field: string): string[] | undefined =>
    members.referenceIds(assignment, names, positionOf(origin, field));
  const resolved = (overrides ?? []).map((override, index) =>
    resolveOverride(override, (names) => idsOf(names, `overrides.${index}.selectors`)),
  );
  const messages = (nonComplianceMessages ?? []).map((message, index): NonComplianceMessage[] | undefined => {
    const name = message.policyDefinitionReferenceId;
    if (!name) return [message];
    return idsOf([name], `nonComplianceMessages.${index}`)?.map((id) => ({
      ...message,
      policyDefinitionReferenceId: id,
    }));
  });
  if (!resolved.every(isDefined) || !messages.every(isDefined)) return undefined;
  const properties = {
    ...assignment.properties,
    ...(overrides && { overrides: resolved }),
    ...(nonComplianceMessages && { nonComplianceMessages: messages.flat() }),
  };
  return { ...assignment, properties };
}

function resolveOverride(
  override: Override,
  idsOf: (names: readonly string[]) => string[] | undefined,
): Override | undefined {
  const selectors = (override.selectors ?? []).map((selector): Selector | undefined => {
    if (!isByMember(selector)) return selector;
    const [included, excluded] = [selector.in, selector.notIn].map((names) => idsOf(names ?? []));
    return (
      included &&
      excluded && { ...selector, ...(selector.in && { in: included }), ...(selector.notIn && { notIn: excluded }) }
    );
  });
  if (!selectors.every(isDefined)) return undefined;
  return override.selectors ? { ...override, selectors } : override;
}

export function resolveRemediation(
  { context, members, scopes: { names } }: Lookups,
  assignment: Assignment,
  settings: RemediationSettings,
  origin: Origin,
): RemediationSettings | undefined {
  const at = positionOf(origin, 'remediation.members');
  const parts = members.partsOf(assignment, settings.members ?? [], at);
  const position = positionOf(origin, 'remediation.scopes');
  const scopes = (settings.scopes ?? []).map((text) => names.find({ text, position }));
  if (!parts || !scopes.every(isDefined)) return undefined;
  const { policyDefinitionId } = assignment.properties;
  if (parts[0] !== undefined && !context.live.offline && parseObjectId(policyDefinitionId)?.kind === 'definition') {
    const message = `"${parts[0]}" is not a member: this assignment is of the one definition "${nameOf(policyDefinitionId)}".`;
    return context.error('unknown-member', at, message, 'Remove "members", or give that name.');
  }
  const { members: named, ...rest } = settings;
  // Naming the assigned definition means all of it, whereas an empty list means no member.
  const isLimited = parts.length > 0 || named?.length === 0;
  return { ...rest, ...(isLimited && { members: parts }), ...(settings.scopes && { scopes }) };
}
