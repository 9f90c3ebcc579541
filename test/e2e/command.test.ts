// The command itself, as a process.
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { edict, serve, startEdict } from '../support/command.js';
import { denying, filesOf } from '../support/policies.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { SETTINGS, TENANT } from '../support/workspace.js';

const local = { ...SETTINGS.environments.prod, emulator: 'tenant.json' };
const projectFolder = (files) =>
  scratchFolder({
    'edict.yaml': { owner: 'tests', environments: { local, ...SETTINGS.environments } },
    'tenant.json': TENANT,
    ...filesOf({ definitions: [denying('d')], assignments: [{ name: 'a', policy: 'd' }] }),
    ...files,
  });

it('takes the sample from plan to destroy, with the documented exit codes and streams', async () => {
  const cwd = scratchFolder();
  cpSync(new URL('../../sample', import.meta.url), cwd, {
    recursive: true,
    filter: (path) => !path.endsWith('.edict'),
  });
  const run = (line, input) => edict(line.split(' '), { cwd, input });
  expect(await run('validate --strict')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Valid/),
    stderr: '',
  });
  expect(await run('plan --detailed-exitcode --out saved')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('9 to create'),
  });
  expect(await run('apply')).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
  const applied = await run('apply saved --json');
  expect([applied.code, JSON.parse(applied.stdout).status]).toEqual([0, 'applied']);
  expect(applied.stderr).toContain('created definition');
  expect(await run('plan --detailed-exitcode')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No changes'),
  });
  expect(await run('destroy', 'yes\n')).toMatchObject({ code: 0, stdout: expect.stringContaining('9 deleted') });
});

it('gives every fault of a project at once, with its line and no stack trace, and writes nothing', async () => {
  const cwd = projectFolder({
    'assignments/more.yaml': 'name: b\npolicy: d\nnotScope: []\n',
    'definitions/broken.json': '{ "name": ',
    'definitions/unused.json': { properties: { ...denying('u').properties, parameters: { idle: { type: 'String' } } } },
  });
  const { code, stderr } = await edict(['apply', '--yes'], { cwd });
  expect(code).toBe(1);
  for (const part of ['assignments/more.yaml:3', 'notScopes', 'definitions/broken.json:1', 'idle'])
    expect(stderr).toContain(part);
  expect(stderr).not.toMatch(/\bat .*\.[jt]s:\d/);
  expect(stderr).not.toContain('\u001b');
  expect(readdirSync(cwd)).not.toContain('.edict');
});

it.each([
  ['an unknown hazard', 'apply --allow gaps', 'mass-delete'],
  ['an unknown kind', 'plan --only policies', 'definitions'],
  ['a time without a unit', 'apply --settle 30', '20s'],
  ['an endpoint that is not loopback', 'plan --endpoint https://example.invalid', 'loopback'],
  ['an unknown environment', 'plan --env prud', 'prod'],
  ['a cloud with no root', 'doctor --cloud AzureChinaCloud', '--root'],
  ['a missing tenant file', 'emulator --tenant missing.json', 'missing.json'],
])('refuses %s', async (_what, line, hint) => {
  expect(await edict(line.split(' '), { cwd: projectFolder() })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(hint),
  });
});

it("every command's help has an example", async () => {
  const commands = [...(await edict(['--help'])).stdout.matchAll(/^ {2}(?!edict|help)([a-z]+) /gm)];
  expect(commands.length).toBeGreaterThanOrEqual(13);
  for (const [, name] of commands)
    expect((await edict([name, '--help'])).stdout).toMatch(new RegExp(`Examples?:\\n +edict ${name}`));
});

it("a command's help gives its own options before the common ones", async () => {
  expect((await edict(['plan', '--help'])).stdout).toMatch(/^Options:\n.*--impact.*^Common options:\n.*--env/ms);
});

it('stops on Ctrl-C with exit code 130, and the next run finishes the job', async () => {
  const cwd = projectFolder();
  const data = join(scratchFolder(), 'data');
  const lagging = await serve(['--tenant', 'tenant.json', '--lag', '1h', '--data', data], { cwd });
  const run = startEdict(['apply', '--yes', '--env', 'prod', '--endpoint', lagging], { cwd });
  await run.until('stderr', /created definition/);
  run.child.kill('SIGINT');
  expect((await run.done).code).toBe(130);
  const settled = await serve(['--tenant', 'tenant.json', '--data', data], { cwd });
  const { code, stdout } = await edict(['apply', '--yes', '--json', '--env', 'prod', '--endpoint', settled], { cwd });
  expect([code, JSON.parse(stdout).outcomes.map(({ kind }) => kind)]).toEqual([0, ['assignment']]);
});

it('serves HTTPS when asked for a certificate, and stops on Ctrl-C', async () => {
  const cwd = projectFolder();
  const emulator = startEdict(['emulator', '--tenant', 'tenant.json', '--certificate', 'emulator.pem'], { cwd });
  await emulator.until('stdout', /listening on https:/);
  emulator.child.kill('SIGINT');
  expect(await emulator.done).toMatchObject({ code: 0, stderr: expect.stringContaining('Stopping the emulator') });
  expect(readdirSync(cwd)).toContain('emulator.pem');
});

it('asks for --allow only while it is missing', async () => {
  const assignments = Array.from({ length: 30 }, (_, at) => ({ name: `a-${at}`, policy: 'd' }));
  const cwd = projectFolder({ 'assignments/all.json': assignments });
  await edict(['apply', '--yes'], { cwd });
  writeFiles(cwd, { 'assignments/all.json': assignments[0] });
  const hint = expect.stringContaining('needs --allow mass-delete');
  expect(await edict(['apply', '--yes'], { cwd })).toMatchObject({ code: 1, stdout: hint });
  const { code, stdout } = await edict(['apply', '--yes', '--allow', 'mass-delete'], { cwd });
  expect([code, stdout]).toEqual([0, expect.not.stringContaining('needs --allow')]);
});

it('two applies to the embedded emulator cannot interleave, and a killed one leaves no lock', async () => {
  const cwd = projectFolder();
  await edict(['apply', '--yes'], { cwd });
  writeFiles(cwd, { 'assignments/all.json': { name: 'b', policy: 'd' } });
  const first = startEdict(['apply', '--yes', '--settle', '1h'], { cwd });
  await first.until('stderr', /created assignment/);
  expect(await edict(['apply', '--yes'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('lock-held'),
  });
  first.child.kill('SIGKILL');
  await first.done;
  expect(await edict(['apply', '--yes'], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 deleted'),
  });
});

it('takes common flags before the command too', async () => {
  const { code, stdout } = await edict(['-C', projectFolder(), '--env=local', '--json', 'validate', '--strict']);
  expect([code, JSON.parse(stdout).command]).toEqual([0, 'validate']);
});

it('reads a list variable whose quotes the shell has taken', async () => {
  const cwd = projectFolder({ 'assignments/b.yaml': 'policy: d\nscopes: "${groups}"' });
  const { stdout } = await edict(['validate', '--var', 'groups=[corp,online]'], { cwd });
  expect(stdout).toMatch(/^Valid: .* 3 assignments/);
});
