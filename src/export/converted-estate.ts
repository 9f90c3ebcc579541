// An EPAC environment, as a native project would hold it.

import { groupBy } from '../model/collections.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { idKey, nameOf, scopeOf } from '../model/ids.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { roleName } from '../model/roles.js';
import { EPAC_OWNER_KEY } from '../model/stamp.js';
import type { Estate } from './estate.js';
import { withPatternsRestored } from './exclusions.js';
import { ImpliedRoles } from './implied-roles.js';

/** EPAC writes the first three itself, and the others unless a file gives them. */
const MARKS = [EPAC_OWNER_KEY, 'epacMetadata', 'roles'];
const SIGNATURES = ['deployedBy', 'assignedBy'];

export const EPAC_METADATA_KEYS = [...MARKS, ...SIGNATURES];

export function convertedEstate(
  project: DeclaredProject,
  desired: Desired,
  live: Live,
  diagnostics: Diagnostics,
): Estate {
  const { environment, ownership } = project;
  const { root, cloud, location, lock } = environment;
  const bodies = desired.objects.map(({ object }) => withoutMarks(object, ownership.epac?.deployedBy));
  const asked = askedRoles(desired, diagnostics);
  return {
    ...{ name: environment.name.replace(/[\s/\\]+|^\./g, '-'), root, cloud, location, lock, live },
    ...withPatternsRestored(project, bodies, live, diagnostics),
    adoptFrom: [ownership.owner, ...ownership.adoptFrom],
    extras: new ImpliedRoles(bodies, live, root).extras(({ id }) => asked.get(idKey(id)) ?? []),
  };
}

function withoutMarks(object: PolicyObject, signature: string | undefined): PolicyObject {
  const isMark = (key: string, value: unknown): boolean =>
    (MARKS.includes(key) && (key !== 'roles' || object.kind === 'assignment')) ||
    (SIGNATURES.includes(key) && value === signature);
  const metadata = Object.entries(object.properties.metadata ?? {}).filter(([key, value]) => !isMark(key, value));
  return { ...object, properties: { ...object.properties, metadata: Object.fromEntries(metadata) } } as PolicyObject;
}

/** By the `idKey` of the assignment. */
function askedRoles({ grants }: Desired, diagnostics: Diagnostics) {
  for (const { assignmentId, role, scope } of grants.filter(({ crossTenant }) => crossTenant)) {
    diagnostics.push({
      severity: 'warning',
      code: 'cross-tenant-role',
      message: `${nameOf(assignmentId)} at ${scopeOf(assignmentId)} needs ${roleName(role)} at ${scope} through Lighthouse, which a native project cannot grant.`,
      remedy: 'A grant that exists stays. Make it by hand for any new identity, or keep using the EPAC repository.',
    });
  }
  const native = grants.filter(({ crossTenant }) => !crossTenant);
  return groupBy(native, ({ assignmentId }) => idKey(assignmentId));
}
