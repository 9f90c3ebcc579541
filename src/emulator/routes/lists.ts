// What each list reaches is from the REST spec. Lists show the lagged state.

import { subscriptionOf } from '../../model/ids.js';
import { type Body, type Exemption, type Grant, type Policy, type Role, TYPES } from '../bodies.js';
import { refuse } from '../errors.js';
import { KINDS, type ObjectRules } from '../kinds.js';
import { checkScopeExists } from '../rules/scopes.js';
import { indexKey, referenceTo } from '../state/store.js';
import { checkPlace } from '../writes.js';
import { type Answer, type Call, filterOf, ok, page, passes, type Routes } from './call.js';
import { isVisible, shown } from './objects.js';

type FilterTerms = ReadonlyMap<string, string>;

/** No list reaches down from a management group. */
function reached<T extends Body>(
  { backend, address: { type, scope } }: Call,
  terms: FilterTerms,
  reachesDown: boolean,
): T[] {
  const at = (key: string): T[] => backend.lagged.list<T>(indexKey.at(type, key));
  if (terms.has('atexactscope()')) return at(scope);
  const above = [...backend.current.chain(scope), ''].flatMap(at);
  if (!reachesDown || !subscriptionOf(scope) || terms.has('atscope()')) return above;
  return [...new Set([...above, ...backend.lagged.list<T>(indexKey.under(type, scope))])];
}

function answer(call: Call, bodies: readonly Body[]): Answer {
  const visible = bodies.filter((body) => isVisible(call, body));
  return page(call, visible, (body) => shown(call, body));
}

/** Assumed: built-ins are listed at every scope. */
function listPolicies(call: Call, kind: ObjectRules): Answer {
  checkPlace(call, kind, true);
  const terms = filterOf(call, ['atExactScope()', 'policyType', 'category']);
  const { type, scope } = call.address;
  const builtIns = scope !== '' && terms.has('atexactscope()') ? [] : call.backend.builtIns.list(type);
  const matches = ({ properties }: Policy): boolean =>
    passes(terms, 'policyType', properties.policyType) && passes(terms, 'category', properties.metadata?.category);
  return answer(call, [...builtIns, ...reached<Policy>(call, terms, false)].filter(matches));
}

/** Assumed: at a management group a filter is required. */
function scopedTerms(call: Call, kind: ObjectRules, more: readonly string[]): FilterTerms {
  checkPlace(call, kind, true);
  const terms = filterOf(call, ['atScope()', 'atExactScope()', ...more]);
  if (terms.size === 0 && !subscriptionOf(call.address.scope)) {
    refuse('FilterNotFound', "A filter such as 'atScope()' is required at management group scope.");
  }
  return terms;
}

function listAssignments(call: Call): Answer {
  const terms = scopedTerms(call, KINDS.assignment, ['policyDefinitionId']);
  const matches = ({ properties }: Body) => passes(terms, 'policyDefinitionId', properties.policyDefinitionId);
  return answer(call, reached(call, terms, true).filter(matches));
}

function listExemptions(call: Call): Answer {
  const terms = scopedTerms(call, KINDS.exemption, ['excludeExpired()', 'policyAssignmentId']);
  const matches = ({ properties }: Exemption): boolean =>
    passes(terms, 'policyAssignmentId', properties.policyAssignmentId) &&
    !(terms.has('excludeexpired()') && Date.parse(properties.expiresOn ?? '') <= call.backend.now());
  return answer(call, reached<Exemption>(call, terms, true).filter(matches));
}

function listEnrollments(call: Call): Answer {
  return answer(call, reached(call, scopedTerms(call, KINDS.enrollment, []), true));
}

/** Attestations are only read here: a tenant file makes them. */
function listAttestations(call: Call): Answer {
  const { type, scope } = call.address;
  if (!subscriptionOf(scope)) refuse('InvalidScope', `There are no attestations at '${scope}'.`);
  checkScopeExists(call.backend.current, scope);
  return page(call, call.backend.lagged.list(indexKey.under(type, scope)));
}

function listGrants(call: Call): Answer {
  checkPlace(call, KINDS.grant, true);
  const terms = filterOf(call, ['atScope()', 'principalId']);
  const principal = terms.get('principalid');
  if (principal === undefined) return answer(call, reached(call, terms, true));
  const { current, lagged } = call.backend;
  const { scope } = call.address;
  const isAboveOrBelow = ({ properties: { scope: held = '' } }: Grant): boolean =>
    current.covers(held, scope) || (!terms.has('atscope()') && current.covers(scope, held));
  return answer(call, lagged.referrers<Grant>(referenceTo.grantsOf(principal)).filter(isAboveOrBelow));
}

function listRoles(call: Call): Answer {
  checkPlace(call, KINDS.role, true);
  const terms = filterOf(call, ['atScopeAndBelow()', 'roleName', 'type']);
  const { current, lagged } = call.backend;
  const { scope } = call.address;
  const reaches = (assignable: string): boolean =>
    assignable === '/' ||
    current.covers(assignable, scope) ||
    (terms.has('atscopeandbelow()') && current.covers(scope, assignable));
  const matches = ({ properties: { roleName, type, assignableScopes = ['/'] } }: Role): boolean =>
    passes(terms, 'roleName', roleName) && passes(terms, 'type', type) && assignableScopes.some(reaches);
  return answer(call, lagged.list<Role>(indexKey.ofType(TYPES.role)).filter(matches));
}

function listPermissions(call: Call): Answer {
  checkPlace(call, KINDS.grant, true);
  return ok({ value: [{ actions: ['*'], notActions: [], dataActions: [], notDataActions: [] }] });
}

export const LIST_ROUTES: Routes = {
  [`GET ${TYPES.definition}`]: (call) => listPolicies(call, KINDS.definition),
  [`GET ${TYPES.set}`]: (call) => listPolicies(call, KINDS.set),
  [`GET ${TYPES.assignment}`]: listAssignments,
  [`GET ${TYPES.exemption}`]: listExemptions,
  [`GET ${TYPES.enrollment}`]: listEnrollments,
  [`GET ${TYPES.attestation}`]: listAttestations,
  [`GET ${TYPES.grant}`]: listGrants,
  [`GET ${TYPES.role}`]: listRoles,
  'GET microsoft.authorization/permissions': listPermissions,
};
