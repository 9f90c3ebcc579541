export { type BlobAnswer, StorageBlob } from './blob.js';
export { cachedBuiltIns } from './built-ins/store.js';
export { defaultCacheDirectory } from './cache-folder.js';
export type { AzureResponse, CallOptions } from './channel.js';
export { type Azure, type AzureRequest, type ConnectOptions, connect } from './client.js';
export { AzureError, isGone } from './errors.js';
export { literal, queryGraph } from './graph.js';
export { type Transport, within } from './http.js';
export { openTenant, type TenantReader } from './reading/reader.js';
