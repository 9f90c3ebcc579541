// How the checker reads the emulator's bodies. It imports nothing from the product, so the two cannot share a mistake.

export const POLICY_KINDS = ['definitions', 'sets', 'assignments', 'exemptions', 'enrollments'];
const COLLECTIONS = {
  policydefinitions: 'definitions',
  policysetdefinitions: 'sets',
  policyassignments: 'assignments',
  policyexemptions: 'exemptions',
  policyenrollments: 'enrollments',
  roleassignments: 'roles',
};

export const lower = (text) => text?.toLowerCase();
export const nameOf = (id) => id.split('/').at(-1);
export const kindOf = (id) => COLLECTIONS[lower(id).split('/').at(-2)];
export const scopeOf = (id) => lower(id).slice(0, lower(id).lastIndexOf('/providers/microsoft.authorization/'));
export const stampOf = (body) => body.properties.metadata?.edict;
export const twinOf = (body) => lower(stampOf(body)?.twinOf);
export const policyObjectsOf = (state) => POLICY_KINDS.flatMap((kind) => state[kind]);
export const attachmentsOf = (state) => [...state.exemptions, ...state.enrollments];
export const isAttachment = (id) => ['exemptions', 'enrollments'].includes(kindOf(id));
export const byId = (bodies) => new Map(bodies.map((body) => [lower(body.id), body]));
export const hasExpired = (exemption, now) => Date.parse(exemption.properties.expiresOn) <= now;
export const targetOf = (attachment) => lower(attachment.properties.policyAssignmentId);
export const breach = (kind, message) => ({ kind, message });

export function isOurs(body, { owner, environment, root }) {
  if (kindOf(body.id) === 'roles') {
    return lower(body.properties.description ?? '').startsWith(lower(`edict:v1 ${owner}/${environment} ${root} `));
  }
  const stamp = stampOf(body);
  return stamp?.owner === owner && stamp.environment === environment && lower(stamp.root) === lower(root);
}

export function systemPrincipalOf({ identity }) {
  return identity?.type === 'SystemAssigned' ? identity.principalId : undefined;
}

export function principalOf(assignment) {
  return (
    systemPrincipalOf(assignment) ?? Object.values(assignment.identity?.userAssignedIdentities ?? {})[0]?.principalId
  );
}

/** JSON with sorted keys, and without what is null or empty. */
export function canonical(value) {
  const isEmpty = (item) =>
    item === null || item === undefined || (typeof item === 'object' && Object.keys(item).length === 0);
  const tidy = (item) => {
    if (Array.isArray(item)) return item.map(tidy);
    if (typeof item !== 'object' || item === null) return item;
    const entries = Object.keys(item)
      .sort()
      .map((key) => [key, tidy(item[key])]);
    return Object.fromEntries(entries.filter(([, inner]) => !isEmpty(inner)));
  };
  const tidied = tidy(value);
  return isEmpty(tidied) ? 'nothing' : JSON.stringify(tidied);
}

/** What makes someone's attachment the same one, whatever it is now called and whichever assignment it is now on. */
export function essenceOf({ id, properties }) {
  const { policyAssignmentId: _assignment, policyDefinitionReferenceIds: _members, ...rest } = properties;
  return `${kindOf(id)} ${scopeOf(id)} ${canonical({ ...rest, policyAssignmentInstanceId: undefined })}`;
}

/** Whether a hazard of this kind mentions the text, in any of its fields. */
export function isNamed(hazards, kind, text) {
  const mention = new RegExp(`(?<![\\w-])${text.replace(/[^\w/-]/g, '\\$&')}(?![\\w-])`, 'i');
  return hazards.some((hazard) => hazard.kind === kind && mention.test(JSON.stringify(hazard)));
}

/** A suspension of ours may be deleted once it has expired, or by `destroy`. Until then it is someone's exemption. */
export function isSpentSuspension(body, { owner, now, destroys }) {
  const mark = body?.properties.metadata?.edictSuspension;
  return mark?.owner === owner.owner && (destroys || hasExpired(body, now));
}
