// The definition or set that `show` or `compare` is given by name: the project's, or else a built-in.

import type { Catalog } from '../catalog/catalog.js';
import { TenantState } from '../effective/state.js';
import type { DeclaredProject } from '../model/declared.js';
import type { DesiredObject } from '../model/desired.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { type Diagnostic, EdictError, hasErrors } from '../model/diagnostics.js';
import { idKey, nameOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { isPolicy, type Policy } from '../model/kinds/index.js';
import { objectsNamed } from '../model/names.js';
import { didYouMean } from '../model/nearest.js';
import type { BuiltIns } from '../model/policy-lookup.js';
import { ScopeTree } from '../model/scope-tree.js';
import { listedVersions, matchesPin, parsePin, versionOf } from '../model/versions.js';
import { builtInsNamed } from '../resolve/built-in-search.js';
import { allBuiltIns, offlineBuiltIns, pinnedBodies } from './built-ins.js';
import type { CommonOptions } from './command.js';
import { projectIfAny, resolveOffline } from './project.js';
import { catalogFor, isEmbedded, type Target } from './session.js';

export interface LookupContext {
  readonly project?: DeclaredProject;
  readonly faults: readonly Diagnostic[];
  readonly target: Target;
  readonly catalog: Catalog;
  readonly options: CommonOptions;
  readonly diagnostics: Diagnostics;
}

interface NamedPolicy {
  readonly policy: Policy;
  /** Of one of the project's. */
  readonly file?: string;
  /** The project's objects, with the built-ins. */
  readonly state: TenantState;
}

export async function lookupContextFor(options: CommonOptions, diagnostics: Diagnostics): Promise<LookupContext> {
  const found = await projectIfAny(options, diagnostics);
  return { ...found, catalog: await catalogFor(found.target, options), options, diagnostics };
}

/** `written` is a name, an ID or a display name, perhaps with `@` and a version or a pin. */
export async function policyNamed(written: string, context: LookupContext): Promise<NamedPolicy> {
  const { project, target, catalog, options, diagnostics } = context;
  const [, text = written, version] = /^(.+)@(\d[\w.*-]*)$/.exec(written) ?? [];
  const resolved = project && (await resolveOffline(project, catalog, options));
  const entries = resolved?.desired.objects ?? [];
  const tree = resolved?.live.tree ?? new ScopeTree([]);
  const own = objectsNamed(text, entries.map(({ object }) => object).filter(isPolicy), tree);
  const builtIns = own.length > 0 ? await offlineBuiltIns(target, catalog, options) : await builtInsFor(text, context);
  const found =
    own.length > 0
      ? own.map((each) => [each])
      : builtInsNamed(text, builtIns).map(({ kind, name }) => builtIns.bodies(kind, name));
  const [bodies, other] = found;
  if (bodies === undefined) {
    // It may be in a file that could not be read.
    diagnostics.add(
      [...context.faults, ...(resolved?.diagnostics ?? [])].filter(({ severity }) => severity === 'error'),
    );
    throw unknownPolicy(text, entries, builtIns);
  }
  if (other) {
    const ids = found.map(([newest]) => newest?.id).join(', ');
    throw new EdictError('ambiguous-policy', `"${text}" names ${found.length} policies: ${ids}.`, {
      remedy: 'Give the ID of the one you mean.',
    });
  }
  const policy = await atVersion(bodies, version, own.length === 0, context);
  const state = new TenantState({
    objects: new Map(entries.map(({ object }) => [idKey(object.id), object])),
    tree,
    builtIns,
  });
  return { policy, file: entries.find(({ object }) => object === policy)?.origin.file, state };
}

/** A file with an error may hold what was asked for, and that is no reason to sign in. */
async function builtInsFor(
  text: string,
  { faults, target, catalog, options, diagnostics }: LookupContext,
): Promise<BuiltIns> {
  const mayBeUnread = hasErrors(faults) && !text.includes(' ');
  return mayBeUnread ? offlineBuiltIns(target, catalog, options) : allBuiltIns(target, catalog, options, diagnostics);
}

async function atVersion(
  bodies: readonly Policy[],
  version: string | undefined,
  isBuiltIn: boolean,
  { target, catalog, options }: LookupContext,
): Promise<Policy> {
  const [newest] = bodies as [Policy];
  if (version === undefined) return newest;
  const pin = parsePin(version);
  const fits = (body: Policy): boolean => (pin ? matchesPin(versionOf(body), pin) : sameText(versionOf(body), version));
  const asks =
    isBuiltIn &&
    (options.refresh || options.endpoint !== undefined || isEmbedded(target, options) || !catalog.builtIns);
  const wanted = pin ? version : version.replace(/^(\d+\.\d+)\..*$/, '$1.*');
  const held = bodies.some(fits) || !asks ? bodies : await pinnedBodies(target, newest.id, wanted, options);
  const body = held.find(fits);
  if (body) return body;
  const isListed =
    isBuiltIn &&
    !asks &&
    listedVersions(newest).some((each) => (pin ? matchesPin(each, pin) : sameText(each, version)));
  const remedy = `${isListed ? 'Pass --refresh to ask Azure for it, or name' : 'Name'} one of ${[...new Set([...bodies, ...held].map(versionOf))].join(', ')}.`;
  throw new EdictError('version-unavailable', `The version ${version} of "${nameOf(newest.id)}" is not at hand.`, {
    remedy,
  });
}

function unknownPolicy(text: string, entries: readonly DesiredObject[], { summaries }: BuiltIns): EdictError {
  const names = [
    ...entries.flatMap(({ object }) => (isPolicy(object) ? nameOf(object.id) : [])),
    ...summaries.map(({ displayName }) => displayName),
  ];
  const remedy = didYouMean(text, names, '`edict search` finds built-ins.');
  return new EdictError(
    'unknown-policy',
    `No definition or set is named "${text}", in the project or among the built-ins.`,
    { remedy },
  );
}
