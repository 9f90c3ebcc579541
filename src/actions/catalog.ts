import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { updatedCatalogIn } from '../azure/cache-folder.js';
import { download } from '../azure/download.js';
import { BuiltInReader, fetchAliases, listBuiltInRoles } from '../azure/index.js';
import { storeOf } from '../catalog/built-in-store.js';
import { type CatalogParts, encodeCatalog, readBounded } from '../catalog/file.js';
import { aliasesIn, builtInsInArchive, readBuiltInFolder, rolesIn } from '../catalog/published.js';
import { replaceFile } from '../disk/output-file.js';
import { AliasTable, type ProviderList } from '../model/aliases.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import type { BuiltIns } from '../model/policy-lookup.js';
import type { RoleDefinition } from '../model/roles.js';
import { type CommonOptions, guarded, haltOnFailure, type Result, systemClock } from './command.js';
import { refuseInput } from './option-checks.js';
import { projectIfAny } from './project.js';
import { cacheDirectoryOf, catalogWith, isEmbedded, type Target, withConnection } from './session.js';

/** A part that `builtIns`, `aliases` or `roles` names is taken from there. */
export interface UpdateCatalogOptions extends CommonOptions {
  /** Take the published data, which needs no sign-in, in place of the tenant's. */
  readonly public?: boolean;
  /** The URL or folder of a mirror of the published data. It implies `public`. */
  readonly from?: string;
  /** Write this file in place of the cache. */
  readonly out?: string;
}

export interface UpdateCatalogResult extends Result {
  /** Absent if nothing was written. */
  readonly catalog?: {
    readonly file: string;
    readonly source: string;
    readonly definitions: number;
    readonly sets: number;
    readonly aliases: number;
    readonly roles: number;
  };
}

/** Where the parts that the user has not named come from. */
interface CatalogSource {
  readonly name: string;
  builtIns(): Promise<BuiltIns>;
  aliases(): Promise<ProviderList>;
  roles(): Promise<readonly RoleDefinition[]>;
}

/** Each part where it is published, and where a mirror has it. */
const PUBLISHED = {
  builtIns: ['https://codeload.github.com/Azure/azure-policy/tar.gz/HEAD', 'azure-policy.tar.gz'],
  aliases: [
    'https://raw.githubusercontent.com/Azure/azure-policy-linter/HEAD/src/PolicyLinter.Core/ResourceTypesAndAliases.json',
    'catalog/aliases.json.gz',
  ],
  roles: [
    'https://raw.githubusercontent.com/iann0036/iam-dataset/HEAD/azure/built-in-roles-raw.json',
    'catalog/roles.json.gz',
  ],
} as const;

/** Reads Azure's built-ins, aliases and roles. The old catalogue is replaced only once all three have been read whole. */
export function updateCatalog(given: UpdateCatalogOptions = {}): Promise<UpdateCatalogResult> {
  return guarded(given, async (diagnostics, options) => {
    const { project, target } = await projectIfAny(options, diagnostics);
    const directory = cacheDirectoryOf(options);
    const file =
      options.out === undefined ? directory && updatedCatalogIn(directory, target.cloud) : resolve(options.out);
    if (!file)
      throw new EdictError('invalid-option', 'There is no cache to fill.', { remedy: 'Name a file with --out.' });
    if (options.out !== undefined)
      refuseInput(file, [
        ...(project?.inputs ?? []).filter((path) => path !== target.catalog),
        options.aliases,
        options.roles,
        options.builtIns,
      ]);
    const parts = await withSource({ ...target, catalog: undefined }, options, diagnostics, (source) =>
      partsFrom(source, target, options),
    );
    haltOnFailure(diagnostics, options);
    mkdirSync(dirname(file), { recursive: true });
    replaceFile(file, encodeCatalog(parts, options.out === undefined ? 'cache' : 'export'), { fsync: true });
    if (target.catalog !== undefined && target.catalog !== file) {
      const message = `The project names the catalogue ${target.catalog}, which is as it was.`;
      diagnostics.note(undefined, 'other-catalog', message, 'To update that one, name it with --out.');
    }
    return { catalog: { file, source: parts.source, ...countsOf(parts) } };
  });
}

