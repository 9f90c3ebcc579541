// A missing folder leaves its kind unmanaged, and an empty one means that none are wanted.
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { undeclared } from '../../model/diagnostics.js';
import { COLLECTIONS, POLICY_KINDS, type PolicyKind } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { nearest } from '../../model/nearest.js';
import { extensionOf } from '../documents/files.js';
import { startOf } from '../documents/located.js';
import { isPlainlyNoPolicy } from '../folders/listing.js';
import type { Documents } from './documents.js';
import type { Settings } from './settings.js';

const JSON_EXTENSIONS = ['.json', '.jsonc'];
export class Folders {
  readonly #settings: Settings;
  readonly #documents: Documents;

  constructor(settings: Settings, documents: Documents) {
    this.#settings = settings;
    this.#documents = documents;
  }

  get managed(): PolicyKind[] {
    return POLICY_KINDS.filter((kind) => this.#exists(this.#folderOf(kind)));
  }

  all(kind: PolicyKind): string[] {
    return this.#list(this.#folderOf(kind));
  }

  /** The files that declare objects of a kind. */
  declaring(kind: PolicyKind): string[] {
    const extensions = kind === 'exemption' ? [...JSON_EXTENSIONS, '.csv'] : JSON_EXTENSIONS;
    const excluded = this.#settings.excludedFiles[kind] ?? [];
    return this.all(kind).filter((file) => {
      if (extensions.includes(extensionOf(file))) return !excluded.some((name) => sameText(name, posix.basename(file)));
      if (isPlainlyNoPolicy(file) || /\.(csv|xlsx?|ods)$/i.test(file)) return false;
      const remedy = `End its name in ${extensions.join(' or ')}, or move it out of this folder.`;
      return this.#documents.diagnostics.warn(
        startOf(file),
        'unread-file',
        'EPAC does not read this kind of file.',
        remedy,
        undeclared(kind),
      );
    });
  }

  /** Warns of what is in the repository for this environment, or may be meant for it, and is not deployed. */
  reportUnread(): void {
    const { diagnostics } = this.#documents;
    const { environment, selectors } = this.#settings;
    const enrollments = this.#list(`policyEnrollments/${environment.name}`).filter((file) =>
      JSON_EXTENSIONS.includes(extensionOf(file)),
    );
    for (const file of enrollments) {
      const message = 'Edict does not manage enrollments, so this one is neither written nor deleted.';
      diagnostics.warn(startOf(file), 'unmanaged-enrollment', message, 'Deploy it with EPAC or another tool.');
    }
    if (this.#exists(this.#folderOf('exemption'))) {
      const loose = this.#list(COLLECTIONS.exemption).filter((file) => /^[^/]+\/[^/]+\.(jsonc?|csv)$/i.test(file));
      for (const file of loose) {
        const remedy = 'Put it in a folder named after its pacSelector.';
        diagnostics.warn(startOf(file), 'unread-file', 'EPAC reads no file here.', remedy, undeclared('exemption'));
      }
      return;
    }
    for (const file of this.#list(COLLECTIONS.exemption)) {
      const [, folder = '', inner] = file.split('/');
      const isData = [...JSON_EXTENSIONS, '.csv'].includes(extensionOf(file));
      if (
        !isData ||
        (inner !== undefined && (selectors.includes(folder) || nearest(folder, selectors) !== environment.name))
      )
        continue;
      const message = `This file is not read: there is no folder ${this.#folderOf('exemption')}, so exemptions are left alone.`;
      // An assignment must not begin to enforce without the exemptions that were meant for this very environment.
      const subject = { kind: inner === undefined ? 'exemption' : 'assignment' } as const;
      diagnostics.warn(
        startOf(file),
        'unknown-selector',
        message,
        'Put it in a folder named after its pacSelector.',
        subject,
      );
    }
  }

  #folderOf(kind: PolicyKind): string {
    return kind === 'exemption' ? `${COLLECTIONS[kind]}/${this.#settings.environment.name}` : COLLECTIONS[kind];
  }

  #exists(folder: string): boolean {
    return existsSync(this.#documents.files.absolute(folder));
  }

  #list(folder: string): string[] {
    return this.#exists(folder) ? this.#documents.files.list(folder) : [];
  }
}
