export { acquireBlobLock } from './blob-lock.js';
export { acquireFileLock } from './file-lock.js';
export type { Lock } from './lock.js';
