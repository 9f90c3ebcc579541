// Joins the files of one object. Collections publish a rule, its parameters and the rest side by side, under names that
// differ only in their endings: such files are a *family*, and each but the main one is a *part*.

import { posix } from 'node:path';
import { groupBy } from '../../model/collections.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { isJsonObject } from '../../model/json.js';
import type { Files } from '../documents/files.js';
import { parseJson } from '../documents/json.js';
import { type Field, type Located, startOf } from '../documents/located.js';
import { parseYaml } from '../documents/yaml.js';
import { apparentKindOf, entriesIn, isBareRule, isTemplate, propertiesOf, statedKindOf } from './classify.js';
import { isExportedWhole } from './powershell.js';

export interface FileEntry {
  readonly entry: Located;
  readonly file: string;
  /** For an entry without a name. Entries of a list have none. */
  readonly fallbackName?: string;
}

interface FamilyContext {
  readonly files: Files;
  readonly diagnostics: Diagnostics;
  /** The files are another tool's, which takes the last of two equal keys. */
  readonly isForeign?: boolean;
}

/** The key that a part fills, by the ending of its name. A header has the name, the mode and the like. */
const PARTS: Readonly<Record<string, string>> = {
  rules: 'policyRule',
  rule: 'policyRule',
  def: 'policyRule',
  definitions: 'policyDefinitions',
  parameters: 'parameters',
  params: 'parameters',
  groups: 'policyDefinitionGroups',
  config: 'header',
  properties: 'header',
  metadata: 'header',
};
/** After a hyphen, such a word is mostly the end of a whole policy's name, as in "deny-open-rules". */
const PART_ENDING = new RegExp(
  `(?:\\.|(?<=(?:^|/)policy(?:set)?)[_-]|(?<=^|/))(${Object.keys(PARTS).join('|')})$`,
  'i',
);
const BODY_KEYS = ['policyRule', 'policyDefinitions'];
/** A file of such a name takes its folder's. */
const COMMON_NAME = /^((azure)?policy(set)?)?$/i;

export function familiesOf(files: Iterable<string>): string[][] {
  return [...groupBy(files, stemOf).values()];
}

/** What the files of a family have in common. */
export function stemOf(file: string): string {
  return withoutExtension(file).replace(PART_ENDING, '');
}

/** Going by its name. */
export function isPart(file: string): boolean {
  return keyOf(file) !== undefined;
}

export function entriesOf(file: string, document: Located | undefined, diagnostics: Diagnostics): FileEntry[] {
  if (document === undefined) return [];
  const { entries, isList } = entriesIn(document);
  const next = ['nextLink', 'skip_token', '$skipToken']
    .map((key) => document.at(key))
    .find(({ text }) => isList && text);
  if (next)
    diagnostics.warn(
      next,
      'unread-file',
      'This is one page of a longer list.',
      'Export the rest too, and remove this key.',
    );
  const fallbackName = isList ? undefined : nameFor(withoutExtension(file));
  return entries.filter((entry) => isExportedWhole(entry, diagnostics)).map((entry) => ({ entry, file, fallbackName }));
}

export function readFamily(family: readonly string[], { files, diagnostics, isForeign }: FamilyContext): FileEntry[] {
  const parse = (file: string): Located | undefined => {
    const source = files.text(file);
    return source && files.parse(source, isForeign && /\.jsonc?$/i.test(file) ? 'lenient' : undefined);
  };
  const read = (file: string): FileEntry[] => entriesOf(file, parse(file), diagnostics);
  const isWhole = (file: string): boolean =>
    keyOf(file) === undefined ||
    (family.length === 1 && keyOf(file) !== 'policyRule') ||
    holdsObject(files.peek(file), file);
  const [wholes, parts] = [family.filter(isWhole), family.filter((file) => !isWhole(file))];
  const partFor = (key: string): Located | null | undefined => {
    const own = parts.filter((each) => keyOf(each) === key);
    const [first, second] = own;
    if (first === undefined) return null;
    if (second && key !== 'header')
      return diagnostics.error(
        startOf(second),
        'duplicate-key',
        `${first} gives "${key}" too.`,
        'Keep one of the two files.',
      );
    const documents = own.flatMap((file) => parse(file) ?? []);
    if (documents.length < own.length) return undefined;
    return key === 'header'
      ? startOf(first).withFields(documents.flatMap(headerFields))
      : documents.map((each) => unwrapped(each, key))[0];
  };
  const mains = wholes.filter((file) => keyOf(file) === undefined);
  const others = wholes.filter((file) => !mains.includes(file)).flatMap(read);
  if (mains.length > 0) return [...mains.flatMap(read).flatMap((found) => completed(found, partFor) ?? []), ...others];
  const body = parts.find((file) => BODY_KEYS.includes(keyOf(file) ?? ''));
  if (body === undefined) return [...parts.flatMap(read), ...others];
  const found = { entry: startOf(body).holding({}), file: body, fallbackName: nameFor(stemOf(body)) };
  return [...(completed(found, partFor) ?? []), ...others];
}

