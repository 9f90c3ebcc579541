import type { ResolveContext } from './context.js';
import type { Members } from './members.js';
import type { PolicyBodies } from './policy-bodies.js';
import type { PolicyNames } from './policy-names.js';
import type { Scopes } from './scopes.js';

/** What assignments and exemptions are resolved with. */
export interface Lookups {
  readonly context: ResolveContext;
  readonly scopes: Scopes;
  readonly policies: PolicyNames;
  readonly bodies: PolicyBodies;
  readonly members: Members;
}
