// The files of Azure Landing Zones libraries, which are told apart by name: `*.alz_policy_assignment.json` and so on.

import { posix } from 'node:path';
import * as z from 'zod';
import { addTo } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { sameText } from '../../../model/json.js';
import { suggest } from '../../../model/nearest.js';
import { newestFirst } from '../../../model/versions.js';
import type { ReaderContext } from '../../context.js';
import { DOCUMENT_EXTENSIONS, extensionOf } from '../../documents/files.js';
import { type Field, type Located, startOf } from '../../documents/located.js';
import { reportNameless } from '../../entries/policies.js';
import { conform, text, word, words } from '../../shapes/conform.js';
import { doubtAssignmentName, type NeededValue, PLACEHOLDER } from '../libraries.js';

const NAMED_KINDS = [
  'policy_definition',
  'policy_set_definition',
  'policy_assignment',
  'archetype_definition',
  'archetype_override',
  'architecture_definition',
] as const;

type NamedKind = (typeof NAMED_KINDS)[number];

/** Documents by the `name` inside them, and the entries of every `defaults` list. */
export type AlzLibrary = Readonly<Record<NamedKind | 'defaults', Map<string, Located>>>;

/** `folders` lists dependencies first. Undefined if any file cannot be read. */
export function readLibrary(
  folders: readonly Located[],
  overwrite: boolean,
  context: ReaderContext,
): AlzLibrary | undefined {
  const { files, diagnostics } = context;
  const before = diagnostics.errorCount;
  const named = Object.fromEntries(NAMED_KINDS.map((kind) => [kind, new Map()]));
  const library = { ...named, defaults: new Map() } as unknown as AlzLibrary;
  for (const [index, folder] of folders.entries()) {
    files.libraries.push(files.nameOf(folder.text));
    const own = new Set<Located>();
    const mayReplace = (other: Located): boolean | 'version' => (own.has(other) ? 'version' : overwrite);
    const listed = files.list(folder.text, folder).filter((file) => /(^|\.)alz_/i.test(posix.basename(file)));
    if (listed.length === 0 && diagnostics.errorCount === before) {
      const remedy = 'Name a folder such as platform/alz of the Azure Landing Zones library.';
      diagnostics.error(folder, 'invalid-library', `${folder.text} holds no library files.`, remedy);
    }
    for (const file of listed) {
      const kind = /(?:^|\.)alz_(\w+)\.\w+$/.exec(posix.basename(file).toLowerCase())?.[1];
      const namedKind = NAMED_KINDS.find((known) => known === kind);
      const isRead = namedKind || kind === 'policy_default_values' || kind === 'library_metadata';
      const document =
        isRead && DOCUMENT_EXTENSIONS.includes(extensionOf(file))
          ? files.document(file)
          : reportUnread(file, kind, diagnostics);
      if (document === undefined) continue;
      own.add(document);
      if (namedKind) add(library[namedKind], document.at('name'), document, mayReplace, context);
      else if (kind === 'policy_default_values') {
        for (const entry of defaultsIn(document, diagnostics))
          add(library.defaults, entry.at('default_name'), entry, () => overwrite, context);
      } else if (index === 0) reportDependencies(document, folder, context);
    }
  }
  return diagnostics.errorCount === before ? library : undefined;
}

/** Without an override or a newer version, the library would deploy another in its place. */
function reportUnread(file: string, kind: string | undefined, diagnostics: Diagnostics): undefined {
  if (kind === 'role_definition' || extensionOf(file) === '.md') return undefined;
  const remedy = `End its name in .alz_KIND.json or .yaml, where KIND is one of ${NAMED_KINDS.join(', ')}.`;
  return diagnostics.warn(startOf(file), 'unread-file', 'A file with this name is not read.', remedy);
}

/** One library may hold several versions of a name, of which the newest is deployed. */
function add(
  documents: Map<string, Located>,
  written: Located,
  document: Located,
  mayReplace: (other: Located) => boolean | 'version',
  { diagnostics }: ReaderContext,
): void {
  const name = written.value;
  if (typeof name !== 'string') {
    reportNameless(document, diagnostics);
    return;
  }
  const other = documents.get(name);
  const rule = other === undefined || mayReplace(other);
  const order = other && rule === 'version' ? newestFirst(versionOf(document), versionOf(other)) : 0;
  if (rule === true || order < 0) documents.set(name, document);
  else if (order === 0) {
    const remedy = rule
      ? 'Remove one of them.'
      : 'Rename it, or set "overwrite: true" on the source to let later folders win.';
    const message = `"${name}" is also defined in ${other?.position.file}.`;
    diagnostics.error(written, 'invalid-library', message, remedy);
  }
}

