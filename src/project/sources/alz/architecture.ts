// Works out what a library's architecture places at each management group.

import * as z from 'zod';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { suggest } from '../../../model/nearest.js';
import type { Located } from '../../documents/located.js';
import { reportBlankLists } from '../../entries/blanks.js';
import { anything, conform, word, words } from '../../shapes/conform.js';
import type { AlzLibrary } from './library.js';

const ALZ_POLICY_KINDS = ['policy_definition', 'policy_set_definition', 'policy_assignment'] as const;

export type AlzPolicyKind = (typeof ALZ_POLICY_KINDS)[number];
type Contents = Readonly<Record<AlzPolicyKind, ReadonlySet<Located>>>;

export interface AlzGroup extends Contents {
  readonly id: Located<string>;
}

const ignored = anything.optional();
const groupsShape = z.array(
  z.object({ id: word, archetypes: words, display_name: ignored, parent_id: ignored, exists: ignored }),
);

export function groupsOf(library: AlzLibrary, wanted: Located, diagnostics: Diagnostics): AlzGroup[] | undefined {
  const architectures = library.architecture_definition;
  const [only, second] = architectures.keys();
  const name = wanted.text || (second === undefined && only) || '';
  const architecture = architectures.get(name);
  if (architecture === undefined) {
    const message = name ? `The library has no architecture "${name}".` : 'The source must name its "architecture".';
    return diagnostics.error(wanted, 'unknown-architecture', message, suggest(name, architectures.keys()));
  }
  const listed = architecture.at('management_groups');
  if (listed.items().length === 0) {
    const remedy = 'List them under "management_groups".';
    return diagnostics.error(listed, 'invalid-library', 'The architecture has no groups.', remedy);
  }
  const groups = conform(listed, groupsShape, 'azure', diagnostics);
  return groups?.items().map((group) => {
    const names = group.at('archetypes').items();
    const archetypes = names.map((archetype) => contentsOf(archetype, library, [], diagnostics));
    const id = group.at('id');
    return {
      id: id.holding(id.text),
      ...byKind((kind) => archetypes.flatMap((contents) => [...contents[kind]])),
    };
  });
}

function byKind(documents: (kind: AlzPolicyKind) => readonly Located[]): Contents {
  return Object.fromEntries(ALZ_POLICY_KINDS.map((kind) => [kind, new Set(documents(kind))])) as unknown as Contents;
}

/** `derived` holds the overrides that led here. */
function contentsOf(
  name: Located,
  library: AlzLibrary,
  derived: readonly Located[],
  diagnostics: Diagnostics,
): Contents {
  const key = name.text;
  const [archetype, override] = [library.archetype_definition.get(key), library.archetype_override.get(key)];
  const listed = (document: Located, kind: AlzPolicyKind, suffix = '') =>
    document
      .at(`${kind}s${suffix}`)
      .items()
      .flatMap((item) => lookUp(item, kind, library, diagnostics) ?? []);
  if (override && (archetype || derived.includes(override))) {
    const message = `The override "${key}" ${archetype ? 'has the name of an archetype' : 'is based on itself'}.`;
    diagnostics.error(override.at('name'), 'invalid-library', message, 'Give it a name of its own and another base.');
  } else if (archetype) {
    checkKeys(archetype, [''], diagnostics);
    return byKind((kind) => listed(archetype, kind));
  } else if (override) {
    checkKeys(override, ['_to_add', '_to_remove'], diagnostics);
    const base = contentsOf(override.at('base_archetype'), library, [...derived, override], diagnostics);
    return byKind((kind) => {
      const removed = listed(override, kind, '_to_remove');
      return [...base[kind], ...listed(override, kind, '_to_add')].filter((document) => !removed.includes(document));
    });
  } else if (key !== 'empty') {
    const known = [...library.archetype_definition.keys(), ...library.archetype_override.keys()];
    diagnostics.error(name, 'invalid-library', `The library has no archetype "${key}".`, suggest(key, known));
  }
  return byKind(() => []);
}

/** A misspelt list would otherwise read as an empty one. */
function checkKeys(document: Located, suffixes: readonly string[], diagnostics: Diagnostics): void {
  const lists = [...ALZ_POLICY_KINDS, 'role_definition'].flatMap((kind) =>
    suffixes.map((suffix) => `${kind}s${suffix}`),
  );
  const keys = [...lists, 'name', 'description', 'base_archetype'];
  conform(document, z.object(Object.fromEntries(keys.map((key) => [key, ignored]))), 'short', diagnostics);
  reportBlankLists(document, diagnostics);
}

function lookUp(
  name: Located,
  kind: AlzPolicyKind,
  library: AlzLibrary,
  diagnostics: Diagnostics,
): Located | undefined {
  const key = name.text;
  const message = `The library has no ${kind.replaceAll('_', ' ')} "${key}".`;
  return (
    library[kind].get(key) ?? diagnostics.error(name, 'invalid-library', message, suggest(key, library[kind].keys()))
  );
}
