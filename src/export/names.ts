// Names for files, folders and owners that are legal everywhere.

import { randomBytes } from 'node:crypto';
import { nameOf } from '../model/ids.js';

const MAX_NAME_BYTES = 64;
/** Devices on Windows, and the name that marks a published policy's folder. */
const RESERVED = /^(con|prn|aux|nul|com\d|lpt\d|azurepolicy(set)?)$/i;

const MAX_OWNER_STEM = 64;

/** Hands out names of files and folders that are legal everywhere, and distinct even where case is ignored. */
export class FileNames {
  readonly #taken = new Set<string>();

  /** A path in `folder` that was not handed out before. */
  reserve(folder: string, title: string, ending = ''): string {
    const stem = slug(title);
    for (let count = 1; ; count++) {
      const path = `${folder}/${stem}${count > 1 ? `-${count}` : ''}${ending}`;
      const key = caseless(path);
      if (this.#taken.has(key)) continue;
      this.#taken.add(key);
      return path;
    }
  }
}

export function caseless(text: string): string {
  return text.toLowerCase().toUpperCase().normalize('NFKC');
}

/** Without dots, which would make `x.rules.json` a fragment of `x.json`. */
export function slug(title: string): string {
  const words = title.normalize('NFKC').match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*/gu) ?? ['unnamed'];
  // A name is limited in bytes, and one character may take four.
  const fitting = new TextEncoder().encodeInto(words.join('-'), new Uint8Array(MAX_NAME_BYTES)).read;
  const stem = words.join('-').slice(0, fitting).replace(/-$/, '');
  return RESERVED.test(stem) ? `${stem}_` : stem;
}

/** Two projects with one owner would delete each other's objects, and the other may not have been deployed yet. */
export function newOwner(name: string): string {
  return `${slug(name).slice(0, MAX_OWNER_STEM)}-${randomBytes(4).toString('hex')}`;
}

export function newOwnerFor(root: string): string {
  return newOwner(`${nameOf(root)}-policy`);
}