function versionOf(document: Located): string {
  return document.at('properties').at('version').text || '0.0.0';
}

function reportDependencies(metadata: Located, folder: Located, { diagnostics }: ReaderContext): void {
  for (const dependency of metadata.at('dependencies').items()) {
    const name = ['path', 'ref', 'custom_url'].flatMap((key) => dependency.at(key).text || []).join(' ');
    const remedy = `Fetch it, and list its folder first: alz: [FOLDER, ${folder.text}].`;
    diagnostics.error(folder, 'missing-dependency', `This library depends on ${name}.`, remedy);
  }
}

// A library's default values: names that the user gives a value once, for the parameters of several assignments.

/** Stands in for a value that was not given, until it is known whether a patch makes it needless. */
class MissingValue {
  readonly name: string;
  readonly description: string;
  readonly type: string;

  constructor(name: string, description: string, type = '') {
    this.name = name;
    this.description = description;
    this.type = type;
  }
}

const defaultsShape = z.object({
  defaults: z.array(
    z.object({
      default_name: word,
      description: text.optional(),
      policy_assignments: z.array(z.object({ policy_assignment_name: word, parameter_names: words })),
    }),
  ),
});

function defaultsIn(document: Located, diagnostics: Diagnostics): Located[] {
  return conform(document, defaultsShape, 'azure', diagnostics)?.at('defaults').items() ?? [];
}

/** The parameters that the defaults fill, by assignment name. */
export function defaultParameters(
  defaults: AlzLibrary['defaults'],
  values: Located,
  assignments: readonly string[],
  diagnostics: Diagnostics,
): Map<string, Field[]> {
  const names = [...defaults.keys()];
  for (const [name, value] of values.fields()) {
    if (names.some((known) => sameText(known, name))) continue;
    diagnostics.error(value, 'unknown-value', `The library has no default value "${name}".`, suggest(name, names));
  }
  const parameters = new Map<string, Field[]>();
  for (const [name, entry] of defaults) {
    const given = values.at(name);
    const uses = entry.at('policy_assignments').items();
    const filled = uses.map((use) => use.at('policy_assignment_name').text);
    const unfilled = assignments.filter((each) => !filled.includes(each));
    const value = given.holding(given.value ?? new MissingValue(name, entry.at('description').text));
    for (const use of uses) {
      const assignment = use.at('policy_assignment_name').text;
      if (!assignments.includes(assignment)) doubtAssignmentName(assignment, use, unfilled, diagnostics);
      for (const parameter of use.at('parameter_names').items()) addTo(parameters, assignment, [parameter.text, value]);
    }
  }
  return parameters;
}

/**
 * Of the values that were not given, only those for which the assignment's own will not do. An empty one does only where
 * the library's policy has that default too: an empty list of allowed regions would deny everything. And nothing can be
 * deployed in an empty subscription.
 */
export function neededOver(own: Located, defaults: readonly Field[], declarations: Located | undefined): Field[] {
  return defaults.flatMap(([parameter, field]): Field[] => {
    if (!(field.value instanceof MissingValue)) return [[parameter, field]];
    const [{ value, text }, declaration] = [own.at(parameter), declarations?.at(parameter)];
    const isEmpty = ['', '[]', '{}'].includes(text);
    const isDefault = JSON.stringify(value) === JSON.stringify(declaration?.at('defaultValue').value);
    const isUsable = isEmpty
      ? isDefault && !/subscription_?id$/i.test(field.value.name)
      : !PLACEHOLDER.test(JSON.stringify(value)) && !/^defaultString\d*$|^placeholder$/i.test(text);
    if (value !== undefined && isUsable) return [];
    const type =
      declaration?.at('type').text || (value === undefined ? '' : Array.isArray(value) ? 'array' : typeof value);
    return [
      [parameter, field.holding(new MissingValue(field.value.name, field.value.description, type.toLowerCase()))],
    ];
  });
}

/** The values that an assignment still needs. */
export function missingValues(settings: Located): NeededValue[] {
  const parameters = settings.at('parameters').fields();
  return parameters.flatMap(([, { value }]) => (value instanceof MissingValue ? [value] : []));
}
