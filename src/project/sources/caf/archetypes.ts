// What an archetype places at a management group, once its extension and exclusion are applied.

import * as z from 'zod';
import { uniqueBy } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { sameText } from '../../../model/json.js';
import { nearest, suggest } from '../../../model/nearest.js';
import type { Field, Located } from '../../documents/located.js';
import { assignmentFromSource } from '../../entries/assignment.js';
import { reportBlankLists } from '../../entries/blanks.js';
import { overlay, withParameters } from '../../entries/overlay.js';
import { anything, bareValues, conform, truthOf, words } from '../../shapes/conform.js';
import { doubtAssignmentName } from '../libraries.js';
import type { CafLibrary, CafPolicyKind } from './library.js';

export const parametersByAssignment = z.record(z.string(), bareValues);
export const enforcementByAssignment = z.record(
  z.string(),
  z.union([z.boolean(), z.enum(['Default', 'DoNotEnforce'])]),
);

const archetypeShape = z.object({
  policy_assignments: words.optional(),
  policy_definitions: words.optional(),
  policy_set_definitions: words.optional(),
  role_definitions: words.optional(),
  archetype_config: z
    .object({
      parameters: parametersByAssignment.optional(),
      enforcement_mode: enforcementByAssignment.optional(),
      access_control: anything.optional(),
    })
    .optional(),
});

const CHANGES = [
  ['archetype_extension', 'extend_'],
  ['archetype_exclusion', 'exclude_'],
] as const;

const KINDS = {
  policy_definition: 'definition',
  policy_set_definition: 'set',
  policy_assignment: 'assignment',
} as const;

interface Archetype {
  /** The library's files of one kind, filled in for the group. */
  documents(kind: CafPolicyKind): Located[];
  /** The `archetype_config` of the definition, then of the extension. */
  readonly configs: readonly Located[];
}

/** `group` is the ID of the management group that has the archetype. */
export function archetypeAt(
  group: string,
  name: Located,
  library: CafLibrary,
  diagnostics: Diagnostics,
): Archetype | undefined {
  if (!library.has('archetype_definition', name.text)) {
    const own = library.names('archetype_definition');
    const remedy =
      name.text.startsWith('es_') && !library.has('archetype_definition', 'es_root')
        ? "List the module's own modules/archetypes/lib folder before yours."
        : suggest(name.text, own);
    return diagnostics.error(name, 'unknown-archetype', `The library has no archetype "${name.text}".`, remedy);
  }
  const [base, extension, exclusion] = [['archetype_definition', ''] as const, ...CHANGES].map(([kind, prefix]) => {
    const document = library.get(kind, prefix + name.text, group);
    if (document) reportBlankLists(document, diagnostics);
    return document && conform(document, archetypeShape, 'short', diagnostics);
  });
  const added = [base ?? [], extension ?? []].flat();
  const documents = (kind: CafPolicyKind) => {
    const excluded = exclusion?.at(`${kind}s`).items() ?? [];
    const listed = uniqueBy(
      added.flatMap((part) => part.at(`${kind}s`).items()),
      ({ text }) => text,
    );
    const noun = kind.replaceAll('_', ' ');
    const names = listed.map(({ text }) => text);
    for (const entry of excluded.filter(({ text }) => !names.includes(text))) {
      const meant = nearest(entry.text, names);
      const subject = { kind: KINDS[kind], names: meant === undefined ? names : [meant] };
      const message = `${name.text} has no ${noun} "${entry.text}" to exclude.`;
      diagnostics.warn(entry, 'unmatched-exclusion', message, suggest(entry.text, names), subject);
    }
    return listed.flatMap((entry) => {
      if (excluded.some(({ text }) => text === entry.text)) return [];
      if (library.has(kind, entry.text)) return library.get(kind, entry.text, group) ?? [];
      const message = `The library has no ${noun} "${entry.text}".`;
      return diagnostics.error(entry, 'invalid-library', message, suggest(entry.text, library.names(kind))) ?? [];
    });
  };
  doubtConfiguredNames(added, library, diagnostics);
  return { documents, configs: added.map((part) => part.at('archetype_config')) };
}

