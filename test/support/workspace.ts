import { join } from 'node:path';
import { expect } from 'vitest';
import { createEmulator } from '../../src/emulator/index.js';
import { apply, destroy, plan } from '../../src/index.js';
import { builtInsIn } from './built-ins.js';
import { scratchFolder, writeFiles } from './scratch.js';
import { VirtualClock } from './virtual-clock.js';

export const group = (name) => `/providers/Microsoft.Management/managementGroups/${name}`;
export const subscription = (number) => `/subscriptions/00000000-0000-4000-8000-${String(number).padStart(12, '0')}`;
const guidOf = (number) => subscription(number).split('/').at(-1);

/** contoso holds platform (subscription 1) and landing-zones, which holds corp (2) and online (3). Each has a workspace. */
export const TENANT = {
  tenantId: '11111111-1111-4111-8111-111111111111',
  managementGroups: [
    { id: 'contoso', parent: null },
    { id: 'platform', parent: 'contoso' },
    { id: 'landing-zones', parent: 'contoso' },
    { id: 'corp', parent: 'landing-zones' },
    { id: 'online', parent: 'landing-zones' },
  ],
  subscriptions: [
    { id: guidOf(1), displayName: 'Management', parent: 'platform' },
    { id: guidOf(2), displayName: 'Payments', parent: 'corp' },
    { id: guidOf(3), displayName: 'Shop', parent: 'online' },
  ],
  resources: [1, 2, 3].flatMap((number) =>
    ['', '/providers/Microsoft.OperationalInsights/workspaces/logs'].map((rest) => ({
      id: `${subscription(number)}/resourceGroups/app${rest}`,
      location: 'westeurope',
    })),
  ),
};

export const SETTINGS = { owner: 'tests', environments: { prod: { root: 'contoso', location: 'westeurope' } } };

const ENDPOINT = 'http://127.0.0.1:9';

const errorsIn = ({ diagnostics }) =>
  diagnostics
    .filter(({ severity }) => severity === 'error')
    .map(({ code, file, message }) => `${code} ${file}: ${message}`);

/**
 * A scratch project and an emulator on a virtual clock. `files` may leave out edict.yaml; the other settings are the
 * emulator's. Nothing goes over the network: the endpoint is only a name for the transport.
 */
export async function createWorkspace({ files = {}, tenant = TENANT, ...settings } = {}) {
  const hasSettings = Object.keys(files).some((name) => /^(edict\.|global-settings)/.test(name));
  const directory = scratchFolder(hasSettings ? files : { 'edict.yaml': SETTINGS, ...files });
  const clock = settings.clock ?? new VirtualClock();
  const [writes, answers] = [[], []];
  const emulator = await createEmulator({
    // Nothing may rest on the spelling of an answer.
    quirks: ['recasing'],
    ...settings,
    builtIns: await builtInsIn(settings.builtIns),
    tenant,
    clock,
    intercept: (request) => (workspace.intercept ?? settings.intercept)?.(request),
    onWrite: (event) => {
      writes.push(event);
      (workspace.onWrite ?? settings.onWrite)?.(event);
    },
    onAnswer: (event) => {
      answers.push(event);
      settings.onAnswer?.(event);
    },
  });
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const cacheDirectory = join(scratchFolder(), 'cache');
  const options = { directory, endpoint: ENDPOINT, transport: emulator.fetch, clock, random, cacheDirectory };
  const workspace = {
    directory,
    emulator,
    clock,
    options,
    /** Since the last `forget`. */
    writes,
    answers,
    /** May be set at any time. */
    intercept: undefined,
    onWrite: undefined,
    write: (more) => writeFiles(directory, more),
    plan: (more) => plan({ ...options, ...more }),
    /** As after a review, which answers `weaken`. */
    apply: (more) => apply({ ...options, ...more, allow: ['weaken', ...(more?.allow ?? [])] }),
    applyUnreviewed: (more) => apply({ ...options, ...more }),
    destroy: (more) => destroy({ ...options, ...more }),
    /** Writes that were refused for anything but lag or throttling. */
    refusals: () =>
      answers.filter(({ method, status, transient }) => /PUT|DELETE/.test(method) && status >= 400 && !transient),
    forget() {
      writes.length = 0;
      answers.length = 0;
    },
    /** Lets lists and Resource Graph catch up, and starts the logs anew. */
    rest() {
      clock.advance(3_600_000);
      workspace.forget();
    },
    /** A request by someone else, as from the portal. */
    async send(method, id, body) {
      const apiVersion = /roleAssignments/i.test(id)
        ? '2022-04-01'
        : /PolicyInsights/.test(id)
          ? '2024-10-01'
          : '2026-07-01';
      const headers = { authorization: 'Bearer portal', 'content-type': 'application/json' };
      const response = await emulator.fetch(
        new Request(`${ENDPOINT}${id}?api-version=${apiVersion}`, {
          method,
          headers,
          body: body && JSON.stringify(body),
        }),
      );
      const text = await response.text();
      expect(response.ok, text).toBe(true);
      return text ? JSON.parse(text) : undefined;
    },
    /** Applies, and holds the run to the promise: it succeeds, nothing is refused, and the next plan is empty. */
    async deploy(more) {
      const result = await workspace.apply(more);
      expect(errorsIn(result)).toEqual([]);
      expect(result.status).toBe('applied');
      expect(workspace.refusals().map(({ id, message }) => `${id}: ${message}`)).toEqual([]);
      const next = await workspace.plan({ ...more, only: undefined, skip: undefined });
      expect(errorsIn(next)).toEqual([]);
      expect(next.plan.changes).toEqual([]);
      return result;
    },
  };
  return workspace;
}
