// Which reader a file belongs to, where a project lies inside the repository that its sources read.

import { SETTINGS_FILES } from '../disk/project-folder.js';
import type { Files } from './documents/files.js';
import type { Located } from './documents/located.js';
import { TemplateIndex } from './sources/template/template-index.js';

const OWN_FILE = /^(definitions|sets|assignments|exemptions|enrollments|tests)\//i;

/** It holds for every environment alike, so that no file passes to another reader where its source is left out. */
export class FileReaders {
  readonly #files: Files;
  readonly #folders: readonly string[];
  readonly #templates: readonly string[];
  readonly #excluded: ReadonlySet<string>;
  readonly #settings: readonly string[];
  #used: ReadonlySet<string> | undefined;

  constructor(settings: Located, files: Files) {
    const forms = (entry: Located): Located[] => [
      entry,
      ...entry
        .at('environments')
        .fields()
        .map(([, form]) => form),
    ];
    const paths = (entries: readonly Located[], ...keys: string[]): string[] =>
      entries
        .flatMap((entry) =>
          keys.flatMap((key) =>
            entry
              .at(key)
              .items()
              .map(({ text }) => text),
          ),
        )
        .map((path) => files.nameOf(path.replace(/[^/]*\$\{.*/, '')));
    const sources = settings.at('sources').items().flatMap(forms);
    this.#files = files;
    this.#folders = paths(sources, 'folder');
    this.#excluded = new Set(
      sources.flatMap((each) => each.at('exclude').items()).flatMap(({ text }) => files.matching(text)),
    );
    this.#templates = paths(sources, 'template', 'parameterFile');
    this.#settings = [...SETTINGS_FILES, ...paths(forms(settings), 'emulator', 'builtIns', 'catalog')];
  }

  get hasSources(): boolean {
    return this.#folders.length + this.#templates.length > 0;
  }

  /** Whether the project's own folders must leave a file or folder to a source. */
  isOfSource(path: string): boolean {
    const isRead = (folder: string): boolean => (folder === '.' ? !OWN_FILE.test(`${path}/`) : liesIn(path, folder));
    return (
      this.#folders.some(isRead) ||
      this.#excluded.has(path) ||
      (/\.bicep(param)?$/i.test(path) ? this.isOfTemplate(path) : this.#templates.includes(path))
    );
  }

  /** Whether some source reads a part of this folder. */
  reachesInto(folder: string): boolean {
    return this.isOfSource(folder) || [...this.#folders, ...this.#templates].some((path) => liesIn(path, folder));
  }

  holdsFolderSource(folder: string): boolean {
    return this.#folders.some((path) => liesIn(path, folder));
  }

  /** Whether a `folder` source that holds the file is the one to read it. */
  isLeftToFolder(file: string): boolean {
    const isOwn = (OWN_FILE.test(file) && !this.isOfSource(file)) || this.#settings.some((path) => liesIn(file, path));
    return !isOwn && !this.isOfTemplate(file);
  }

  /** Whether a `template` source reads the file. */
  isOfTemplate(file: string): boolean {
    this.#used ??= new TemplateIndex([], this.#files).withUsedFiles(this.#templates);
    return this.#used.has(file);
  }
}

function liesIn(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}
