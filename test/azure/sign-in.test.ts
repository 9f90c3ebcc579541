import { execFile } from 'node:child_process';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { inspect, promisify } from 'node:util';
import { generate } from 'selfsigned';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { connect } from '../../src/azure/index.js';
import { scratchFolder } from '../support/scratch.js';
import { VirtualClock } from '../support/virtual-clock.js';
import { A, guid, refusal, scripted, serve } from './scripted.js';

// Stand-ins that record how they were made, so that no test can reach a real sign-in.
const { made, asked, answers } = vi.hoisted(() => ({ made: [], asked: [], answers: {} }));
vi.mock('@azure/identity', () => {
  const names = 'Environment WorkloadIdentity ClientAssertion AzurePipelines AzureCli AzurePowerShell ManagedIdentity';
  const standIn = (name) =>
    class {
      constructor(...args) {
        made.push({ name, args });
        this.getToken = async () => {
          asked.push(name);
          return answers[name]?.(...args) ?? { token: name, expiresOnTimestamp: Number.POSITIVE_INFINITY };
        };
      }
    };
  return Object.fromEntries(names.split(' ').map((name) => [`${name}Credential`, standIn(name)]));
});

const LIST = { path: `${A}/policyDefinitions`, api: { version: '2025-03-01' } };
const empty = () => Response.json({ value: [] });
const credentialOf = (expiresOnTimestamp = Number.POSITIVE_INFINITY) => ({
  getToken: vi.fn(async () => ({ token: 'SECRET', expiresOnTimestamp })),
});
const inCloud = (answer, options = {}) =>
  scripted(answer, { endpoint: undefined, credential: credentialOf(), ...options });

describe('where a token goes', () => {
  it.each([
    ['AzureCloud', 'https://management.azure.com'],
    ['AzureUSGovernment', 'https://management.usgovcloudapi.net'],
    ['AzureChinaCloud', 'https://management.chinacloudapi.cn'],
  ])('%s has its own endpoint and audience', async (cloud, origin) => {
    const credential = credentialOf();
    const { azure, seen } = await inCloud(() => refusal(404, 'PolicyDefinitionNotFound'), { cloud, credential });
    await Promise.all(['a', 'b'].map((name) => azure.get(`${LIST.path}/${name}`)));
    expect(seen[0].url.origin).toBe(origin);
    expect(seen[0].headers.get('authorization')).toBe('Bearer SECRET');
    expect(credential.getToken.mock.calls).toEqual([[`${origin}/.default`]]);
  });

  it.each(['http://127.0.0.1:8080', 'https://localhost:8443/', 'http://[::1]:1'])(
    '%s gets a placeholder',
    async (endpoint) => {
      const credential = credentialOf();
      const { azure, seen } = await scripted(empty, { endpoint, credential });
      await azure.list(LIST);
      expect(seen[0].headers.get('authorization')).toBe('Bearer edict-placeholder');
      expect(credential.getToken).not.toHaveBeenCalled();
    },
  );

  it.each([
    'http://management.azure.com',
    'https://management.azure.com.invalid',
    'https://management.chinacloudapi.cn',
    'http://127.0.0.1.invalid',
    'http://127.0.0.1:hunter2@elsewhere.invalid',
    'http://127.0.0.1/prefix',
    'localhost:8080',
    '',
  ])('the endpoint "%s" is refused', async (endpoint) => {
    const error = await scripted(empty, { endpoint }).catch((caught) => caught);
    expect(error.code).toBe('endpoint-refused');
    expect(error.message).not.toContain('hunter2');
  });

  const AWAY = ['https://elsewhere.invalid/next', 'http://management.azure.com/next', '//elsewhere.invalid/next'];
  it.each(
    AWAY.flatMap((link) => [
      [`a paging link to ${link}`, () => Response.json({ value: [], nextLink: link })],
      [`a redirect to ${link}`, () => new Response(null, { status: 307, headers: { location: link } })],
    ]),
  )('%s is not followed', async (_, answer) => {
    const { azure, seen } = await inCloud(answer);
    await expect(azure.list(LIST)).rejects.toMatchObject({ code: 'ForeignLink' });
    expect(seen).toHaveLength(1);
  });

  it('a redirect within the endpoint is followed', async () => {
    const moved = new Response(null, { status: 302, headers: { location: 'https://management.azure.com:443/there' } });
    const { azure, seen } = await inCloud((_, n) => (n === 1 ? moved : empty()));
    await azure.list(LIST);
    expect(seen[1].url.href).toBe('https://management.azure.com/there');
  });

  it('no event or error holds it', async () => {
    const events = [];
    const fail = ({ headers }) => Promise.reject(Object.assign(new Error('reset'), { headers: [...headers] }));
    const { azure } = await inCloud(fail, { onEvent: (event) => events.push(event) });
    const error = await azure.list(LIST).catch((caught) => caught);
    expect(error.code).toBe('NoAnswer');
    expect(inspect([error, events], { depth: null })).not.toContain('SECRET');
  });

  it('it is renewed before it expires', async () => {
    const credential = credentialOf(new VirtualClock().now() + 3_600_000);
    const { azure, clock } = await inCloud(empty, { credential });
    for (const minutes of [0, 30, 29]) {
      clock.advance(minutes * 60_000);
      await azure.list(LIST);
    }
    expect(credential.getToken).toHaveBeenCalledTimes(2);
  });

  it('a renewal that fails is tried again while the held token is good, and ends the run after that', async () => {
    const credential = credentialOf(new VirtualClock().now() + 3_600_000);
    const { azure, clock } = await inCloud(empty, { credential });
    await azure.list(LIST);
    credential.getToken.mockRejectedValue(new Error('Busy.'));
    for (const seconds of [3500, 1, 30]) {
      clock.advance(seconds * 1000);
      await azure.list(LIST);
    }
    expect(credential.getToken).toHaveBeenCalledTimes(3);
    clock.advance(65_000);
    await expect(azure.list(LIST)).rejects.toMatchObject({ code: 'sign-in-failed' });
  });

  it('a failed sign-in is reported and not retried', async () => {
    const credential = { getToken: vi.fn(() => Promise.reject(new Error('No account.'))) };
    const { azure, seen } = await inCloud(empty, { credential });
    await expect(azure.list(LIST)).rejects.toMatchObject({
      code: 'sign-in-failed',
      message: expect.stringContaining('No account.'),
    });
    expect([seen.length, credential.getToken.mock.calls.length]).toEqual([0, 1]);
  });
});

