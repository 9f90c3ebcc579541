import { isLoopback } from '../azure/clouds.js';
import { Sandbox } from '../conformance/sandbox.js';
import { type ConformanceReport, runSuite } from '../conformance/suite.js';
import type { Cloud } from '../model/declared.js';
import { EdictError } from '../model/diagnostics.js';
import { isGuid, scopeLevel, subscriptionScope } from '../model/ids.js';
import { ROOT_FORMS, rootScope } from '../project/settings.js';
import { type CommonOptions, guarded, type Result } from './command.js';
import { withConnection } from './session.js';

export interface ConformanceOptions
  extends Pick<CommonOptions, 'endpoint' | 'auth' | 'credential' | 'signal' | 'onEvent'> {
  /** A sandbox: a subscription's GUID, a management group's name, or the full ID of either. */
  readonly scope: string;
  /** The default is AzureCloud. */
  readonly cloud?: Cloud;
  /** For identities and resource groups. The default is a main region of the cloud. */
  readonly location?: string;
  /** The least wait after a write that prepares a probe, in milliseconds. The default is a minute, or none on loopback. */
  readonly settle?: number;
  /** Asked before anything is written. Without it, the answer is yes. */
  readonly confirm?: (result: ConformanceResult) => boolean | Promise<boolean>;
}

export interface ConformanceResult extends Result, Partial<ConformanceReport> {
  /** Absent if the scope could not be read or written. */
  readonly status?: 'planned' | 'declined' | 'complete' | 'interrupted';
  readonly cloud?: Cloud;
  readonly level?: 'subscription' | 'managementGroup';
  /** Begins the name of all that is created, apart from role assignments. */
  readonly prefix?: string;
}

const LOCATIONS: Readonly<Record<Cloud, string>> = {
  AzureCloud: 'westeurope',
  AzureUSGovernment: 'usgovvirginia',
  AzureChinaCloud: 'chinanorth3',
};
const USUAL_SETTLE = 60_000;

/** Checks on a sandbox what Edict and its emulator take Azure to do. It is `ok` if all agrees, and nothing is left. */
export function conformance(given: ConformanceOptions): Promise<ConformanceResult> {
  return guarded(given, (_diagnostics, options) => {
    const { cloud = 'AzureCloud', location = LOCATIONS[cloud], confirm, onEvent } = options;
    const scope = sandboxScope(options.scope ?? '');
    const level = scopeLevel(scope) as 'subscription' | 'managementGroup';
    const target = { name: '', cloud, directory: '.' };
    return withConnection(
      target,
      { ...options, cacheDirectory: false },
      async ({ azure, signal }): Promise<Partial<ConformanceResult>> => {
        const sandbox = new Sandbox(azure, { scope, location, signal });
        const about = { cloud, level, prefix: sandbox.prefix };
        await sandbox.send({ path: scope, api: level });
        if (confirm && !(await confirm({ ok: true, diagnostics: [], status: 'planned', ...about })))
          return { ok: false, status: 'declined', ...about };
        const settle = options.settle ?? (isLoopback(new URL(azure.origin)) ? 0 : USUAL_SETTLE);
        const report = await runSuite(sandbox, settle, (message) => onEvent?.({ type: 'progress', message }));
        const agrees = report.probes.every(({ status }) => status === 'agrees' || status === 'skipped');
        const status = signal?.aborted ? 'interrupted' : 'complete';
        return { ok: agrees && report.leftovers.length === 0 && status === 'complete', status, ...about, ...report };
      },
    );
  });
}

function sandboxScope(written: string): string {
  const scope = isGuid(written) ? subscriptionScope(written) : rootScope(written);
  if (scope !== undefined) return scope;
  throw new EdictError('invalid-option', `"${written}" cannot be a sandbox.`, { remedy: ROOT_FORMS });
}
