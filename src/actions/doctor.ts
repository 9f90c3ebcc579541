import type { DoctorFinding } from '../compliance/doctor/finding.js';
import { diagnose } from '../compliance/doctor/index.js';
import { maskEarlierSecrets, reportingTo } from '../compliance/session.js';
import { resolveLive } from '../deploy/session.js';
import type { Cloud } from '../model/declared.js';
import { EdictError } from '../model/diagnostics.js';
import type { ScopeNode } from '../model/scope-tree.js';
import { type CommonOptions, guarded, type Result } from './command.js';
import { checkedRoot } from './option-checks.js';
import { withSession } from './project.js';
import { withTenant } from './session.js';

export interface DoctorOptions extends CommonOptions {
  /** Names or full IDs. The default is every assignment at or below the root, whoever deployed it. */
  readonly assignments?: readonly string[];
  /** A management group's name, or its or a subscription's full ID. No project is read. */
  readonly root?: string;
  /** With `root`. The default is AzureCloud. */
  readonly cloud?: Cloud;
}

export interface DoctorResult extends Result {
  /** How many assignments were checked. Absent, as are the rest, if the tenant could not be read. */
  readonly checked?: number;
  readonly findings?: readonly DoctorFinding[];
  /** The management groups and subscriptions, for naming them. */
  readonly scopes?: readonly ScopeNode[];
}

/** Explains why assignments cannot remediate. It only reads, and is `ok` if it read all and found nothing but notes. */
export async function doctor(given: DoctorOptions = {}): Promise<DoctorResult> {
  const result = await guarded(given, async (diagnostics, options) => {
    const names = options.assignments ?? [];
    if (options.root !== undefined) {
      if (options.environment !== undefined) {
        const remedy = "Leave out --root to check the environment's own.";
        throw new EdictError('invalid-option', 'With --root no project is read, so --env means nothing.', { remedy });
      }
      const root = checkedRoot(options.root, diagnostics);
      return withTenant(options, { root, cloud: options.cloud }, diagnostics, (session) =>
        diagnose(reportingTo(session, diagnostics, options), names, undefined),
      );
    }
    if (options.cloud !== undefined) {
      const remedy = "Add --root, or leave out --cloud to use the environment's own.";
      throw new EdictError('invalid-option', 'Without --root the project names the cloud, so --cloud means nothing.', {
        remedy,
      });
    }
    return withSession(options, diagnostics, async (session, project) => {
      const { desired, diagnostics: found } = await resolveLive(session, project);
      diagnostics.add(found.filter(({ severity }) => severity === 'error'));
      try {
        return await diagnose(reportingTo(session, diagnostics, options), names, desired);
      } finally {
        maskEarlierSecrets(session, project, options.secrets, desired);
      }
    });
  });
  const remedy = 'Name a project with -C, or check a tenant without one: edict doctor --root SCOPE.';
  return {
    ...result,
    diagnostics: result.diagnostics.map((each) => (each.code === 'no-project' ? { ...each, remedy } : each)),
  };
}
