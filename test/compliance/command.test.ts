import { expect, it } from 'vitest';
import { edict, serve } from '../support/command.js';
import { scratchFolder } from '../support/scratch.js';
import { SETTINGS } from '../support/workspace.js';
import { diagnosticFiles, HUB_ROLE, HUB_RULE, tenantWith, vaults } from './tenant.js';

it('remediates, fails without the grant on the hub, and says why, against a served emulator with lag', async () => {
  const cwd = scratchFolder({ 'edict.yaml': SETTINGS, 'tenant.json': tenantWith(vaults(2)), ...diagnosticFiles() });
  const url = await serve(['--tenant', 'tenant.json', '--lag', '300ms'], { cwd });
  const run = (line, options = {}) => edict([...line.split(' '), '--endpoint', url], { cwd, ...options });
  const send = (method, id) =>
    fetch(`${url}${id}?api-version=2022-04-01`, { method, headers: { authorization: 'Bearer portal' } });
  const settings = vaults(2).map(({ id }) => `${id}/providers/Microsoft.Insights/diagnosticSettings/hub`);

  const applied = await run('apply --yes --remediate');
  expect(applied, applied.stderr).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Remediation: 1 task[\s\S]*Remediated 2 resources/),
  });
  expect(await Promise.all(settings.map(async (id) => (await send('GET', id)).status))).toEqual([200, 200]);

  const { value } = await (await send('GET', `${HUB_RULE}/providers/Microsoft.Authorization/roleAssignments`)).json();
  await send('DELETE', value.find(({ properties }) => properties.roleDefinitionId.endsWith(HUB_ROLE)).id);
  await send('DELETE', settings[0]);
  const failed = await run('remediate', { input: 'yes\n' });
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/1 resource to fix[\s\S]*kv0: LinkedAuthorizationFailed/),
  });

  const examined = await run('doctor --root contoso', { cwd: scratchFolder() });
  expect(examined).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`Azure Event Hubs Data Owner (${HUB_ROLE}) at ${HUB_RULE}`),
  });
});

it.each([
  ['--scope', ''],
  ['--location', ' '],
  ['--member', ','],
])('refuses a blank %s, which would remediate everything', async (flag, value) => {
  const refused = await edict(['remediate', '--yes', flag, value], { cwd: scratchFolder() });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('Give at least one value') });
});

it('ends the rule tests with their count, and keeps a name from becoming markup', async () => {
  const [resource, parameters] = [vaults(1)[0], { hub: HUB_RULE }];
  const cases = ['deployIfNotExists', 'compliant'].map((expected) => ({
    name: `<img> ${expected}`,
    resource,
    parameters,
    expect: expected,
  }));
  const cwd = scratchFolder({
    'edict.yaml': SETTINGS,
    ...diagnosticFiles(),
    'tests/a.json': { policy: 'vault-logs', cases },
  });
  const [text, html] = await Promise.all([edict(['test'], { cwd }), edict(['test', '--format', 'html'], { cwd })]);
  expect(text).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/There is no related [\s\S]*\n1 passed, 1 failed\n$/),
  });
  expect([html.stdout.includes('&lt;img&gt;'), html.stdout.includes('<img>')]).toEqual([true, false]);
});
