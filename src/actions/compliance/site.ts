import type { ComplianceSession } from '../../compliance/session.js';
import type { Session } from '../../deploy/session.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { CommonOptions } from '../command.js';

export function siteOf(
  { azure, tenant, signal, root, isExcluded }: Session,
  { onEvent }: Pick<CommonOptions, 'onEvent'>,
  diagnostics: Diagnostics,
): ComplianceSession {
  const progress = (message: string): void => onEvent?.({ type: 'progress', message });
  return { azure, tenant, signal, root, isExcluded, progress, report: (diagnostic) => diagnostics.push(diagnostic) };
}
