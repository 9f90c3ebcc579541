import type { Report } from '../../compliance/overview/report.js';
import type { Diagnostic } from '../../model/diagnostics.js';
import type { ScopeNode } from '../../model/scope-tree.js';
import type { ShownEnvironment } from '../plan/result.js';

export interface ShownReport {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly environment?: ShownEnvironment;
  /** The management groups and subscriptions at, above and below the root. */
  readonly scopes?: readonly ScopeNode[];
  /** Absent if nothing could be read. Beside an error, it holds only what could. */
  readonly report?: Report;
}
