import { getPath, isJsonObject, sameText } from '../../model/json.js';
import { shownAt } from '../api-versions.js';
import { type Body, type Member, type Policy, type SentBody, TYPES, typeOf } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { customerTenantOf } from '../hierarchy.js';
import { KINDS, type ObjectRules } from '../kinds.js';
import { checkRequestSize } from '../rules/limits.js';
import { checkChangeable } from '../rules/scopes.js';
import { readShape } from '../shapes.js';
import { indexKey } from '../state/store.js';
import { roleIdAt, storedId } from '../stored.js';
import { checkPlace, writeObject } from '../writes.js';
import { type Answer, type Call, ok, queryOption, type Routes } from './call.js';

function withVersions(call: Call, reference: Member): Member {
  const expand = queryOption(call, '$expand') ?? '';
  const version = (pin?: string) => call.backend.current.pinned(reference.policyDefinitionId ?? '', pin)?.version;
  return {
    ...reference,
    ...(/latest/i.test(expand) && { latestDefinitionVersion: version() }),
    ...(/effective/i.test(expand) && { effectiveDefinitionVersion: version(reference.definitionVersion) }),
  };
}

/** A stored body as this request gets to see it. */
export function shown(call: Call, body: Body): Body {
  return shownAt(queryOption(call, 'api-version') ?? '', typeOf(body), expanded(call, body));
}

function expanded(call: Call, body: Body): Body {
  const type = typeOf(body);
  if (type === TYPES.role) return { ...body, id: roleIdAt(call.address.scope, body.id) };
  if (queryOption(call, '$expand') === undefined) return body;
  if (type === TYPES.assignment) return { ...body, properties: withVersions(call, body.properties) };
  const policyDefinitions = (body as Policy).properties.policyDefinitions?.map((member) => withVersions(call, member));
  return { ...body, properties: { ...body.properties, policyDefinitions } };
}

/** Assumed from EPAC's requests: a grant made through Lighthouse is there only for one who names its tenant. */
export function isVisible(call: Call, { id, properties }: Body): boolean {
  if (!properties.delegatedManagedIdentityResourceId) return true;
  return sameText(queryOption(call, 'tenantId'), customerTenantOf(call.backend.current, id));
}

export function found(call: Call, kind: ObjectRules, id = storedId(call.address)): Body {
  const { backend, address, stale } = call;
  checkPlace(call, kind, true);
  const body = (stale ? backend.lagged : backend.current).get(id);
  if (body && isVisible(call, body)) return body;
  const extras = backend.current.get(id) ? { transient: 'lag' as const } : {};
  throw new Refusal(404, kind.notFoundCode, `The ${kind.noun} '${address.name}' could not be found.`, extras);
}

function put(call: Call, kind: ObjectRules): Answer {
  checkRequestSize(call.bytes);
  const { body, isNew } = writeObject(call.backend, call.address, kind, call.body);
  return { status: isNew ? 201 : kind.updateStatus, body: shown(call, body) };
}

function patch(call: Call, kind: ObjectRules, patchable: readonly string[]): Answer {
  const old = found({ ...call, stale: false }, kind);
  if (!isJsonObject(call.body)) refuse('InvalidRequestContent', 'The request content must be an object.');
  const changes = readShape<SentBody>({ ...call.body, properties: getPath(call.body, 'properties') ?? {} }, kind.shape);
  const fixed = Object.keys(changes.properties).find((key) => !patchable.includes(key));
  if (fixed) refuse('InvalidRequestContent', `The property '${fixed}' of a ${kind.noun} cannot be patched.`);
  const body = { ...old, ...changes, properties: { ...old.properties, ...changes.properties } };
  return { ...put({ ...call, body }, kind), status: 200 };
}

/** An assignment's exemptions and role assignments stay behind (Azure/enterprise-azure-policy-as-code#364). */
function remove(call: Call, kind: ObjectRules): Answer {
  const { backend, address } = call;
  checkPlace(call, kind, false);
  checkChangeable(backend.current, address.id, 'delete');
  const old = backend.current.get(storedId(address));
  if (old === undefined || !isVisible(call, old)) return { status: 204 };
  kind.checkDelete?.(backend, old);
  const versions = backend.current.list(indexKey.at(`${address.type}/versions`, old.id));
  // Docs: attestation-structure.
  const attestations = backend.current.referrers(old.id).filter((body) => typeOf(body) === TYPES.attestation);
  backend.commit([old, ...versions, ...attestations].map(({ id }) => ({ id })));
  // Exemptions and enrollments answer without a body (the REST spec).
  return kind === KINDS.exemption || kind === KINDS.enrollment ? { status: 200 } : ok(shown(call, old));
}

function routesOf(name: keyof typeof KINDS): Routes {
  const [type, kind] = [TYPES[name], KINDS[name]];
  return {
    [`GET ${type}/*`]: (call) => ok(shown(call, found(call, kind))),
    [`PUT ${type}/*`]: (call) => put(call, kind),
    [`DELETE ${type}/*`]: (call) => remove(call, kind),
  };
}

export const OBJECT_ROUTES: Routes = {
  ...routesOf('definition'),
  ...routesOf('set'),
  ...routesOf('assignment'),
  ...routesOf('exemption'),
  ...routesOf('enrollment'),
  ...routesOf('grant'),
  ...routesOf('role'),
  [`PATCH ${TYPES.assignment}/*`]: (call) =>
    patch(call, KINDS.assignment, ['resourceSelectors', 'overrides', 'selfServeExemptionSettings']),
  [`PATCH ${TYPES.exemption}/*`]: (call) =>
    patch(call, KINDS.exemption, ['resourceSelectors', 'assignmentScopeValidation', 'exemptionManagementMode']),
  [`PATCH ${TYPES.enrollment}/*`]: (call) =>
    patch(call, KINDS.enrollment, ['resourceSelectors', 'assignmentScopeValidation']),
};
