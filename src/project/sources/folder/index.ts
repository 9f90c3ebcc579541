// The source that reads every policy object under a folder, where it lies.

import * as z from 'zod';
import { undeclared } from '../../../model/diagnostics.js';
import { isBuiltIn, type PolicyKind } from '../../../model/ids.js';
import { someOf } from '../../../model/wording.js';
import type { ReaderContext } from '../../context.js';
import { type Located, startOf } from '../../documents/located.js';
import { reportTokens } from '../../entries/blanks.js';
import { apparentKindOf, isBareRule, isTemplate, propertiesOf, statedKindOf } from '../../policy-files/classify.js';
import { type FileEntry, readFamily } from '../../policy-files/families.js';
import { word, words } from '../../shapes/conform.js';
import { withPlaceholdersListed } from '../libraries.js';
import { isEmpty, joined, type SourceContent, type SourceKind } from '../source-kind.js';
import { TemplateIndex } from '../template/template-index.js';
import { azOpsScopes } from './azops.js';
import { gettekDefaults } from './gettek.js';
import { declaredBy, type FoundObject } from './objects.js';
import { filesUnder, surveyOf } from './survey.js';
import { readTemplates } from './templates.js';

const shape = z.strictObject({
  folder: z
    .union([word, words.min(1)])
    .describe('A folder of policy files in any layout, or several that belong together.'),
  exclude: words.describe("Patterns of the files and folders to leave unread, from the project's folder.").optional(),
  scope: word.describe('For the objects whose files name none. The default is the root.').optional(),
  storeAt: word.describe('For every definition and set, whatever its files say.').optional(),
});

type FolderSettings = Located<z.infer<typeof shape>>;

export const folderSource: SourceKind<typeof shape> = { key: 'folder', shape, read };

const MAX_FILES_NAMED = 10;

function read(settings: FolderSettings, context: ReaderContext): SourceContent | undefined {
  const { files, diagnostics } = context;
  const before = diagnostics.errorCount;
  const all = wantedFiles(settings, context);
  const scopeOf = azOpsScopes(all, files);
  const index = new TemplateIndex(all, files);
  const ofTemplates = index.allFiles;
  const { families, suspects, rest } = surveyOf(
    all.filter((file) => !ofTemplates.has(file)),
    files,
  );
  const entries = families.flatMap((family) => readFamily(family, { files, diagnostics, isForeign: true }));
  const sorted = entries.map((found) => ({ ...found, kind: kindOf(found), folderScope: scopeOf(found.file) }));
  const objects = sorted.filter(
    (each): each is FoundObject & typeof each => each.kind !== undefined && !isListedBuiltIn(each),
  );
  const deployed = readTemplates(index, scopeOf, context);
  for (const file of new Set([...sorted.flatMap(({ kind, file }) => (kind ? [] : file)), ...suspects])) {
    const remedy = 'Make it one, as JSON in the form that Azure exports, or list it under this source\'s "exclude".';
    diagnostics.warn(
      startOf(file),
      'unread-file',
      'This looks like policy, but is no object that Edict can read.',
      remedy,
    );
  }
  for (const { entry, kind } of objects) if (kind !== 'assignment') reportTokens(entry, diagnostics);
  const own = declaredBy(objects, settings, diagnostics);
  const content = joined([{ ...own, definitions: own.definitions.map(gettekDefaults(files)) }, ...deployed]);
  if (isEmpty(content) && diagnostics.errorCount === before) {
    const message = `There is no policy object in ${[settings.value.folder].flat().join(' or ')}.`;
    diagnostics.warn(
      settings.at('folder'),
      'empty-file',
      message,
      'Correct the path, or remove the source.',
      undeclared('project'),
    );
  }
  const withPolicy = index.withUsedFiles(index.outermost());
  const idle = index.templates.filter((file) => !withPolicy.has(file));
  notePassedOver([...rest, ...idle], sorted.filter(isListedBuiltIn).length, settings.at('folder'), context);
  return { ...content, afterPatches: (drafts) => drafts.map(withPlaceholdersListed) };
}

/** Without what `exclude` names, and what the project's own folders or its templates read. */
function wantedFiles(settings: FolderSettings, { files, diagnostics, readers }: ReaderContext): string[] {
  const all = [
    ...new Set(
      settings
        .at('folder')
        .items()
        .flatMap((folder) => filesUnder(folder, files)),
    ),
  ].filter((file) => readers.isLeftToFolder(file));
  const excluded = settings
    .at('exclude')
    .items()
    .flatMap((pattern) => {
      const matches = files.matching(pattern.text);
      const remedy = 'Patterns start at the project\'s folder, as in "policies/examples/**".';
      if (matches.length === 0)
        diagnostics.warn(pattern, 'unmatched-pattern', `"${pattern.text}" matches no file.`, remedy);
      return matches;
    });
  const unwanted = new Set(excluded);
  return all.filter((file) => !unwanted.has(file));
}

/** A set's list of members looks like a list of assignments, but for their names. */
function kindOf({ entry, fallbackName }: FileEntry): PolicyKind | undefined {
  const [stated, apparent] = [statedKindOf(entry), apparentKindOf(entry)];
  if (stated !== undefined || isTemplate(entry) || isBareRule(entry)) return stated;
  if (entry.has('type') || entry.has('kind') || apparent === 'enrollment') return undefined;
  const isNameless = fallbackName === undefined && !entry.has('name');
  return apparent === 'assignment' && (isNameless || propertiesOf(entry).has('policyDefinitionReferenceId'))
    ? undefined
    : apparent;
}

/** The tools list Microsoft's policies with one's own. A built-in in a file of its own is someone's copy. */
function isListedBuiltIn({ entry, fallbackName }: FileEntry): boolean {
  return fallbackName === undefined && isBuiltIn(entry.at('id').text);
}

function notePassedOver(rest: readonly string[], builtIns: number, at: Located, { diagnostics }: ReaderContext): void {
  const passed = [
    ...(rest.length > 0 ? [`these files hold no policy: ${someOf(rest, MAX_FILES_NAMED)}`] : []),
    ...(builtIns > 0 ? [`the lists hold built-ins (${builtIns}), which are Microsoft's`] : []),
  ];
  if (passed.length > 0) diagnostics.note(at, 'skipped-files', `Passed over: ${passed.join('; ')}.`);
}