function withSource<T>(
  target: Target,
  options: UpdateCatalogOptions,
  diagnostics: Diagnostics,
  work: (source: CatalogSource) => Promise<T>,
): Promise<T> {
  const isAllNamed = options.builtIns && options.aliases && options.roles;
  if (options.public || options.from !== undefined || isAllNamed) return work(publishedSource(target, options));
  if (isEmbedded(target, options)) {
    const message = `The environment ${target.name} is the embedded emulator, which has no catalogue of its own.`;
    const remedy = 'Add --public, which needs no sign-in, or choose an environment in Azure with --env.';
    throw new EdictError('invalid-option', message, { remedy });
  }
  return withConnection(target, { ...options, catalog: undefined, refresh: true }, (connection) =>
    work({
      name: connection.azure.origin,
      builtIns: () =>
        new BuiltInReader(connection.azure, connection.signal, (each) => diagnostics.push(each)).readAll(),
      aliases: async () => (await fetchAliases(connection)).providers,
      roles: () => listBuiltInRoles(connection),
    }),
  );
}

function publishedSource({ cloud }: Target, { from, signal }: UpdateCatalogOptions): CatalogSource {
  const mirror = from !== undefined && /^https?:/i.test(from) ? checkedUrl(from) : undefined;
  const folder =
    from === undefined || mirror ? undefined : from.startsWith('file:') ? fileURLToPath(from) : resolve(from);
  const read = async <T>(part: keyof typeof PUBLISHED, decode: (bytes: Buffer) => T | Promise<T>): Promise<T> => {
    const [published, mirrored] = PUBLISHED[part];
    const url = mirror ? Object.assign(new URL(mirrored, mirror), { search: mirror.search }) : new URL(published);
    const place = folder === undefined ? url.origin + url.pathname : join(folder, mirrored);
    try {
      return await decode(folder === undefined ? await download(url, signal) : readBounded(place));
    } catch (cause) {
      signal?.throwIfAborted();
      const message = `Could not read ${place}: ${(cause as Error).message || (cause as NodeJS.ErrnoException).code}. The catalogue is as it was.`;
      const layout = `A mirror holds ${Object.values(PUBLISHED)
        .map(([, name]) => name)
        .join(', ')}.`;
      const remedy = from === undefined ? 'Try again, set HTTPS_PROXY, or name a mirror with --from.' : layout;
      throw new EdictError('bad-catalog', message, { remedy, cause });
    }
  };
  const checkout = folder && join(folder, 'azure-policy', 'built-in-policies');
  return {
    name: folder ?? (mirror ? mirror.origin + mirror.pathname : 'the published data'),
    builtIns: async () =>
      checkout && existsSync(checkout)
        ? readBuiltInFolder(checkout, cloud)
        : read('builtIns', (bytes) => builtInsInArchive(bytes, cloud)),
    aliases: () => read('aliases', aliasesIn),
    roles: () => read('roles', rolesIn),
  };
}

/** With a final slash, so that names are added to it. */
function checkedUrl(text: string): URL {
  if (!URL.canParse(text))
    throw new EdictError('invalid-option', 'The mirror is not a valid URL.', {
      remedy: 'Write it as https://HOST/PATH.',
    });
  const url = new URL(text);
  url.pathname = url.pathname.replace(/\/?$/, '/');
  return url;
}

async function partsFrom(
  source: CatalogSource,
  { cloud }: Target,
  options: UpdateCatalogOptions,
): Promise<CatalogParts> {
  const named = catalogWith(undefined, { cloud }, { ...options, catalog: undefined, cacheDirectory: false });
  const reading = <T>(what: string, read: () => Promise<T>): Promise<T> => {
    options.onEvent?.({ type: 'progress', message: `Reading the ${what} from ${source.name}` });
    return read();
  };
  const builtIns = named.builtIns ?? (await reading('built-ins', source.builtIns));
  const aliases = named.aliases?.providers ?? (await reading('aliases', source.aliases));
  const roles = named.roles ? [...named.roles.values()] : await reading('roles', source.roles);
  const readAt = (options.clock ?? systemClock).now();
  return {
    source: named.builtIns ? resolve(options.builtIns ?? '') : source.name,
    readAt,
    builtIns: storeOf(builtIns, readAt),
    aliases,
    roles: () => roles,
  };
}

function countsOf({ builtIns, aliases = new Map(), roles }: CatalogParts) {
  const kinds = [...(builtIns?.entries.values() ?? [])].map(({ header }) => header.kind);
  const table = new AliasTable(aliases);
  const names = [...aliases.keys()].flatMap((namespace) => table.aliasesBeside(namespace));
  return {
    definitions: kinds.filter((kind) => kind === 'definition').length,
    sets: kinds.filter((kind) => kind === 'set').length,
    aliases: new Set(names.map((name) => name.toLowerCase())).size,
    roles: roles?.().length ?? 0,
  };
}
