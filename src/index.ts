// The library: one function for each command. None prints; each reports through `onEvent` and its result.
export * from './actions/apply.js';
export * from './actions/convert.js';
export * from './actions/destroy.js';
export * from './actions/doctor.js';
export * from './actions/emulator.js';
export * from './actions/import.js';
export * from './actions/init.js';
export type { CommonOptions } from './actions/command.js';
export * from './actions/plan.js';
export * from './actions/remediate.js';
export * from './actions/report.js';
export * from './actions/search.js';
export * from './actions/test.js';
export * from './actions/validate.js';
export type { Diagnostic } from './model/diagnostics.js';
export type { EdictEvent } from './model/events.js';
export type { Plan } from './plan/plan.js';
