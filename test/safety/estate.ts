// A sound project, deployed, for tests that then get something wrong.
import { expect } from 'vitest';
import { appIn, codesOf, denying, EFFECT } from '../support/policies.js';
import { createWorkspace, subscription } from '../support/workspace.js';

export const SETTINGS = `owner: tests
environments:
  prod:
    root: contoso
    location: westeurope
`;

const AUDIT_BY_DEFAULT = { effect: { ...EFFECT, defaultValue: 'Audit' } };

export const SOUND = {
  'edict.yaml': SETTINGS,
  'definitions/d1.json': denying('d1', AUDIT_BY_DEFAULT),
  'definitions/d2.json': denying('d2', AUDIT_BY_DEFAULT),
  'sets/s.yaml': 'members:\n  - { policy: d1, referenceId: d1 }\n  - { policy: d2, referenceId: d2 }\n',
  'assignments/baseline.yaml': 'set: s\neffects: effects.csv\n',
  'assignments/effects.csv': 'member,effect\nd1,Deny\nd2,Deny\n',
  'assignments/deny.yaml': `policy: d1\nscopes: [${subscription(2)}]\nparameters:\n  effect: Deny\n`,
  'exemptions/waiver.yaml': `scope: ${appIn(3)}\nassignment: baseline\nmembers: [d1]\nexpiresOn: 2027-06-30\n`,
};

export async function deployed(files = {}, settings = {}) {
  const workspace = await createWorkspace({ files: { ...SOUND, ...files }, ...settings });
  await workspace.deploy(settings.first);
  workspace.rest();
  return workspace;
}

/** Applies, and expects these errors, each with a remedy, and no write. */
export async function expectStop(workspace, codes, options = {}) {
  const result = await workspace.apply(options);
  expect([...new Set(codesOf(result))]).toEqual([codes].flat());
  expect([result.ok, workspace.writes]).toEqual([false, []]);
  const errors = result.diagnostics.filter(({ severity }) => severity === 'error');
  expect(errors.filter(({ remedy }) => !remedy)).toEqual([]);
  return errors[0];
}

export const warningsOf = ({ diagnostics }) =>
  diagnostics.flatMap(({ severity, code }) => (severity === 'warning' ? code : []));
