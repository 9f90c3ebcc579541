// The files of each kind. A missing folder leaves its kind unmanaged, and an empty one means that none are wanted.

import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { undeclared } from '../../model/diagnostics.js';
import { COLLECTIONS, POLICY_KINDS, type PolicyKind } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { AttachmentKind } from '../../model/kinds/attachment.js';
import { isAttachment } from '../../model/kinds/index.js';
import { nearest } from '../../model/nearest.js';
import { extensionOf } from '../documents/files.js';
import { startOf } from '../documents/located.js';
import { isPlainlyNoPolicy } from '../folders/listing.js';
import type { EpacDocuments } from './documents.js';
import type { EpacSettings } from './settings.js';

const JSON_EXTENSIONS = ['.json', '.jsonc'];

export class EpacFolders {
  readonly #settings: EpacSettings;
  readonly #documents: EpacDocuments;

  constructor(settings: EpacSettings, documents: EpacDocuments) {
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
      const message = 'EPAC does not read this kind of file.';
      return this.#documents.diagnostics.warn(startOf(file), 'unread-file', message, remedy, undeclared(kind));
    });
  }

  /** Warns of what is in the repository for this environment, or may be meant for it, and is not deployed. */
  reportUnread(kind: AttachmentKind): void {
    const { diagnostics } = this.#documents;
    const { environment, selectors } = this.#settings;
    if (this.#exists(this.#folderOf(kind))) {
      const loose = this.#list(COLLECTIONS[kind]).filter((file) => /^[^/]+\/[^/]+\.(jsonc?|csv)$/i.test(file));
      for (const file of loose) {
        const remedy = 'Put it in a folder named after its pacSelector.';
        diagnostics.warn(startOf(file), 'unread-file', 'EPAC reads no file here.', remedy, undeclared(kind));
      }
      return;
    }
    for (const file of this.#list(COLLECTIONS[kind])) {
      const [, folder = '', inner] = file.split('/');
      const isData = [...JSON_EXTENSIONS, '.csv'].includes(extensionOf(file));
      if (
        !isData ||
        (inner !== undefined && (selectors.includes(folder) || nearest(folder, selectors) !== environment.name))
      )
        continue;
      const message = `This file is not read: there is no folder ${this.#folderOf(kind)}, so ${kind}s are left alone.`;
      // An assignment must not begin to enforce without the attachments that were meant for this very environment.
      const subject = { kind: inner === undefined ? kind : 'assignment' } as const;
      const remedy = 'Put it in a folder named after its pacSelector.';
      diagnostics.warn(startOf(file), 'unknown-selector', message, remedy, subject);
    }
  }

  #folderOf(kind: PolicyKind): string {
    return isAttachment({ kind }) ? `${COLLECTIONS[kind]}/${this.#settings.environment.name}` : COLLECTIONS[kind];
  }

  #exists(folder: string): boolean {
    return existsSync(this.#documents.files.absolute(folder));
  }

  #list(folder: string): string[] {
    return this.#exists(folder) ? this.#documents.files.list(folder) : [];
  }
}