describe('the credential', () => {
  const APP = { AZURE_TENANT_ID: guid(1), AZURE_CLIENT_ID: guid(2) };
  const connected = (variables, options = {}) => {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    return inCloud(empty, { credential: undefined, ...options });
  };
  const signIn = async (variables, options) => (await connected(variables, options)).azure.list(LIST);
  const refuse = () => Promise.reject(new Error('Refused.'));
  const tokenOf = (claims, expiresOnTimestamp = 0) => ({
    token: `x.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.y`,
    expiresOnTimestamp,
  });

  beforeEach(() => {
    [made.length, asked.length] = [0, 0];
    for (const name of Object.keys(answers)) delete answers[name];
    for (const name of Object.keys(process.env)) if (/^(AZURE|ACTIONS_ID|SYSTEM_)/.test(name)) vi.stubEnv(name, '');
  });
  afterEach(() => vi.unstubAllEnvs());

  const pipelines = {
    AZURESUBSCRIPTION_SERVICE_CONNECTION_ID: 'c',
    SYSTEM_ACCESSTOKEN: 't',
    SYSTEM_OIDCREQUESTURI: 'u',
  };
  const gitHub = { ACTIONS_ID_TOKEN_REQUEST_URL: 'http://127.0.0.1:9', ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'job' };
  it.each([
    ['Environment', { ...APP, AZURE_CLIENT_SECRET: 's', ...gitHub }],
    ['WorkloadIdentity', { ...APP, AZURE_FEDERATED_TOKEN_FILE: 'token' }],
    ['ClientAssertion', { ...APP, ...gitHub }],
    ['AzurePipelines', { ...APP, ...pipelines }],
    ['ManagedIdentity', APP, { auth: 'managed-identity' }],
  ])('is %s alone where that is set up, even if it fails', async (name, variables, options) => {
    answers[name] = refuse;
    await expect(signIn(variables, options)).rejects.toMatchObject({ code: 'sign-in-failed' });
    expect([made.map((each) => each.name), asked]).toEqual([[name], [name]]);
  });

  it('is the first tool that answers on a workstation, and stays that tool', async () => {
    answers.AzureCli = refuse;
    answers.AzurePowerShell = () => tokenOf({});
    const { azure } = await connected({});
    await azure.list(LIST);
    [answers.AzureCli, answers.AzurePowerShell] = [undefined, refuse];
    await expect(azure.list(LIST)).rejects.toMatchObject({ code: 'sign-in-failed' });
    expect(asked).toEqual(['AzureCli', 'AzurePowerShell', 'AzurePowerShell']);
  });

  it('does not follow a tool that is signed in as someone else in mid-run', async () => {
    answers.AzureCli = () => tokenOf({ oid: guid(asked.length) });
    const { azure, seen } = await connected({});
    await azure.list(LIST);
    await expect(azure.list(LIST)).rejects.toMatchObject({ message: expect.stringContaining('someone else') });
    expect(seen).toHaveLength(1);
  });

  it("is no tool's account in a job that names an application and lacks its token", async () => {
    answers.AzureCli = () => tokenOf({ appid: guid(7) });
    answers.AzurePowerShell = refuse;
    await expect(signIn(APP)).rejects.toMatchObject({ message: expect.stringContaining('AZURE_CLIENT_ID') });
  });

  it.each([
    ['the same', guid(1), true],
    ['another', guid(3), false],
  ])('asks a CLI that refuses to be told the tenant, and is in %s one', async (_, tid, isTaken) => {
    answers.AzureCli = ({ tenantId }) => (tenantId ? refuse() : tokenOf({ tid }));
    answers.AzurePowerShell = refuse;
    expect(await signIn({}, { tenantId: guid(1) }).then(Boolean, () => false)).toBe(isTaken);
  });

  it("exchanges GitHub's ID token at the cloud's own authority, and asks again after a passing fault", async () => {
    const statuses = [503, 200];
    const { url } = await serve((request, response) =>
      response
        .writeHead(statuses.shift())
        .end(JSON.stringify({ value: `${request.headers.authorization} ${decodeURIComponent(request.url)}` })),
    );
    const job = { ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/token?v=2`, ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'job' };
    await signIn({ ...APP, ...job }, { cloud: 'AzureUSGovernment' });
    const [tenant, client, assertion, options] = made.find(({ name }) => name === 'ClientAssertion').args;
    expect([tenant, client, options.authorityHost]).toEqual([guid(1), guid(2), 'https://login.microsoftonline.us']);
    expect(await assertion()).toBe('Bearer job /token?v=2&audience=api://AzureADTokenExchangeUSGov');
  });
});

it('trusts an HTTPS loopback endpoint only through NODE_EXTRA_CA_CERTS', async () => {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }];
  const pems = await generate([{ name: 'commonName', value: 'test' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions,
  });
  const secure = (handler) => createServer({ key: pems.private, cert: pems.cert }, handler);
  const { port } = await serve((_, response) => response.end('{"value":[{"a":1}]}'), secure);
  const options = { cloud: 'AzureCloud', endpoint: `https://127.0.0.1:${port}` };
  const untrusting = await connect({ ...options, clock: new VirtualClock(), random: Math.random });
  await expect(untrusting.list(LIST)).rejects.toMatchObject({ code: 'TlsFailed' });

  const script = `import { connect } from '${new URL('../../src/azure/index.ts', import.meta.url)}';
    const azure = await connect({ ...${JSON.stringify(options)}, clock: { now: Date.now }, random: Math.random });
    console.log(JSON.stringify(await azure.list(${JSON.stringify(LIST)})));`;
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: join(scratchFolder({ 'ca.pem': pems.cert }), 'ca.pem') };
  const run = promisify(execFile)(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], { env });
  expect((await run).stdout.trim()).toBe('[{"a":1}]');
});
