import { VALUES_PER_OBJECT } from '../../model/budget.js';
import type { DeclaredProject, ScopeName } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { exemptionsOf, NO_OBJECT, type Subject, undeclared } from '../../model/diagnostics.js';
import { type PolicyKind, parseObjectId } from '../../model/ids.js';
import { isAttachment } from '../../model/kinds/index.js';
import { flatMapEach, type Work } from '../../model/work.js';
import type { ReaderContext } from '../context.js';
import { extensionOf } from '../documents/files.js';
import type { Located } from '../documents/located.js';
import { declareAssignment, draftAssignments } from '../entries/assignment.js';
import { attachmentRows, readAttachment } from '../entries/attachment.js';
import { isAzureForm } from '../entries/azure-entry.js';
import { reportBlanks, reportUnfilled } from '../entries/blanks.js';
import { forEnvironment } from '../entries/overlay.js';
import { readDefinition, readSet } from '../entries/policies.js';
import { readRuleTests } from '../entries/rule-tests.js';
import { scopeName } from '../entries/scope-names.js';
import { apparentKindOf, isTemplate, statedKindOf } from '../policy-files/classify.js';
import { entriesOf, type FileEntry, familiesOf, readFamily, stemOf } from '../policy-files/families.js';
import { conform, word } from '../shapes/conform.js';
import { scopeSettings } from '../shapes/entries.js';
import { type Folder, listFolder } from './listing.js';
import { withoutExamples } from './published.js';

export type Declarations = Pick<DeclaredProject, Folder>;

/** In place of the scope of a file that only other environments have. */
const LEFT_OUT = null;

const DEFINITION_KEYS = ['name', 'properties', 'policyRule', 'displayName', 'mode', 'parameters', 'if', 'value'];

const KINDS: Readonly<Record<Folder, PolicyKind | undefined>> = {
  definitions: 'definition',
  sets: 'set',
  assignments: 'assignment',
  exemptions: 'exemption',
  enrollments: 'enrollment',
  tests: undefined,
};

export const FOLDERS = Object.keys(KINDS) as Folder[];

/** Reads the project's own folders. */
export function* readFolders(storeAt: Located, context: ReaderContext): Work<Declarations> {
  const { diagnostics } = context;
  const scopes = storedScopes(storeAt, context);
  const stored = <T>(policy: T | undefined, { entry, file }: FileEntry) => {
    const scope = scopes.get(file);
    const exportedFrom = scope === undefined && parseObjectId(entry.at('id').text)?.scope;
    return policy && scope !== LEFT_OUT ? [{ ...policy, scope, ...(exportedFrom && { exportedFrom }) }] : [];
  };
  return {
    definitions: yield* readFolder('definitions', context, (found) =>
      stored(readDefinition(found.entry, diagnostics, found.fallbackName), found),
    ),
    sets: yield* readFolder('sets', context, (found) =>
      stored(readSet(found.entry, diagnostics, found.fallbackName), found),
    ),
    assignments: yield* readFolder('assignments', context, ({ entry, fallbackName }) =>
      draftAssignments(entry, context, fallbackName).flatMap((draft) => declareAssignment(draft, context) ?? []),
    ),
    exemptions: yield* readFolder('exemptions', context, ({ entry, fallbackName }) =>
      [readAttachment('exemption', entry, context, fallbackName) ?? []].flat(),
    ),
    enrollments: yield* readFolder('enrollments', context, ({ entry, fallbackName }) =>
      [readAttachment('enrollment', entry, context, fallbackName) ?? []].flat(),
    ),
    tests: yield* readFolder('tests', context, ({ entry }) => readRuleTests(entry, diagnostics)),
  };
}

type FolderItem = Declarations[Folder][number];

