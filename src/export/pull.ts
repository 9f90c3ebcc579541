// Finds the live objects that `pull` names, and writes an entry for each that the files lack.
import type { Planning } from '../deploy/planning.js';
import { uniqueBy } from '../model/collections.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import { EdictError } from '../model/diagnostics.js';
import { idKey, nameOf, parseObjectId, scopeOf } from '../model/ids.js';
import { getIgnoringCase, type JsonObject } from '../model/json.js';
import { isAssignment, isPolicy, type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { choicesAmong, objectsNamed, readsToFind, scopeLabel, titleOf } from '../model/names.js';
import { didYouMean } from '../model/nearest.js';
import { claimantOf, claimOf } from '../model/stamp.js';
import { entryOf, ReferenceNames, withLiteralText } from './entries.js';
import { toJson } from './files.js';
import { chooseObjects, heldExtras } from './import.js';
import { overScopes } from './merged-entry.js';
import { slug } from './names.js';
import { type ImportSource, readDependencies, readGrants, readOrFail } from './read-tenant.js';
import type { Revision } from './revision.js';
import { toYaml } from './yaml.js';

/** Those that the files declare, and those that they lack, with the definitions and sets of nobody's that those use. */
export async function findPulled(
  source: ImportSource,
  { desired, session }: Planning,
  names: readonly string[],
): Promise<{ declared: PolicyObject[]; fresh: PolicyObject[] }> {
  const { diagnostics, tenant, root } = source;
  const keys = new Set(desired.objects.map(({ object }) => idKey(object.id)));
  const named = await findNamed(source, names, keys);
  const isInReach = ({ id }: PolicyObject): boolean =>
    tenant.live.tree.contains(root, scopeOf(id)) && !session.isExcluded(scopeOf(id));
  const withPolicies = (live: Live): PolicyObject[] => {
    const all = new Set(named.filter(({ id }) => !keys.has(idKey(id))));
    for (const each of all)
      for (const used of referencesOf(each).map((id) => live.objects.get(idKey(id))))
        if (
          isPolicy(used) &&
          !keys.has(idKey(used.id)) &&
          isInReach(used) &&
          claimOf(used, desired.ownership) !== 'foreign'
        )
          all.add(used);
    return uniqueBy(all, ({ id }) => idKey(id));
  };
  const wanted = withPolicies(await readDependencies(source, (live) => [...named, ...withPolicies(live)]));
  const live = await readGrants(source, wanted);
  const { taken, leftOut } = chooseObjects(wanted, desired.ownership, live, session.azure.time.now());
  for (const { id, reason } of leftOut)
    diagnostics.error(
      undefined,
      'not-pulled',
      `${id} cannot be pulled. ${reason}`,
      'Leave it out, or mend it in Azure first.',
    );
  for (const each of taken) {
    if (!isInReach(each))
      diagnostics.error(
        undefined,
        'outside-root',
        `${each.id} is outside the root, or in excludeScopes.`,
        'Pull it into a project that holds its scope.',
      );
    else if (claimOf(each, desired.ownership) === 'foreign')
      diagnostics.error(
        undefined,
        'not-pulled',
        `${each.id} belongs to ${claimantOf(each)}.`,
        'Have its owner run `edict release`, or list that owner under adoptFrom.',
      );
  }
  source.haltOnFailure();
  return { declared: named.filter(({ id }) => keys.has(idKey(id))), fresh: [...taken] };
}

/** A name may stand for several objects only if the files declare them all. */
async function findNamed(
  source: ImportSource,
  names: readonly string[],
  declared: ReadonlySet<string>,
): Promise<PolicyObject[]> {
  const { diagnostics, root } = source;
  const { objects, tree } = await readOrFail(source, names.flatMap(readsToFind));
  const all = [...objects.values()];
  const below = all.filter(({ id }) => tree.contains(root, scopeOf(id)));
  const ids = names.flatMap((name) => {
    const found = objectsNamed(name, parseObjectId(name) ? all : below, tree);
    // An assignment often bears the name of what it assigns, which comes with it.
    const outermost = found.filter(
      ({ id }) => !found.some((other) => isAssignment(other) && referencesOf(other).map(idKey).includes(idKey(id))),
    );
    if (outermost.length === 1 || (found.length > 0 && found.every(({ id }) => declared.has(idKey(id)))))
      return found.map(({ id }) => id);
    if (found.length > 0) {
      const choices = choicesAmong(found, tree);
      const isClear = new Set(found.map((each) => choicesAmong([each], tree))).size === found.length;
      diagnostics.error(
        undefined,
        'ambiguous-name',
        `"${name}" names ${found.length} objects.`,
        `Name one of them: ${isClear ? choices : found.map(({ id }) => id).join(', ')}.`,
      );
    } else {
      const remedy = didYouMean(
        name,
        below.map(titleOf),
        '`edict plan --unmanaged` lists what there is. What was made a moment ago is found by its full ID.',
      );
      diagnostics.error(undefined, 'not-pulled', `Nothing under the root is named "${name}".`, remedy);
    }
    return [];
  });
  source.haltOnFailure();
  // A list may be stale.
  const live = await readOrFail(
    source,
    ids.map((id) => ({ what: 'object', id })),
  );
  return [...new Set(ids.map(idKey))].map((key) => {
    const object = live.objects.get(key);
    if (object) return object;
    throw new EdictError('not-pulled', `${key} has just been deleted.`, { remedy: 'Leave it out.' });
  });
}

/** Spells references as the project's files would, once they hold `fresh` too. */
export function namingIn(
  { environment }: DeclaredProject,
  desired: Desired,
  live: Live,
  fresh: readonly PolicyObject[] = [],
  captions = new Map<string, string>(),
): ReferenceNames {
  const { name, root, cloud, location, groupNames } = environment;
  const objects = [...desired.objects.map(({ object }) => object), ...fresh];
  const extras = heldExtras(fresh, live, root);
  return new ReferenceNames(
    { name, root, cloud, location, groupNames, adoptFrom: [], objects, extras, live },
    captions,
  );
}

/** Gives the new file's name. */
export async function addEntry(
  revision: Revision,
  object: PolicyObject,
  naming: ReferenceNames,
  captions: ReadonlyMap<string, string>,
): Promise<string> {
  const [scope, entry] = [scopeOf(object.id), entryOf(object, naming)];
  const isElsewhere = isPolicy(object) && !naming.isRoot(scope);
  const folder = `${object.kind}s${isElsewhere ? `/at-${slug(scopeLabel(scope, naming.exported.live.tree))}` : ''}`;
  const file = await revision.freePath(folder, titleOf(object), object.kind === 'definition' ? '.json' : '.yaml');
  const placed = (): JsonObject =>
    overScopes([{ environment: '', scope: naming.scope(scope), atRoot: naming.isRoot(scope), entry }]);
  if (object.kind === 'definition') revision.add(file, toJson(entry));
  else if (object.kind === 'set') revision.add(file, toYaml(entry, captions));
  else
    revision.add(
      file,
      toYaml(withLiteralText({ ...(isAssignment(object) ? placed() : entry), ...revision.onlyHere }), captions),
    );
  if (isElsewhere) await storeAt(revision, file, naming.scope(scope));
  return file;
}

async function storeAt(revision: Revision, file: string, scope: string): Promise<void> {
  const { origin } = revision.project.environment;
  const settings = await revision.entryAt(origin);
  // The project's other environments do not have that scope.
  const place = revision.onlyHere.environments ? { scope, ...revision.onlyHere } : scope;
  const isBlank = settings && getIgnoringCase(settings.value as JsonObject, 'storeAt') === null;
  const bytes = isBlank ? settings.with(['storeAt'], { [file]: place }) : settings?.with(['storeAt', file], place);
  if (bytes) return revision.keep(origin.file, bytes);
  const message = `${nameOf(file)} belongs at ${scope}, and ${origin.file} could not be edited to say so.`;
  throw new EdictError('not-pulled', message, { remedy: 'Write its storeAt as a plain map, and pull again.' });
}
