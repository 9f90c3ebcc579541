// The tenant holds what the files say, and nothing else of ours.
import { membersOf, policyFinder } from './coverage.js';
import {
  breach,
  byId,
  canonical,
  hasExpired,
  isAttachment,
  isOurs,
  kindOf,
  lower,
  policyObjectsOf,
  scopeOf,
  targetOf,
  twinOf,
} from './objects.js';
import { withOthers } from './prediction.js';

/** What Azure fills in for a policy that has one major version. */
const DEFAULT_PIN = '1.*.*';

/**
 * Members go by their definitions, since a set whose file gives no reference IDs keeps whichever it has. Two listings of
 * one definition go by their reference IDs.
 */
function memberNamer(assignment, findPolicy) {
  const members = assignment ? membersOf(assignment, findPolicy) : [];
  return (name) => {
    if (!name) return name;
    const id = lower(members.find((one) => one.referenceId === lower(name))?.definition.id);
    if (!id) return `dangling ${name}`;
    return members.filter(({ definition }) => lower(definition.id) === id).length > 1 ? `${id} as ${lower(name)}` : id;
  };
}

/** Azure asks only whether a value is in a selector's list, so its order means nothing. */
const unordered = (entries) =>
  entries?.map((entry) => ({
    ...entry,
    selectors: entry.selectors?.map((one) => ({ ...one, in: one.in?.toSorted(), notIn: one.notIn?.toSorted() })),
  }));

function assignmentFields(assignment, findPolicy, isIgnored) {
  const { identity, location, properties } = assignment;
  const member = memberNamer(assignment, findPolicy);
  const selector = (one) => (one.kind === 'policyDefinitionReferenceId' ? { ...one, in: one.in.map(member) } : one);
  const hasIdentity = identity && identity.type !== 'None';
  return {
    policy: lower(properties.policyDefinitionId),
    definitionVersion: properties.definitionVersion ?? DEFAULT_PIN,
    enforcementMode: properties.enforcementMode,
    notScopes: (properties.notScopes ?? [])
      .map(lower)
      .filter((scope) => !isIgnored(scope))
      .sort(),
    overrides: unordered(
      properties.overrides?.map((override) => ({ ...override, selectors: override.selectors?.map(selector) })),
    ),
    messages: properties.nonComplianceMessages?.map((one) => [one.message, member(one.policyDefinitionReferenceId)]),
    identity: hasIdentity
      ? [identity.type, ...Object.keys(identity.userAssignedIdentities ?? {}).map(lower), location]
      : [],
  };
}

function fieldsOf(body, state, withReferenceIds, { tenant, isIgnored }) {
  const { displayName, description, parameters, mode, policyRule, policyDefinitions, resourceSelectors } =
    body.properties;
  const findPolicy = policyFinder(state, tenant);
  const common = {
    displayName,
    description,
    parameters,
    mode,
    policyRule,
    resourceSelectors: unordered(resourceSelectors),
  };
  if (kindOf(body.id) === 'assignments') return { ...common, ...assignmentFields(body, findPolicy, isIgnored) };
  if (isAttachment(body.id)) {
    const { policyDefinitionReferenceIds, exemptionCategory, expiresOn } = body.properties;
    const member = memberNamer(byId(state.assignments).get(targetOf(body)), findPolicy);
    const members = policyDefinitionReferenceIds?.map(member).sort();
    return { ...common, assignment: targetOf(body), members, exemptionCategory, expiresOn, attached: body.attached };
  }
  const members = policyDefinitions?.map(
    (member) =>
      `${withReferenceIds ? member.policyDefinitionReferenceId : ''}=${lower(member.policyDefinitionId)}@${member.definitionVersion ?? DEFAULT_PIN} ${canonical(member.parameters)}`,
  );
  return { ...common, members: members?.sort() };
}

/** What an assignment that is out of reach still refers to, and so cannot be deleted. */
function heldPolicies(final, { tenant, isIgnored }) {
  const findPolicy = policyFinder(final, tenant);
  const ids = final.assignments
    .filter(({ id }) => isIgnored(id))
    .flatMap((one) => [
      one.properties.policyDefinitionId,
      ...membersOf(one, findPolicy).map(({ definition }) => definition.id),
    ]);
  return new Set(ids.map(lower));
}

/** Edict chooses the names of the exemptions that a `policy` entry yields, so each takes the ID of its live counterpart. */
function withLiveNames(wanted, live, now) {
  const copiesOf = ({ id, properties }) =>
    live.filter(
      (body) =>
        kindOf(body.id) === 'exemptions' &&
        !twinOf(body) &&
        scopeOf(body.id) === scopeOf(id) &&
        body.properties.displayName === properties.displayName,
    );
  const named = wanted.exemptions.map((one) => {
    const copy = one.takesAnyName && copiesOf(one).find((body) => targetOf(body) === targetOf(one));
    return copy ? { ...one, id: copy.id } : one;
  });
  const expired = (wanted.policyExemptions ?? [])
    .filter((entry) => hasExpired(entry, now))
    .flatMap((entry) => copiesOf(entry).map(({ id }) => ({ ...entry, id })));
  return { ...wanted, exemptions: [...named, ...expired] };
}

export function* matchBreaches({ final, wanted }, context) {
  const { owner, now, isIgnored } = context;
  const ours = policyObjectsOf(final).filter((body) => isOurs(body, owner) && !isIgnored(body.id));
  for (const twin of ours.filter(twinOf))
    yield breach('leftover: twin', `${twin.id} still stands in for ${twinOf(twin)}.`);
  if (!wanted) return;
  const live = byId(ours.filter((body) => !twinOf(body)));
  const declared = byId(policyObjectsOf(withLiveNames(wanted, ours, now)).filter(({ id }) => !isIgnored(id)));
  const held = heldPolicies(final, context);
  for (const [id, body] of live) {
    const isWanted = declared.has(id) && (!hasExpired(declared.get(id), now) || hasExpired(body, now));
    if (!isWanted && !held.has(id)) yield breach(`leftover: ${kindOf(id)}`, `${body.id} is not in the files.`);
  }
  for (const [id, body] of [...declared].filter(([, one]) => !hasExpired(one, now))) {
    if (!live.has(id)) {
      yield breach(`match: missing from ${kindOf(id)}`, `${body.id} is in the files, but not ours in the tenant.`);
      continue;
    }
    const expected = fieldsOf(body, withOthers(wanted, final, owner), body.choosesReferenceIds, context);
    const actual = fieldsOf(live.get(id), final, body.choosesReferenceIds, context);
    for (const field of Object.keys(expected).filter((key) => canonical(expected[key]) !== canonical(actual[key]))) {
      const difference = `${canonical(actual[field])}, but the files say ${canonical(expected[field])}`;
      yield breach(`match: ${field} of ${kindOf(id)}`, `The ${field} of ${body.id} is ${difference}.`);
    }
  }
}
