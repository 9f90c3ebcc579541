import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { pipelineText } from '../../src/export/pipeline.js';
import { init } from '../../src/index.js';
import { projectAt } from '../export/taking-over.js';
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
  ])('adds only a pipeline and its package to a project, for %s', async (_, names, environment, expected, codes) => {
    const { directory, read } = projectAt(scratchFolder({ 'edict.json': settings(...names) }));
    const { files, diagnostics } = await init({ directory, environment, ci: 'github' });
    const tarball = read(WORKFLOW).env.EDICT_PACKAGE.replace('./', '');
    const expectedFiles = [WORKFLOW, tarball, '.edict-package/.gitignore', '.edict-package/.gitattributes'];
    expect([files, diagnostics.map(({ code }) => code)]).toEqual([expectedFiles, codes]);
    expect([read(WORKFLOW).jobs.plan.env.ENVIRONMENT, read(WORKFLOW).jobs.apply.environment]).toEqual([
      expected,
      expected,
    ]);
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

  it('writes no sample at the top of a repository whose project lies in a folder', async () => {
    const { directory, files } = projectAt(scratchFolder({ 'Definitions/global-settings.jsonc': {} }));
    const { diagnostics } = await init({ directory, ci: 'github' });
    expect([diagnostics, files().length]).toMatchObject([[{ remedy: expect.stringContaining('Definitions') }], 1]);
  });

  it('deploys several environments in turn, each behind its own approval', async () => {
    const { directory, read } = projectAt(scratchFolder({ 'edict.json': settings('dev', 'prod') }));
    for (const ci of ['github', 'azure-pipelines'])
      expect((await init({ directory, ci, environment: 'dev,prod' })).diagnostics).toEqual([]);
    expect(read(WORKFLOW).jobs).toMatchObject({
      apply_dev: { needs: 'plan_dev', environment: 'dev' },
      plan_prod: { needs: ['check_prod', 'plan_dev', 'apply_dev'], env: { ENVIRONMENT: 'prod' } },
      apply_prod: { needs: 'plan_prod', environment: 'prod' },
    });
    const stages = read('azure-pipelines.yml').stages.map(({ stage, dependsOn, variables, jobs }) => [
      stage,
      dependsOn,
      variables.ENVIRONMENT,
      jobs[0].environment,
    ]);
    expect(stages.slice(3)).toEqual([
      ['plan_prod', ['plan_dev', 'apply_dev'], 'prod', undefined],
      ['apply_prod', 'plan_prod', 'prod', 'prod'],
      ['drift_prod', [], 'prod', undefined],
    ]);
  });

  it.each([
    ['dev was applied', 'push', undefined, ['success', 'true', 'success'], true],
    ['dev had no changes', 'push', undefined, ['success', '', 'skipped'], true],
    ["dev's plan failed", 'push', undefined, ['failure', '', 'skipped'], false],
    ["dev's apply failed", 'push', undefined, ['success', 'true', 'failure'], false],
    ["dev's apply was not approved", 'workflow_dispatch', '(all)', ['success', 'true', 'skipped'], false],
    ['it is a pull request', 'pull_request', undefined, ['failure', '', 'skipped'], true],
    ['a run by hand names prod', 'workflow_dispatch', 'prod', ['skipped', '', 'skipped'], true],
    ['a run by hand names dev', 'workflow_dispatch', 'dev', ['success', 'true', 'success'], false],
  ])(
    "GitHub's condition for planning prod, if %s",
    async (_, event_name, environment, [planned, pending, applied], isPlanned) => {
      const text = await pipelineText('github', ['dev', 'prod'], { PACKAGE: '', PROJECT: '', BRANCH: '' });
      const full_name = event_name === 'pull_request' ? 'ours' : undefined;
      const context = {
        cancelled: () => false,
        inputs: { environment },
        github: { event_name, repository: 'ours', event: { pull_request: { head: { repo: { full_name } } } } },
        needs: {
          check_prod: { result: 'success' },
          plan_dev: { result: planned, outputs: { pending } },
          apply_dev: { result: applied },
        },
      };
      expect(runInNewContext(parse(text).jobs.plan_prod.if, context)).toBe(isPlanned);
    },
  );

  it('lets a second pipeline share the package', async () => {
    const directory = scratchFolder();
    await init({ directory, ci: 'github' });
    expect(await init({ directory, ci: 'azure-pipelines' })).toMatchObject({
      ok: true,
      files: ['azure-pipelines.yml'],
    });
  });

  it.runIf(has('actionlint', 'the lint of the GitHub workflow')).each(['prod', 'dev,eu.prod,eu-prod'])(
    'writes a workflow for %s that actionlint accepts',
    async (environment) => {
      const directory = scratchFolder();
      await init({ directory, environment, ci: 'github' });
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

const git = (cwd, ...args) =>
  execFileSync(
    'git',
    ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', '-c', 'commit.gpgsign=false', ...args],
    { cwd, stdio: 'pipe' },
  );

/** A job on a new machine. Its PATH has no Edict until a step adds one, and `bicep` only notes its arguments. */
function jobIn(origin, file) {
  const [clone, temp] = [
    scratchFolder(),
    scratchFolder({ output: '', path: '', 'bin/bicep': '#!/bin/sh\necho "bicep $*"\n' }),
  ];
  chmodSync(join(temp, 'bin/bicep'), 0o755);
  git(clone, 'clone', origin, '.');
  const pipeline = projectAt(clone).read(file);
  const scripts = new Map(scriptsIn(pipeline));
  const paths = [
    join(temp, 'bin'),
    ...process.env.PATH.split(delimiter).filter((path) => !path.includes('node_modules')),
  ];
  const [GITHUB_OUTPUT, GITHUB_PATH, GITHUB_STEP_SUMMARY] = ['output', 'path', 'summary'].map((name) =>
    join(temp, name),
  );
  const env = {
    ...{
      ...process.env,
      npm_config_prefer_offline: 'true',
      EDICT_CACHE_DIR: temp,
      ...(pipeline.env ?? pipeline.variables),
      ...(pipeline.jobs?.check.env ?? pipeline.stages[0].variables),
    },
    ...{
      RUNNER_TEMP: temp,
      GITHUB_OUTPUT,
      GITHUB_PATH,
      GITHUB_STEP_SUMMARY,
      ...Object.fromEntries(
        ['allow', 'skip', 'target'].map((input) => [
          input.toUpperCase(),
          pipeline.parameters?.find(({ name }) => name === input).default ?? '',
        ]),
      ),
    },
    ...{ AGENT_TEMPDIRECTORY: temp, PIPELINE_WORKSPACE: temp, SYSTEM_STAGEATTEMPT: '2', SYSTEM_JOBATTEMPT: '1' },
  };
  const step = (name, more) => {
    const options = { cwd: clone, env: { ...env, ...more, PATH: paths.join(delimiter) }, encoding: 'utf8' };
    const { status, stdout, stderr } = spawnSync('bash', ['-ec', scripts.get(name)], options);
    paths.unshift(/prependpath\](.*)/.exec(stdout)?.[1] ?? readFileSync(GITHUB_PATH, 'utf8').trim());
    return { status, stderr, said: stdout + readFileSync(GITHUB_OUTPUT, 'utf8') };
  };
  return { clone, temp, step };
}

const INSTALL = 'Install Edict';
const HEAD = 'Stop unless this commit is the head of the branch';
const DRIFT = 'Fail if Azure differs from the files';

describe.runIf(process.platform !== 'win32' && has('git', "the run of the pipelines' scripts"))(
  "a pipeline's scripts, in a fresh clone",
  () => {
    it.each([
      ['github', WORKFLOW, 'pending=true'],
      ['azure-pipelines', 'azure-pipelines.yml', 'variable=pending;isOutput=true]true'],
    ])(
      '%s: install, plan, apply the saved plan from the head only, and find drift',
      async (ci, file, pending) => {
        const origin = scratchFolder({
          '.gitignore': '*.tgz\n',
          '.gitattributes': '* text eol=crlf\n*.yml eol=lf\n',
          'infra/with modules.bicep': "module m 'br/public:avm/res/x:1.0.0' = {}\n",
          'infra/plain.bicep': 'param p string\n',
        });
        git(origin, 'init', '--initial-branch=main');
        await init({ directory: join(origin, 'my policy'), environment: 'local', ci });
        git(origin, 'add', '.');
        git(origin, 'commit', '--message=One');

        const planning = jobIn(origin, file);
        expect(planning.step('Validate').status).toBe(127);
        expect(planning.step('Restore Bicep modules').said).toBe('bicep restore infra/with modules.bicep\n');
        for (const name of [INSTALL, 'Validate', 'Test'])
          expect(planning.step(name), name).toMatchObject({ status: 0 });
        for (const limit of [{ TARGET: 'inherit-cost-center' }, { SKIP: 'storage-baseline' }]) {
          expect(planning.step('Plan', limit).status).toBe(0);
          expect(readFileSync(join(planning.temp, 'plan.md'), 'utf8')).toContain('Deferred');
        }
        const planned = planning.step('Plan');
        expect(planned).toMatchObject({ status: 0, said: expect.stringContaining(pending) });
        expect(readFileSync(join(planning.temp, 'plan.md'), 'utf8')).toContain('storage-baseline');

        const { clone, temp, step } = jobIn(origin, file);
        const [, PLAN_ARTIFACT = ''] = /variable=artifact;isOutput=true\](plan-2-1)/.exec(planned.said) ?? [];
        cpSync(join(planning.temp, 'plan.json'), join(temp, PLAN_ARTIFACT, 'plan.json'));
        for (const name of [INSTALL, HEAD]) expect(step(name), name).toMatchObject({ status: 0 });
        const applying = () => step('Apply the saved plan', { PLAN_ARTIFACT });
        expect(applying()).toMatchObject({ status: 0, said: expect.stringContaining('9 created') });
        expect([applying().status, step(DRIFT).status]).toEqual([0, 0]);
        writeFiles(clone, { 'my policy/exemptions': null });
        expect(step(DRIFT).status).toBe(2);
        git(origin, 'commit', '--allow-empty', '--message=Two');
        expect(step(HEAD).status).toBe(1);
      },
      300_000,
    );
  },
);
