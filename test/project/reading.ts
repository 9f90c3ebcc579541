import { expect } from 'vitest';
import { readProject } from '../../src/project/index.js';
import { scratchFolder } from '../support/scratch.js';

export const SETTINGS = `owner: platform
environments:
  local: { root: contoso, location: westeurope }
  prod: { root: contoso, location: northeurope }
`;

export const RULE = { if: { field: 'type', equals: 'x' }, then: { effect: 'audit' } };

/** Reads a project of these files, with default settings unless they bring their own. */
export function read(files, options = {}) {
  return readProject({ directory: scratchFolder({ 'edict.yaml': SETTINGS, ...files }), ...options });
}

export async function readClean(files, options = {}) {
  const { project, diagnostics } = await read(files, options);
  expect(diagnostics).toEqual([]);
  return project;
}

/** Each diagnostic as `severity code file:line`. */
export async function faultsOf(files, options = {}) {
  const { diagnostics } = await read(files, options);
  return diagnostics.map(({ severity, code, file, line }) => `${severity} ${code} ${file}:${line}`);
}

/** What was declared, without where. */
export function placeless(value) {
  return JSON.parse(JSON.stringify(value, (key, part) => (key === 'origin' || key === 'position' ? undefined : part)));
}
