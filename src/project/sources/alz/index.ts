import * as z from 'zod';
import { memoize, uniqueBy } from '../../../model/collections.js';
import type { ScopeName } from '../../../model/declared.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { sameText } from '../../../model/json.js';
import { suggest } from '../../../model/nearest.js';
import type { ReaderContext } from '../../context.js';
import type { Field, Located } from '../../documents/located.js';
import { assignmentFromSource } from '../../entries/assignment.js';
import { withParameters } from '../../entries/overlay.js';
import { readDefinition, readSet } from '../../entries/policies.js';
import { groupName } from '../../entries/scope-names.js';
import { bareValues, word, words } from '../../shapes/conform.js';
import {
  type IsOwn,
  withoutIncomplete,
  withPlaceholdersListed,
  withPlainMembers,
  withPlainPolicy,
} from '../libraries.js';
import type { SourceContent, SourceKind } from '../source-kind.js';
import { type AlzGroup, type AlzPolicyKind, groupsOf } from './architecture.js';
import { type AlzLibrary, defaultParameters, missingValues, neededOver, readLibrary } from './library.js';

const shape = z.strictObject({
  alz: z.union([word, words]).describe("A library's folder, or a list of folders with dependencies first."),
  architecture: word.describe('Optional if the library has only one.').optional(),
  groups: z
    .record(z.string(), z.union([word, words.min(1), z.literal(false)]))
    .describe("For each of the library's management groups: your name, several, or false for none.")
    .optional(),
  values: bareValues.describe("The library's default values, by name.").optional(),
  overwrite: z.boolean().describe('Let a later folder redefine a name.').optional(),
});

/** An Azure Landing Zones library. Its management groups and custom roles are not created. */
export const alzSource: SourceKind<typeof shape> = { key: 'alz', shape, read };

const FAKE_GROUP = /\/managementGroups\/(placeholder|contoso)$|\$\{/i;

function read(settings: Located<z.infer<typeof shape>>, context: ReaderContext): SourceContent | undefined {
  const { diagnostics } = context;
  const before = diagnostics.errorCount;
  const library = readLibrary(settings.at('alz').items(), settings.value.overwrite ?? false, context);
  const groups = library && groupsOf(library, settings.at('architecture'), diagnostics);
  if (library === undefined || groups === undefined || diagnostics.errorCount > before) return undefined;
  const mapping = settings.at('groups');
  checkMapping(mapping, groups, diagnostics);
  const defaults = defaultParameters(
    library.defaults,
    settings.at('values'),
    [...library.policy_assignment.keys()],
    diagnostics,
  );
  const placed = <T>(kind: AlzPolicyKind, readOne: (document: Located) => T | undefined) =>
    place(groups, mapping, kind, readOne);
  return {
    definitions: placed('policy_definition', (document) => readDefinition(document, diagnostics)).map(
      // The library's own tools take a missing mode for All, where Azure takes it for Indexed.
      ({ item, scope }) => ({ ...item, scope, properties: { mode: 'All', ...item.properties } }),
    ),
    sets: placed('policy_set_definition', (document) => readSet(document, diagnostics)).map(({ item, scope }) => ({
      ...withPlainMembers(item, isOwnOf(library)),
      scope,
    })),
    assignments: placed('policy_assignment', (document) => readAssignment(document, library, defaults, context)).map(
      ({ item, scope, alias }) => ({ settings: item, scope, scopeAlias: alias }),
    ),
    afterPatches: (drafts) =>
      withoutIncomplete(drafts, missingValues, settings.at('values'), diagnostics).map(withPlaceholdersListed),
  };
}

function checkMapping(mapping: Located, groups: readonly AlzGroup[], diagnostics: Diagnostics): void {
  const ids = groups.map(({ id }) => id.value);
  for (const [id, entry] of mapping.fields()) {
    if (ids.some((known) => sameText(known, id))) continue;
    diagnostics.error(entry, 'unknown-group', `The architecture has no group "${id}".`, suggest(id, ids));
  }
}

/** Each document is read once however often it is placed. Groups mapped to one name share what they have in common. */
function place<T>(
  groups: readonly AlzGroup[],
  mapping: Located,
  kind: AlzPolicyKind,
  readOne: (document: Located) => T | undefined,
): { item: T; scope: ScopeName; alias: string }[] {
  const items = new Map<Located, T | undefined>();
  const all = groups.flatMap((group) => {
    const alias = group.id.value;
    const remedy = `Under the source's "groups", write ${alias}: YOUR-GROUP, a list of groups, or false to leave it out.`;
    const mapped = mapping.at(alias).value === false ? [] : mapping.at(alias).items().map(groupName);
    const scopes = mapping.has(alias) ? mapped : [{ ...groupName(group.id), remedy }];
    return scopes.flatMap((scope) => [...group[kind]].map((document) => ({ document, scope, alias })));
  });
  const distinct = uniqueBy(all, ({ document, scope }) => `${scope.text.toLowerCase()} ${document.at('name').text}`);
  return distinct.flatMap(({ document, scope, alias }) => {
    const item = memoize(items, document, () => readOne(document));
    return item === undefined ? [] : [{ item, scope, alias }];
  });
}

/** The library refers to its own policies under a made-up management group: only the last segment counts. */
function isOwnOf(library: AlzLibrary): IsOwn {
  return ({ kind, scope, name }) =>
    library[kind === 'set' ? 'policy_set_definition' : 'policy_definition'].has(name) || FAKE_GROUP.test(scope);
}

function readAssignment(
  document: Located,
  library: AlzLibrary,
  defaults: ReadonlyMap<string, readonly Field[]>,
  { environment: { location }, diagnostics }: ReaderContext,
): Located | undefined {
  const written = assignmentFromSource(
    location ? document.replacing('${default_location}', location) : document,
    diagnostics,
  );
  if (written === undefined) return undefined;
  const settings = withPlainPolicy(written.without('location'), isOwnOf(library));
  const set = library.policy_set_definition.get(settings.at('set').text);
  const declarations = (set ?? library.policy_definition.get(settings.at('policy').text))
    ?.at('properties')
    .at('parameters');
  return withParameters(
    settings,
    neededOver(settings.at('parameters'), defaults.get(written.at('name').text) ?? [], declarations),
  );
}
