import type { Site } from '../../compliance/site.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import { Context } from '../../resolve/context.js';
import { Scopes } from '../../resolve/scopes.js';
import type { CommonOptions } from '../options.js';
import type { Session, TenantSession } from '../session.js';

export function siteOf(
  session: Session | (TenantSession & { readonly root: string }),
  { onEvent }: Pick<CommonOptions, 'onEvent'>,
  diagnostics: Diagnostic[],
): Site {
  const { azure, tenant, signal, clock } = session;
  const scopes = 'project' in session ? new Scopes(new Context(session.project, tenant.live, clock.now())) : undefined;
  return {
    azure,
    tenant,
    signal,
    root: 'project' in session ? session.project.environment.root : session.root,
    isExcluded: (scope) => scopes?.exclusionOf(scope) !== undefined,
    progress: (message) => onEvent?.({ type: 'progress', message }),
    report: (diagnostic) => diagnostics.push(diagnostic),
  };
}