function doubtConfiguredNames(added: readonly Located[], library: CafLibrary, diagnostics: Diagnostics): void {
  const assigned = added.flatMap((part) => part.at('policy_assignments').items()).map(({ text }) => text);
  for (const config of added.map((part) => part.at('archetype_config'))) {
    for (const [given, entry] of ['parameters', 'enforcement_mode'].flatMap((key) => config.at(key).fields())) {
      if (!library.has('policy_assignment', given)) doubtAssignmentName(given, entry, assigned, diagnostics);
    }
  }
}

/** The module passes over an extension or exclusion that is misnamed, and so deploys what its author did not mean. */
export function warnOfIdleChanges(library: CafLibrary, diagnostics: Diagnostics): void {
  for (const [kind, prefix] of CHANGES) {
    const known = library.names('archetype_definition').map((name) => prefix + name);
    for (const name of library.names(kind).filter((each) => !known.includes(each))) {
      const document = library.get(kind, name);
      const message = `"${name}" changes nothing: it is not ${prefix} followed by the name of an archetype.`;
      if (document) diagnostics.warn(document, 'unknown-archetype', message, suggest(name, known));
    }
  }
}

// A library's assignment with the values that its archetype, the source and its group give it.

/** Each level maps an assignment's name to its parameters, and to its enforcement. */
interface Levels {
  readonly archetype: readonly Located[];
  readonly source: Located;
  readonly group: Located;
}

export function readAssignment(document: Located, levels: Levels, diagnostics: Diagnostics): Located | undefined {
  const written = assignmentFromSource(withAzureEnforcement(document), diagnostics);
  if (written === undefined) return undefined;
  const name = written.at('name').text;
  const given = (level: Located, key: string) => (level.at(key).has(name) ? [level.at(key).at(name)] : []);
  const inArchetype = (key: string) => levels.archetype.flatMap((level) => given(level, key));
  // The module does not merge an assignment's values across its own levels: the last level to have any wins.
  const atGroup = given(levels.group, 'parameters');
  const inherited = atGroup.length > 0 ? [] : inArchetype('parameters').slice(-1);
  const parameters = [...inherited, ...given(levels.source, 'parameters'), ...atGroup];
  const modes = [levels.source, levels.group].flatMap((level) => given(level, 'enforcementMode'));
  const mode = [...inArchetype('enforcement_mode'), ...modes].at(-1);
  const settings = parameters.reduce((current, values) => withParameters(current, values.fields()), written);
  const enforced = mode ? overlay(settings, settings.withFields([['enforcementMode', modeOf(mode)]])) : settings;
  // Every file has a location, which only an identity needs.
  return enforced.at('identity').value === 'none' ? enforced.without('location') : enforced;
}

/** Values that the settings give for an assignment that is not there would otherwise be lost in silence. */
export function checkNames(level: Located, assigned: readonly string[], diagnostics: Diagnostics): void {
  for (const [name, entry] of ['parameters', 'enforcementMode'].flatMap((key) => level.at(key).fields())) {
    if (assigned.some((known) => sameText(known, name))) continue;
    const message = `No archetype here assigns "${name}".`;
    diagnostics.error(entry, 'unknown-assignment', message, suggest(name, new Set(assigned)));
  }
}

/** Files written for the module may say true and false, as its Terraform resource does. */
function withAzureEnforcement(document: Located): Located {
  const properties = document.at('properties');
  const mode = properties.at('enforcementMode');
  if (truthOf(mode.value) === undefined) return document;
  const fields: Field[] = [...properties.without('enforcementMode').fields(), ['enforcementMode', modeOf(mode)]];
  return document.withFields([
    ...document.without('properties').fields(),
    ['properties', properties.withFields(fields)],
  ]);
}

function modeOf(mode: Located): Located {
  const isEnforced = truthOf(mode.value);
  return isEnforced === undefined ? mode : mode.holding(isEnforced ? 'Default' : 'DoNotEnforce');
}
