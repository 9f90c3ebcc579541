import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { init } from '../../src/index.js';
import { projectAt } from '../export/taking-over.js';
import { MAIN } from '../support/command.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const WORKFLOW = '.github/workflows/edict.yml';
const settings = (...names) => ({
  owner: 'tests',
  environments: Object.fromEntries(names.map((name) => [name, { root: 'contoso' }])),
});

function has(program, purpose) {
  const isPresent = spawnSync(program, ['--version']).status === 0;
  if (!isPresent) process.stderr.write(`Skipping ${purpose}: it needs ${program} on the PATH.\n`);
  return isPresent;
}

describe('init --ci', () => {
  it.each([
    ['the only environment', ['live'], undefined, 'live', []],
    ['prod among several', ['dev', 'prod'], undefined, 'prod', []],
    ['the one that is named', ['dev', 'prod'], 'dev', 'dev', []],
    ['one that is still to be added', ['dev', 'test'], undefined, 'prod', ['unknown-environment']],
  ])('adds only a pipeline to a project, for %s', async (_, names, environment, expected, codes) => {
    const { directory, read } = projectAt(scratchFolder({ 'edict.json': settings(...names) }));
    const { files, diagnostics } = await init({ directory, environment, ci: 'github' });
    expect([files, diagnostics.map(({ code }) => code)]).toEqual([[WORKFLOW], codes]);
    expect([read(WORKFLOW).env.ENVIRONMENT, read(WORKFLOW).jobs.apply.environment]).toEqual([expected, expected]);
  });

  it("writes at the top of the repository, for the remote's default branch, and only once", async () => {
    const repository = projectAt(
      scratchFolder({ '.git/refs/remotes/origin/HEAD': 'ref: refs/remotes/origin/trunk\n' }),
    );
    const options = { directory: join(repository.directory, 'azure', 'my policy'), ci: 'github' };
    expect((await init(options)).files).toContain(`../../${WORKFLOW}`);
    expect(repository.read(WORKFLOW)).toMatchObject({
      on: { push: { branches: ['trunk'] } },
      env: { PROJECT: 'azure/my policy' },
    });
    expect(await init({ ...options, environment: 'local' })).toMatchObject({
      ok: false,
      diagnostics: [{ code: 'file-exists' }],
    });
  });

  it.runIf(has('actionlint', 'the lint of the GitHub workflow'))(
    'writes a workflow that actionlint accepts',
    async () => {
      const directory = scratchFolder();
      await init({ directory, ci: 'github' });
      expect(spawnSync('actionlint', [WORKFLOW], { cwd: directory, encoding: 'utf8' })).toMatchObject({
        status: 0,
        stdout: '',
      });
    },
  );
});

/** Each step's script, by its name. */
function scriptsIn(node) {
  if (typeof node !== 'object' || node === null) return [];
  const script = node.run ?? node.bash ?? node.inputs?.inlineScript;
  return script ? [[node.displayName ?? node.name, script]] : Object.values(node).flatMap(scriptsIn);
}

describe.runIf(process.platform !== 'win32' && has('git', "the run of the pipelines' scripts"))(
  "a pipeline's scripts",
  () => {
    it.each([
      ['github', WORKFLOW, 'pending=true'],
      ['azure-pipelines', 'azure-pipelines.yml', 'variable=pending;isOutput=true]true'],
    ])('%s: plan, apply the saved plan from the head only, and find drift', async (ci, file, pending) => {
      const [origin, clone, temp] = [scratchFolder(), scratchFolder(), scratchFolder({ output: '', summary: '' })];
      const git = (cwd, ...args) =>
        execFileSync(
          'git',
          ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', '-c', 'commit.gpgsign=false', ...args],
          { cwd, stdio: 'pipe' },
        );
      git(origin, 'init', '--initial-branch=main');
      await init({ directory: join(origin, 'my policy'), environment: 'local', ci });
      git(origin, 'add', '.');
      git(origin, 'commit', '--message=One');
      git(clone, 'clone', origin, '.');

      const pipeline = projectAt(clone).read(file);
      const scripts = new Map(scriptsIn(pipeline));
      const env = {
        ...{
          PATH: process.env.PATH,
          EDICT_CACHE_DIR: temp,
          ALLOW: ci === 'github' ? '' : pipeline.parameters[0].default,
        },
        ...{ RUNNER_TEMP: temp, GITHUB_OUTPUT: join(temp, 'output'), GITHUB_STEP_SUMMARY: join(temp, 'summary') },
        ...{ AGENT_TEMPDIRECTORY: temp, PIPELINE_WORKSPACE: temp, ...(pipeline.env ?? pipeline.variables) },
      };
      const step = (name) => {
        const script = `COMMAND=("$@"); edict() { "\${COMMAND[@]}" "$@"; }\n${scripts.get(name)}`;
        return spawnSync('bash', ['-ec', script, 'step', process.execPath, ...MAIN], {
          cwd: clone,
          env,
          encoding: 'utf8',
        });
      };
      const [HEAD, DRIFT] = [
        'Stop unless this commit is the head of the branch',
        'Fail if Azure differs from the files',
      ];

      for (const name of ['Validate', 'Test', HEAD]) expect(step(name), name).toMatchObject({ status: 0 });
      const planned = step('Plan');
      expect([planned.status, planned.stdout + readFileSync(env.GITHUB_OUTPUT, 'utf8')]).toEqual([
        0,
        expect.stringContaining(pending),
      ]);
      expect(readFileSync(join(temp, 'plan.md'), 'utf8')).toContain('storage-baseline');
      cpSync(join(temp, 'plan.json'), join(temp, 'plan/plan.json'));
      expect(step('Apply the saved plan')).toMatchObject({ status: 0, stdout: expect.stringContaining('9 created') });

      writeFiles(clone, { 'my policy/exemptions': null });
      expect(step(DRIFT).status).toBe(2);
      git(origin, 'commit', '--allow-empty', '--message=Two');
      expect(step(HEAD).status).toBe(1);
    });
  },
);
