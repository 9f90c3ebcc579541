export { createEmulator, type Emulator, type Snapshot } from './emulator.js';
export { EmulatorError } from './errors.js';
export type { AnswerEvent, EmulatorOptions, Interception, SeenRequest, WriteEvent } from './options.js';
export { type ServedEmulator, serveEmulator } from './server.js';
export { readTenantFile, type Tenant } from './tenant-file.js';