/** Fills what an entry lacks from its parts: null for none, and undefined for one that cannot be read. */
function completed(found: FileEntry, partFor: (key: string) => Located | null | undefined): [FileEntry] | undefined {
  const { entry, fallbackName } = found;
  const properties = propertiesOf(entry);
  if (fallbackName === undefined || !isJsonObject(properties.value) || isTemplate(entry)) return [found];
  const lacks = (key: string): boolean => ['', '{}', '[]'].includes(properties.at(key).text);
  const hasBody = !BODY_KEYS.every(lacks) || properties.has('members');
  // Beside a whole policy, a part is a copy, and may be stale.
  const needs: Readonly<Record<string, boolean>> = {
    policyRule: !hasBody,
    policyDefinitions: !hasBody,
    parameters: !hasBody || /\bparameters\(/i.test(properties.text),
    policyDefinitionGroups: !hasBody || /"groupNames"/i.test(properties.text),
  };
  const parts = Object.keys(needs)
    .filter((key) => needs[key] && lacks(key))
    .map((key) => [key, partFor(key)] as const);
  const header = partFor('header');
  if (header === undefined || parts.some(([, part]) => part === undefined)) return undefined;
  const fields = [
    ...(header?.fields() ?? []).filter(([key]) => lacks(key) && !entry.has(key)),
    ...parts.flatMap(([key, part]): Field[] => (part ? [[key, part]] : [])),
  ];
  if (fields.length === 0) return [found];
  const rule = isBareRule(entry)
    ? ([['policyRule', entry]] as const)
    : properties.without(...fields.map(([key]) => key)).fields();
  const filled = properties.withFields([...rule, ...fields]);
  const whole =
    properties === entry ? filled : entry.withFields([...entry.without('properties').fields(), ['properties', filled]]);
  return [{ ...found, entry: whole }];
}

/** A lone `name` is a title, as the folder's name is the definition's. */
function headerFields(header: Located): Field[] {
  if (header.has('properties')) return [...header.without('properties').fields(), ...header.at('properties').fields()];
  if (!['name', 'displayName', 'description', 'mode', 'metadata'].some((key) => header.has(key)))
    return [['metadata', header]];
  const isTitle = header.has('name') && !header.has('displayName');
  return isTitle ? [...header.without('name').fields(), ['displayName', header.at('name')]] : header.fields();
}

function keyOf(file: string): string | undefined {
  return PARTS[PART_ENDING.exec(withoutExtension(file))?.[1]?.toLowerCase() ?? ''];
}

/** Whether a file that is named as a part is more than that. */
function holdsObject(text: string, file: string): boolean {
  const syntax = /\.json/i.test(file) ? parseJson : parseYaml;
  const document = startOf(file).holding(syntax(text).value);
  const isObject = (entry: Located): boolean => {
    const isWrapped = entry.fields().length === 1 && !entry.has('properties');
    const kind = apparentKindOf(entry);
    if (kind === 'assignment') return entry.has('properties') || entry.has('name');
    return (
      isTemplate(entry) ||
      entry.has('members') ||
      (!isWrapped && kind !== undefined) ||
      (keyOf(file) !== 'header' && statedKindOf(entry) !== undefined)
    );
  };
  return entriesIn(document).entries.some(isObject);
}

/** Some parts repeat their key around their content. */
function unwrapped(document: Located, key: string): Located {
  const inner = document.at(key);
  const isDeclaration = isJsonObject(inner.value) && typeof inner.at('type').value === 'string';
  const isAlone = document.without('$schema', 'contentVersion').fields().length === 1;
  return isAlone && inner.value !== undefined && !isDeclaration ? inner : document;
}

function nameFor(stem: string): string {
  const [folder, name] = [stem.slice(0, stem.lastIndexOf('/') + 1), stem.slice(stem.lastIndexOf('/') + 1)];
  const isOwnFolder = /^(definitions|sets|assignments|exemptions|enrollments)?\/?$/i.test(folder);
  return COMMON_NAME.test(name) && (!isOwnFolder || !/^policy/i.test(name)) ? posix.basename(folder) : name;
}

function withoutExtension(file: string): string {
  return file.slice(0, file.length - posix.extname(file).length);
}