/** What is said of an entry is about its objects. What is said of a file is about those that it fails to declare. */
function readFolder<T extends FolderItem>(
  folder: Folder,
  context: ReaderContext,
  readEntry: (found: FileEntry) => T[],
): Work<T[]> {
  const { diagnostics, budget } = context;
  const kind = KINDS[folder];
  const subjectOf = (declared: readonly T[], written: readonly string[] = []): Subject => {
    const names = [
      ...written,
      ...declared.flatMap((each) =>
        'target' in each && 'policy' in each.target ? (exemptionsOf(each.name).names ?? []) : each.name,
      ),
    ];
    return kind ? { kind, names: [...new Set(names)].filter(Boolean) } : NO_OBJECT;
  };
  const read = (found: FileEntry): T[] => {
    const { entry, fallbackName = '' } = found;
    budget.spend(VALUES_PER_OBJECT, () => `the entries of ${found.file}`, entry.position);
    if (!isAtHome(entry, folder, diagnostics)) return [];
    const readWhole = (): T[] => {
      if (kind)
        reportBlanks(entry, kind === 'definition' || isAzureForm(entry) || entry.has('policyDefinitions'), context);
      if (kind === 'definition' || kind === 'set') reportUnfilled(entry, context);
      return readEntry(found);
    };
    // An entry that yields nothing, or has lost its name, may be why a live object looks unwanted.
    return diagnostics.about(readWhole, (declared) => ({
      ...subjectOf(declared, [entry.at('name').text || fallbackName]),
      ...(kind && (declared.length === 0 || entry.at('name').value === null) && { undeclared: true }),
    }));
  };
  const readAll = function* (): Work<T[]> {
    return yield* flatMapEach(yield* entriesIn(folder, context), read);
  };
  return diagnostics.aboutWork(readAll(), (declared, { code, file = '' }) => {
    if (!code.endsWith('encoding')) return kind ? undeclared(kind) : NO_OBJECT;
    return subjectOf(declared.filter(({ origin }) => stemOf(origin.file) === stemOf(file)));
  });
}

function entriesIn(folder: Folder, context: ReaderContext): Work<FileEntry[]> {
  const { files, diagnostics } = context;
  const listed = listFolder(folder, context);
  if (folder === 'definitions' || folder === 'sets') {
    const own = withoutExamples(listed, folder === 'sets' ? 'policyDefinitions' : 'policyRule', files);
    return flatMapEach(familiesOf(own), (family) => readFamily(family, context));
  }
  return flatMapEach(listed, (file) => {
    if (extensionOf(file) !== '.csv') return entriesOf(file, files.document(file), diagnostics);
    const source = files.text(file);
    return source
      ? attachmentRows(folder === 'enrollments' ? 'enrollment' : 'exemption', source, diagnostics).map((entry) => ({
          entry,
          file,
        }))
      : [];
  });
}

function isAtHome(entry: Located, folder: Folder, diagnostics: Diagnostics): boolean {
  const [stated, apparent] = [statedKindOf(entry), apparentKindOf(entry)];
  // An exemption taken for an enrollment, or the reverse, would do the opposite of what is meant.
  const isSure = apparent !== 'exemption' && isAttachment({ kind: stated ?? '' });
  const kinds = isSure ? [stated] : apparent === 'enrollment' ? ['exemption', apparent] : [apparent];
  const homes = FOLDERS.filter((each) => KINDS[each] && kinds.includes(KINDS[each]));
  if (homes.length > 0 && !homes.includes(folder)) {
    diagnostics.error(entry, 'wrong-folder', `This belongs in ${homes[0]}/, not in ${folder}/.`, 'Move it there.');
    return false;
  }
  if (isTemplate(entry)) {
    const remedy = `Move it out of ${folder}/, and list it in edict.yaml: sources: [{ template: FILE }].`;
    diagnostics.error(entry, 'wrong-folder', 'This is a deployment template.', remedy);
    return false;
  }
  // Published collections keep sample data among their definitions.
  if (folder !== 'definitions' || entry.fields().length < 2 || DEFINITION_KEYS.some((key) => entry.has(key)))
    return true;
  const message = 'This is not a policy definition, so it is left out.';
  diagnostics.warn(entry, 'unread-file', message, 'Move it out of definitions/.');
  return false;
}

/** The scope for each file that `storeAt` matches. Where several patterns match, the longest wins. */
function storedScopes(storeAt: Located, context: ReaderContext): Map<string, ScopeName | typeof LEFT_OUT> {
  const { files, diagnostics, variables } = context;
  const scopes = new Map<string, ScopeName | typeof LEFT_OUT>();
  for (const [pattern, written] of storeAt.fields().sort(([a], [b]) => a.length - b.length)) {
    const chosen = written.has('scope') ? forEnvironment(written, scopeSettings, context)?.at('scope') : written;
    const filled = chosen && variables.fill(chosen);
    const scope = filled && conform(filled, word, 'short', diagnostics);
    const matches = files.matching(pattern);
    if (matches.length === 0) {
      const remedy = 'Patterns start at the project\'s folder, as in "definitions/data/**".';
      const subject = undeclared(/^(\.[\\/])?set/i.test(pattern) ? 'set' : 'definition');
      diagnostics.warn(written, 'unmatched-pattern', `"${pattern}" matches no file.`, remedy, subject);
    }
    if (scope || !chosen) for (const file of matches) scopes.set(file, scope ? scopeName(scope) : LEFT_OUT);
  }
  return scopes;
}
