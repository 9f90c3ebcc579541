import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { validate } from '../../src/index.js';
import { ACCEPTED_DEFINITIONS, DOUBTFUL_DEFINITIONS, REFUSED_DEFINITIONS } from './definition-rows.js';
import { errorsIn, firstRefusal, workspaceOf } from './judges.js';
import {
  ACCEPTED_REFERENCES,
  DOUBTFUL_REFERENCES,
  REFUSED_ASSIGNMENTS,
  REFUSED_EXEMPTIONS,
  REFUSED_SETS,
} from './reference-rows.js';

/** These need the hierarchy or the tenant's objects, so only a plan can find them. */
const NEED_THE_TENANT =
  /^(policy-out-of-scope|not-scope-outside|exemption-out-of-scope|unknown-policy|unknown-assignment)$/;

function expectOnly(found, code, text, kind, { directory }) {
  expect(
    found.map((diagnostic) => diagnostic.code),
    JSON.stringify(found),
  ).toEqual([expect.stringMatching(code)]);
  const [{ file, line, remedy }] = found;
  expect(file).toMatch(`${kind}s/`);
  expect(readFileSync(join(directory, file), 'utf8').split('\n')[line - 1]).toContain(text);
  expect(remedy).toBeTruthy();
}

describe.each([
  ['a definition', REFUSED_DEFINITIONS],
  ['a set', REFUSED_SETS],
  ['an assignment', REFUSED_ASSIGNMENTS],
  ['an exemption', REFUSED_EXEMPTIONS],
])('%s is refused before any write, as the emulator would refuse it', (_, rows) => {
  test.each(rows)('%s', async (_name, code, text, ...bodies) => {
    const last = bodies.at(-1);
    const refusal = await firstRefusal(bodies);
    expect([refusal?.body.id, refusal?.status]).toEqual([last.id, 400]);
    const workspace = await workspaceOf(bodies);
    const result = NEED_THE_TENANT.test(code) ? await workspace.apply() : await validate(workspace.options);
    expectOnly(errorsIn(result), code, text, last.kind, workspace);
    expect([result.ok, workspace.writes]).toEqual([false, []]);
  });
});

describe('a doubtful file is deployed with a warning', () => {
  test.each([...DOUBTFUL_DEFINITIONS, ...DOUBTFUL_REFERENCES])('%s', async (_, code, text, ...bodies) => {
    const workspace = await workspaceOf(bodies);
    expectOnly((await validate(workspace.options)).diagnostics, code, text, bodies.at(-1).kind, workspace);
    await workspace.deploy();
  });
});

describe('a sound file is deployed without a word', () => {
  test.each([...ACCEPTED_DEFINITIONS, ...ACCEPTED_REFERENCES])('%s', async (_, ...bodies) => {
    expect(await firstRefusal(bodies)).toBeUndefined();
    const workspace = await workspaceOf(bodies);
    expect((await validate(workspace.options)).diagnostics).toEqual([]);
    await workspace.deploy();
  });
});
