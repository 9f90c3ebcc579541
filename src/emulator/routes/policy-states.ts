import { compareText, groupBy } from '../../model/collections.js';
import { idKey, parseObjectId, scopeLevel, subscriptionOf } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { TYPES } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import { type PolicyState, STATE_COLUMNS, stateKey } from '../policy/compliance.js';
import { checkScopeExists } from '../rules/scopes.js';
import { type Answer, type Call, laterPage, ok, pageOf, queryOption, type Routes, topOption } from './call.js';
import { ODataOption } from './odata.js';

const PAGE_SIZE = 1000;
const MAX_POLL_SECONDS = 60;
const NAMED_BY = {
  assignment: 'policyAssignmentName',
  definition: 'policyDefinitionName',
  set: 'policySetDefinitionName',
};

/** A query may stand at a scope, or at an assignment, definition or set in one. */
function statesOf({ backend, compliance, address }: Call): PolicyState[] {
  const object = parseObjectId(address.scope);
  const scope = object?.scope ?? address.scope;
  if ((scopeLevel(scope) ?? 'tenant') === 'tenant') refuse('InvalidScope', `There are no policy states at '${scope}'.`);
  checkScopeExists(backend.current, scope);
  const column = object && (NAMED_BY as Record<string, keyof PolicyState | undefined>)[object.kind];
  const states = compliance
    .statesAt(scope)
    .filter((state) => !column || idKey(String(state[column])) === idKey(object.name));
  const keyed = states.map((state) => ({ state, key: stateKey(state) }));
  return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ state }) => state);
}

function queried(call: Call, parts: readonly Parameters<ODataOption['read']>[0][]): readonly JsonObject[] {
  let columns = STATE_COLUMNS;
  let rows: readonly JsonObject[] = statesOf(call);
  for (const part of parts) {
    const text = queryOption(call, `$${part}`);
    if (!text) continue;
    const option = new ODataOption(`$${part}`, text, columns);
    rows = option.read(part)(rows);
    columns = option.columns;
  }
  return rows;
}

function contextOf({ url, address }: Call, part: string): string {
  return `${url.origin}${address.scope}/providers/Microsoft.PolicyInsights/policyStates/$metadata#${part}`;
}

/** Here `$top` limits the whole result, not a page. */
function queryResults(call: Call): Answer {
  const rows = queried(call, ['filter', 'apply', 'orderby', 'select']).slice(0, topOption(call));
  const positions = [...rows.keys()];
  const { value, nextLink } = pageOf(call, positions, (position) => String(position).padStart(9, '0'), PAGE_SIZE);
  const served = value.map((position) => rows[position] ?? null);
  // Recorded: an answer with no rows has no link, and the last page of any other has null.
  const next = served.length > 0 && { '@odata.nextLink': nextLink ?? null };
  return ok({ '@odata.context': contextOf(call, 'latest'), '@odata.count': served.length, ...next, value: served });
}

/** The worst state of a resource or policy is the one that counts (docs: compliance-states). */
const RANKS = ['NonCompliant', 'Compliant', 'Error', 'Exempt', 'Unknown'];

function countsBy(states: readonly PolicyState[], keyOf: (state: PolicyState) => string) {
  const worst = [...groupBy(states, keyOf).values()].map((group) =>
    RANKS.find((rank) => group.some(({ complianceState }) => complianceState === rank)),
  );
  const counts = groupBy(worst, (rank) => rank?.toLowerCase());
  const details = [...counts].map(([complianceState, { length: count }]) => ({ complianceState, count }));
  return { nonCompliant: counts.get('noncompliant')?.length ?? 0, details };
}

function resultsOf(states: readonly PolicyState[]): JsonObject {
  const resources = countsBy(states, (state) => state.resourceId);
  const policies = countsBy(states, (state) => `${state.policyAssignmentId} ${state.policyDefinitionReferenceId}`);
  return {
    nonCompliantResources: resources.nonCompliant,
    nonCompliantPolicies: policies.nonCompliant,
    resourceDetails: resources.details,
    policyDetails: policies.details,
  };
}

function summarize(call: Call): Answer {
  const states = queried(call, ['filter']) as readonly PolicyState[];
  const policyAssignments = [...groupBy(states, (state) => state.policyAssignmentId)].map(([id, own]) => ({
    policyAssignmentId: id,
    policySetDefinitionId: own[0]?.policySetDefinitionId,
    results: resultsOf(own),
    policyDefinitions: [...groupBy(own, (state) => state.policyDefinitionReferenceId)].map(
      ([referenceId, ofMember]) => ({
        policyDefinitionId: ofMember[0]?.policyDefinitionId,
        policyDefinitionReferenceId: referenceId,
        effect: ofMember[0]?.policyDefinitionAction,
        results: resultsOf(ofMember),
      }),
    ),
  }));
  const queryResultsUri = call.url.href.replace(/\/summarize\?/i, '/queryResults?');
  const summary = {
    '@odata.id': null,
    '@odata.context': contextOf(call, 'summary/$entity'),
    results: { queryResultsUri, ...resultsOf(states), policyGroupDetails: [] },
    policyAssignments: policyAssignments.slice(0, topOption(call)),
  };
  return ok({ '@odata.context': contextOf(call, 'summary'), '@odata.count': 1, value: [summary] });
}

function stillScanning(call: Call, token: string): Answer {
  const path = `${subscriptionOf(call.address.id)}/providers/Microsoft.PolicyInsights/asyncOperationResults/${token}`;
  const location = `${call.url.origin}${path}?api-version=${queryOption(call, 'api-version')}`;
  const seconds = Math.min(MAX_POLL_SECONDS, Math.ceil((call.compliance.timeLeftOf(token) ?? 0) / 1000));
  return { status: 202, headers: { location, 'retry-after': String(seconds) } };
}

/** The REST spec has no such route at a management group. */
function triggerEvaluation(call: Call): Answer {
  const { scope } = call.address;
  if (!/^(subscription|resourceGroup)$/.test(scopeLevel(scope) ?? '')) {
    throw new Refusal(
      404,
      'InvalidResourceType',
      'An evaluation can be triggered only for a subscription or resource group.',
    );
  }
  checkScopeExists(call.backend.current, scope);
  return stillScanning(call, call.compliance.scan(scope));
}

function scanResult(call: Call): Answer {
  const token = call.address.name ?? '';
  const left = call.compliance.timeLeftOf(token);
  if (left === undefined)
    throw new Refusal(404, 'AsyncOperationNotFound', `The operation '${token}' could not be found.`);
  return left > 0 ? stillScanning(call, token) : ok({ status: 'Succeeded' });
}

export const POLICY_STATE_ROUTES: Routes = {
  [`POST ${TYPES.policyState}/queryresults`]: queryResults,
  [`GET ${TYPES.policyState}/queryresults`]: laterPage(queryResults),
  [`POST ${TYPES.policyState}/summarize`]: summarize,
  [`POST ${TYPES.policyState}/triggerevaluation`]: triggerEvaluation,
  'GET microsoft.policyinsights/asyncoperationresults/*': scanResult,
};
