export { desiredState } from './desired-state.js';
export type { Fault } from './fault.js';
export { referenceFaults } from './references.js';
export { replacementReasons } from './replacement.js';
export { validate } from './validate.js';
