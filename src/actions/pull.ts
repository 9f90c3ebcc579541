import { planProject } from '../deploy/plan-project.js';
import type { Planning } from '../deploy/planning.js';
import { type Edit, type EditLeft, pullEdit } from '../export/portal-edit.js';
import { addEntry, findPulled, namingIn } from '../export/pull.js';
import { differing, type Revision } from '../export/revision.js';
import { toInlineYaml } from '../export/yaml.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { positionOf } from '../model/diagnostics.js';
import { idKey, nameOf, type PolicyKind, sameId, scopeOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { isPolicy, type PolicyObject } from '../model/kinds/index.js';
import { choicesAmong, titleOf } from '../model/names.js';
import type { ObjectChange } from '../plan/plan.js';
import { type CommonOptions, guarded, halt, haltOnFailure, type Result } from './command.js';
import { loadToRevise, revisionOf, saveRevision } from './revision.js';
import { reporting, targetOf, withConnection } from './session.js';

export interface PullOptions extends CommonOptions {
  /** Names, display names or full IDs. */
  readonly names: readonly string[];
}

export interface PulledObject {
  readonly kind: PolicyKind;
  readonly id: string;
  readonly displayName?: string;
  readonly file: string;
  /** Of one that the files held already: the keys that were edited. */
  readonly keys?: readonly string[];
}

export interface PullResult extends Result {
  /** What was written, from the project's folder. */
  readonly files?: readonly string[];
  readonly objects?: readonly PulledObject[];
}

const CAUSES = {
  variable: 'comes from a variable',
  source: 'comes from a source',
  layout: 'cannot be edited here without losing a comment or changing more',
};

/** Writes someone's objects, or an outside edit of ours, into the files. It never writes to Azure. */
export function pull(given: PullOptions): Promise<PullResult> {
  return guarded({ ...given, names: given.names ?? [] }, async (diagnostics, options) => {
    const project = await loadToRevise(options, diagnostics);
    return withConnection(targetOf(project), options, async (connection) => {
      const planning = await planProject(connection, project, {});
      return reporting(planning.session, diagnostics, (session) =>
        pullInto(revisionOf(project, session, options), planning, options.names, diagnostics),
      );
    });
  });
}

async function pullInto(
  revision: Revision,
  planning: Planning,
  names: readonly string[],
  diagnostics: Diagnostics,
): Promise<Partial<PullResult>> {
  if (planning.plan === undefined) diagnostics.add(planning.diagnostics.filter(({ severity }) => severity === 'error'));
  haltOnFailure(diagnostics);
  const source = { ...planning.session, diagnostics, haltOnFailure: () => haltOnFailure(diagnostics) };
  const { declared, fresh } = await findPulled(source, planning, names);
  const captions = new Map<string, string>();
  const naming = namingIn(revision.project, planning.desired, source.tenant.live, fresh, captions);
  const { desired, objects } = await pullEdits(revision, planning, declared, diagnostics);
  for (const each of fresh) objects.push({ ...shown(each), file: await addEntry(revision, each, naming, captions) });
  const added = fresh.map(({ id }) => idKey(id));
  const files = await saveRevision(revision, diagnostics, (after) => {
    const changed = differing(desired, after);
    const missing = added.find((key) => !changed.includes(key));
    // A new assignment may fall under an exemption that names a policy.
    const other = changed.find(
      (key) => !added.includes(key) && desired.objects.some(({ object }) => sameId(object.id, key)),
    );
    if (missing === undefined && other === undefined) return;
    const message = missing ? `The files would not yield ${missing}.` : `To pull this would also change ${other}.`;
    diagnostics.error(undefined, 'not-pulled', message, 'Write its entry by hand, with full IDs.');
  });
  return files ? { files, objects } : halt();
}

function shown({ kind, id, properties: { displayName } }: PolicyObject): Omit<PulledObject, 'file'> {
  return { kind, id, displayName };
}

async function pullEdits(
  revision: Revision,
  { plan, desired: before, session }: Planning,
  declared: readonly PolicyObject[],
  diagnostics: Diagnostics,
): Promise<{ desired: Desired; objects: PulledObject[] }> {
  const naming = namingIn(revision.project, before, session.tenant.live);
  const objects: PulledObject[] = [];
  let desired = before;
  for (const live of declared) {
    const change = plan?.changes.find(({ id }) => sameId(id, live.id)) as ObjectChange | undefined;
    const hasDrifted = plan?.hazards.some(({ kind, objectId = '' }) => kind === 'drift' && sameId(objectId, live.id));
    // Otherwise it is the files that are ahead, and their change must not be undone.
    if (change === undefined || !(hasDrifted || change.adopts)) {
      diagnostics.note(
        undefined,
        'nothing-to-pull',
        `The ${live.kind} ${choicesAmong([live], session.tenant.live.tree)} has no edit that the files lack.`,
      );
      continue;
    }
    const { made, left, desired: after } = await pullEdit({ revision, naming, change, live }, desired);
    const { origin, sensitive = [] } = after.objects.find(({ object }) => sameId(object.id, live.id)) ?? halt();
    for (const edit of left) reportLeft(edit, live, sensitive, diagnostics);
    if (made.length > 0) objects.push({ ...shown(live), file: origin.file, keys: made.map(keyOf) });
    if (made.length > 0 && isPolicy(live) && revision.onlyHere.environments) {
      const message = `Every environment deploys the ${live.kind} "${titleOf(live)}", so this edit will reach the others too.`;
      diagnostics.warn(positionOf(origin), 'shared-edit', message, 'Read their plans, or undo the edit in the file.');
    }
    desired = after;
  }
  return { desired, objects };
}

function keyOf({ path }: Edit): string {
  return path.join('.');
}

function reportLeft(edit: EditLeft, live: PolicyObject, sensitive: readonly string[], diagnostics: Diagnostics): void {
  const { path, value, cause, position } = edit;
  const isSecret = path[0] === 'parameters' && sensitive.some((name) => sameText(name, String(path[1])));
  const text = isSecret ? 'the value that Azure holds' : toInlineYaml(value ?? null);
  const nested = path.reduceRight<string>((inner, key) => `{ ${key}: ${inner} }`, text);
  const isPatch = cause === 'source' && live.kind === 'assignment' && path.every((step) => typeof step === 'string');
  const remedy = isPatch
    ? `Add to that source's patches: { assignment: ${toInlineYaml(nameOf(live.id))}, at: ${toInlineYaml(scopeOf(live.id))}, ${nested.slice(2)}`
    : value === undefined
      ? `Remove ${keyOf(edit)}.`
      : `Make ${keyOf(edit)} come to ${text}.`;
  diagnostics.warn(
    position,
    'edit-by-hand',
    `${keyOf(edit)} of the ${live.kind} "${titleOf(live)}" ${CAUSES[cause]}, so it is not pulled.`,
    remedy,
  );
}
