// Finds the sources that would read a repository which has no edict.yaml yet.

import { posix } from 'node:path';
import { groupBy } from '../../model/collections.js';
import type { FoundSource } from '../../model/found-source.js';
import type { Files } from '../documents/files.js';
import { startOf } from '../documents/located.js';
import { azOpsScopes } from './folder/azops.js';
import { filesUnder, holdsPolicy, surveyOf } from './folder/survey.js';
import { TemplateIndex } from './template/template-index.js';

export interface Discovery {
  readonly sources: readonly FoundSource[];
  /** The name of the group at the top of an export, or of the one that most policies are stored at. */
  readonly root?: string;
}

/** Paths that hold examples, tests, retired files or those for another cloud. */
const ASIDE =
  /(^|\/)(docs?|examples?|samples?|tests?|demos?|learn|add-ons|unused|archived?|deprecated|china|gov)([-_][^/]*)?\/|[-_]unused\/|(^|\/)mc-/i;
const ASIDE_FOLDER = new RegExp(`^.*?${ASIDE.source}`, 'i');
/** A template that draws on so many others with policy is how the whole repository is deployed. */
const MIN_MODULES_OF_MAIN = 10;
/** Written in place of a parameter file where the user must choose among several. */
export const TO_CHOOSE = 'CHOOSE-ONE';
const STORED_AT = /managementGroups\/([\w.()-]+)\/providers\/Microsoft\.Authorization\/policy(?:Set)?Definitions/gi;

export function discoverSources(files: Files): Discovery {
  const all = filesUnder(startOf('.').holding('.'), files);
  const libraries = librariesIn(all);
  const others = all.filter(
    (file) => !libraries.some(({ entry }) => file.startsWith(`${entry.alz ?? entry.caf}/`.replace(/^\.\//, ''))),
  );
  const scopeOf = azOpsScopes(others, files);
  const outsideAzOps = others.filter((file) => scopeOf(file) === undefined);
  const { found: templates, used, main } = templatesIn(outsideAzOps, files);
  const { families } = surveyOf(
    others.filter((file) => !used.has(file)),
    files,
  );
  const policies = families.flat().filter((file) => holdsPolicy(files.peek(file)));
  const folders = [...groupBy(policies, (file) => (file.includes('/') ? file.split('/')[0] : '.')).values()].map(
    (own) => folderFor(own, scopeOf, all),
  );
  const whole = folders.find(({ entry }) => entry.folder === '.') && folderFor(policies, scopeOf, all);
  const wanted = policies.filter((file) => !ASIDE.test(file));
  const [top] = wanted.flatMap((file) => /\(([^()/]+)\)\//.exec(scopeOf(file) ? file : '')?.[1] ?? []);
  const stored = wanted.flatMap((file) => [...files.peek(file).matchAll(STORED_AT)].map(([, name = '']) => name));
  const [commonest] = [...groupBy(stored, (name) => name.toLowerCase()).values()].sort((a, b) => b.length - a.length);
  const found = [...libraries, ...(whole ? [whole] : merged(folders)), ...templates];
  const sources = main
    ? found.map((each) => ({ ...each, isAside: each.isAside || each.entry.template !== main }))
    : found;
  return { sources, root: top ?? commonest?.[0] };
}

/** In one source, a policy without an ID is found by the files that refer to it. */
function merged(folders: readonly FoundSource[]): readonly FoundSource[] {
  const read = folders.filter(({ isAside }) => !isAside);
  if (read.length < 2) return folders;
  const [folder = [], exclude = []] = ['folder', 'exclude'].map((key) => read.flatMap(({ entry }) => entry[key] ?? []));
  const layout = [...new Set(read.map((each) => each.layout))].join(', and ');
  const entry = { folder, ...(exclude.length > 0 && { exclude }) };
  return [{ entry, layout, isAside: false }, ...folders.filter(({ isAside }) => isAside)];
}

function librariesIn(all: readonly string[]): FoundSource[] {
  const foldersWith = (sign: RegExp, subfolder: RegExp): string[] => [
    ...new Set(
      all
        .filter((file) => sign.test(posix.basename(file)))
        .map((file) => posix.dirname(file).replace(subfolder, '') || '.'),
    ),
  ];
  const alz = foldersWith(/(^|\.)alz_(library_metadata|architecture_definition)\./i, /(^|\/)architecture_definitions$/);
  const caf = foldersWith(/^archetype_(definition|extension)_/i, /(^|\/)archetype_(definition|extension)s$/);
  return [
    ...alz.map((folder) => ({
      entry: { alz: folder },
      layout: 'an Azure Landing Zones library',
      isAside: alz.length > 1 || ASIDE.test(`${folder}/`),
    })),
    ...caf.map((folder) => ({
      entry: { caf: folder },
      layout: 'a CAF library, which needs "archetypes"',
      isAside: true,
    })),
  ];
}

/** `main` is the one by which the whole repository seems to be deployed. `used` holds every file that belongs to any. */
function templatesIn(all: readonly string[], files: Files): { found: FoundSource[]; used: Set<string>; main?: string } {
  const index = new TemplateIndex(all, files);
  const outermost = index.outermost(index.templates.filter((file) => !ASIDE.test(file)));
  const found = outermost.map((template): FoundSource => {
    const layout = /\.bicep$/i.test(template) ? 'a Bicep template' : 'an ARM template';
    const isAside = ASIDE.test(template);
    const choices = index.parameterFilesOf(template);
    if (choices.length === 0) return { entry: { template }, layout, isAside };
    if (choices.length === 1) return { entry: { template, parameterFile: choices[0] ?? '' }, layout, isAside };
    // Its defaults, or the wrong file's values, could enforce what is not meant to be.
    return { entry: { template, parameterFile: TO_CHOOSE }, layout, isAside, choices };
  });
  const candidates = outermost.filter((file) => !ASIDE.test(file) && index.policyPartsOf(file) >= MIN_MODULES_OF_MAIN);
  const [main] = candidates.sort((a, b) => index.policyPartsOf(b) - index.policyPartsOf(a));
  return { found, used: index.allFiles, main };
}

function folderFor(
  policies: readonly string[],
  scopeOf: (file: string) => string | undefined,
  all: readonly string[],
): FoundSource {
  const wanted = policies.filter((file) => !ASIDE.test(file));
  const own = wanted.length > 0 ? wanted : policies;
  const isExport = own.some((file) => scopeOf(file) !== undefined);
  // The outermost folder, so that a policy that is added beside these is read too.
  const holds = (folder: string): boolean => folder === '.' || own.every((file) => file.startsWith(`${folder}/`));
  const upwards = (path: string): string[] => (path === '.' ? [path] : [path, ...upwards(posix.dirname(path))]);
  const [top = '.'] = upwards(posix.dirname(own[0] ?? ''))
    .filter(holds)
    .slice(-2, -1);
  const asides =
    wanted.length > 0
      ? all.flatMap((file) => (top === '.' || file.startsWith(`${top}/`) ? (ASIDE_FOLDER.exec(file)?.[0] ?? []) : []))
      : [];
  const exclude = [...new Set(asides)].map((folder) => `${folder}**`);
  const isOfAction = own.some((file) => /(^|\/)(policy(set)?|assign\..+)\.json$/.test(file));
  const layout = isExport
    ? 'an export of AzOps'
    : isOfAction
      ? "the layout of Microsoft's GitHub Action"
      : 'policy files';
  return { entry: { folder: top, ...(exclude.length > 0 && { exclude }) }, layout, isAside: wanted.length === 0 };
}
