export { fetchAliases, readAliases } from './aliases.js';
export { type BlobAnswer, StorageBlob } from './blob.js';
export { BuiltInReader } from './built-ins.js';
export { defaultCacheDirectory } from './cache-folder.js';
export type { AzureResponse, CallOptions } from './channel.js';
export { type Azure, type AzureRequest, type ConnectOptions, connect } from './client.js';
export { listCompliance, type ResourceStates, searchCompliance } from './compliance.js';
export { AzureError, isGone, isScopeGone, REGISTER_INSIGHTS, textAt, unlessRefused } from './errors.js';
export { isQueryRefused, literal, queryGraph } from './graph.js';
export { type Transport, within } from './http.js';
export { listBearingOn, listInEffect, searchPolicies } from './in-effect.js';
export { isGraphCurrent, listResources, searchResources } from './inventory.js';
export {
  type Caller,
  canNameResources,
  getTask,
  isRegistered,
  listTaskDeployments,
  listTasks,
  type PolicyState,
  putTask,
  type RemediationTask,
  scanCompliance,
  statesAt,
  taskId,
} from './policy-insights.js';
export { attachmentsOn, referrers, VALUES_PER_LIST, VALUES_PER_SEARCH } from './queries.js';
export { openTenant, type TenantReader } from './reading/reader.js';
export {
  getGrant,
  getRole,
  type HeldGrant,
  listBuiltInRoles,
  listGrantsInEffect,
  listRoleNames,
  searchGrantsForAssignments,
} from './roles.js';
