import { ownerFor, unusedOwner } from '../export/defaults.js';
import type { Estate } from '../export/estate.js';
import { requireEmptyFolder } from '../export/files.js';
import { groupBy } from '../model/collections.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import { type Diagnostic, EdictError } from '../model/diagnostics.js';
import { idKey, nameOf, scopeOf } from '../model/ids.js';
import type { PolicyObject } from '../model/objects.js';
import { roleName } from '../model/roles.js';
import { EPAC_OWNER_KEY } from '../model/stamp.js';
import { readProject } from '../project/index.js';
import { withPatternsRestored } from './export/exclusions.js';
import { type NewProject, writeProject } from './export/new-project.js';
import { ImpliedRoles } from './export/roles.js';
import type { CommonOptions } from './options.js';
import { guarded, halt, haltOnFailure, type Result } from './outcome.js';
import { type Resolved, resolveLive } from './resolution.js';
import { withSession } from './session.js';

export interface ConvertOptions extends CommonOptions {
  /** The new project's folder, which must hold no files. */
  readonly target: string;
}

export interface ConvertResult extends Result, Partial<NewProject> {}

/** EPAC writes the first three itself, and the others unless a file gives them. */
const MARKS = [EPAC_OWNER_KEY, 'epacMetadata', 'roles'];
const SIGNATURES = ['deployedBy', 'assignedBy'];

/**
 * Writes a native project from the EPAC repository in `directory`, for `environment` or else for all of them. It reads
 * each one's tenant, since the repository's meaning depends on that, and never writes to Azure.
 */
export function convert(options: ConvertOptions): Promise<ConvertResult> {
  return guarded(options, async (diagnostics) => {
    const selectors = await selectorsToConvert(options, diagnostics);
    await requireEmptyFolder(options.target);
    const estates: Estate[] = [];
    for (const environment of selectors) {
      options.onEvent?.({ type: 'progress', message: `Reading the environment ${environment}` });
      const estate = await withSession({ ...options, environment }, diagnostics, async (session) => {
        const resolved = await resolveLive(session);
        diagnostics.push(...resolved.diagnostics);
        haltOnFailure(diagnostics);
        return estateOf(session.project, resolved, diagnostics);
      });
      estates.push(estate);
    }
    haltOnFailure(diagnostics, options);
    const tenants = estates.map(({ live }) => live);
    const owner = unusedOwner(ownerFor(estates.at(-1)?.root ?? ''), tenants);
    const blueprint = { directory: options.target, owner, estates, marks: [...MARKS, ...SIGNATURES] };
    return writeProject(blueprint, options, diagnostics);
  });
}

async function selectorsToConvert(options: ConvertOptions, diagnostics: Diagnostic[]): Promise<readonly string[]> {
  const { directory = '.', environment } = options;
  const { selectors, diagnostics: found } = await readProject({ directory, environment });
  if (selectors?.length) return environment === undefined ? selectors : [environment];
  if (found.some(({ file }) => file?.startsWith('global-settings'))) {
    diagnostics.push(...found);
    halt();
  }
  throw new EdictError('not-epac', `${directory} is not the Definitions folder of an EPAC repository.`, {
    remedy: 'Name that folder with -C, and a new one as the argument: edict convert policies -C Definitions',
  });
}

function estateOf(project: DeclaredProject, { desired, live }: Resolved, diagnostics: Diagnostic[]): Estate {
  const { environment, ownership } = project;
  const { root, cloud, location, lock } = environment;
  const bodies = desired.objects.map(({ object }) => withoutMarks(object, ownership.epac?.deployedBy));
  const asked = askedRoles(desired, diagnostics);
  return {
    ...{ name: environment.name.replace(/[\s/\\]+|^\./g, '-'), root, cloud, location, lock, live },
    ...withPatternsRestored(project, bodies, live, diagnostics),
    adoptFrom: [ownership.owner, ...ownership.adoptFrom],
    extras: new ImpliedRoles(bodies, live).extras(({ id }) => asked.get(idKey(id)) ?? []),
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
function askedRoles({ grants }: Desired, diagnostics: Diagnostic[]) {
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
