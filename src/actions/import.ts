import { pathBetween } from '../disk/paths.js';
import { newOwnerFor } from '../export/defaults.js';
import { exists, requireEmptyFolder, toJson } from '../export/files.js';
import { ImpliedRoles } from '../export/implied-roles.js';
import { importedEstate } from '../export/imported-estate.js';
import type { LeftOut } from '../export/selection.js';
import { readsForSnapshot, snapshotOf } from '../export/snapshot.js';
import { TerraformState } from '../export/terraform-handover.js';
import type { Cloud } from '../model/declared.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, scopeOf } from '../model/ids.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { bearsOurMark, EPAC_OWNER_KEY, type Ownership } from '../model/stamp.js';
import { chooseObjects } from './export/choice.js';
import { USUAL_ENVIRONMENT } from './export/environments.js';
import { type NewProject, writeProject } from './export/new-project.js';
import { readGrants, readPolicyObjects } from './export/survey.js';
import { checkedRoot, checkNames } from './option-checks.js';
import type { CommonOptions } from './options.js';
import { guarded, haltOnFailure, type Result } from './outcome.js';
import { withTenant } from './session.js';

export interface ImportOptions extends Omit<CommonOptions, 'variables' | 'variableFiles'> {
  /** The new project's folder, which must hold no files. */
  readonly directory: string;
  /** A management group's name, or the full ID of a management group or subscription. */
  readonly root: string;
  /** The default is made from the root's name, and is like no other. */
  readonly owner?: string;
  readonly cloud?: Cloud;
  /** Also saves the tenant to this new file, for the emulator. */
  readonly snapshot?: string;
  /** A file with the output of `terraform show -json`. Only the policy objects of that state are imported. */
  readonly terraform?: string;
}

export interface ImportResult extends Result, Partial<NewProject> {
  readonly leftOut?: readonly LeftOut[];
}

/** Writes a project from what a tenant holds. It never writes to Azure. */
export function importTenant(given: ImportOptions): Promise<ImportResult> {
  return guarded(given, async (diagnostics, options) => {
    const { directory, snapshot, cloud = 'AzureCloud', environment = USUAL_ENVIRONMENT } = options;
    checkNames({ environment, owner: options.owner }, diagnostics);
    const root = checkedRoot(options.root, diagnostics);
    haltOnFailure(diagnostics);
    await requireRoom(directory, snapshot);
    const state = options.terraform === undefined ? undefined : await TerraformState.read(options.terraform);

    options.onEvent?.({ type: 'progress', message: `Reading the policy under ${root}` });
    const { all, live, targets, now } = await withTenant(
      options,
      { root, cloud },
      diagnostics,
      async ({ tenant, azure }) => {
        const { objects, tree } = await readPolicyObjects(tenant, root, diagnostics);
        const all = [...objects.values()].filter(({ id }) => tree.contains(root, scopeOf(id)));
        const held = await readGrants(tenant, all, root, diagnostics);
        const targets = snapshot === undefined ? [] : new ImpliedRoles(all, held, root).scopes;
        const live = snapshot === undefined ? held : await tenant.read(readsForSnapshot(held, root, targets));
        return { all, live, targets, now: azure.time.now() };
      },
    );
    const found = all.filter((object) => state?.holds(object) ?? true);
    const owner = options.owner ?? newOwnerFor(root);
    const { taken: objects, leftOut } = chooseObjects(found, { owner, environment, root }, live, now);
    refuseOwnerInUse({ owner, environment, root, adoptFrom: [] }, all, objects);
    const estate = importedEstate({ name: environment, root, cloud, objects, live }, diagnostics);
    const companions = new Map(state?.removals(found, root, live, diagnostics));
    if (snapshot !== undefined) {
      const text = toJson(snapshotOf(live, targets));
      companions.set(pathBetween(directory, snapshot), text);
    }
    const blueprint = { directory, owner, estates: [estate], companions, marks: [EPAC_OWNER_KEY] };
    const project = await writeProject(blueprint, options, diagnostics);
    return { ...project, leftOut: [...leftOut, ...(state?.notAmong(found, root, live) ?? [])] };
  });
}

/** The new project would take whatever bears its stamp for its own, and delete what it does not hold. */
function refuseOwnerInUse(ownership: Ownership, all: readonly PolicyObject[], taken: readonly PolicyObject[]): void {
  const keys = new Set(taken.map(({ id }) => idKey(id)));
  const other = all.find((object) => bearsOurMark(object, ownership) && !keys.has(idKey(object.id)));
  if (other === undefined) return;
  const message = `The owner "${ownership.owner}" is in use: ${other.id} bears it, and is not among what is imported.`;
  throw new EdictError('owner-in-use', message, { remedy: 'Give another --owner, or leave it out.' });
}

async function requireRoom(directory: string, snapshot: string | undefined): Promise<void> {
  await requireEmptyFolder(directory);
  if (snapshot === undefined || !(await exists(snapshot))) return;
  throw new EdictError('file-exists', `${snapshot} exists.`, { remedy: 'Remove it, or name another file.' });
}
