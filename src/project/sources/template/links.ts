// Follows a template's links to files on disk. Nothing is downloaded.

import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { repositoryAround } from '../../../disk/git.js';
import { liesIn } from '../../../disk/paths.js';
import type { LinkedDocument, TemplateLinks } from '../../../language/template/index.js';
import { memoize } from '../../../model/collections.js';
import { isJsonObject } from '../../../model/json.js';
import type { Field, Located } from '../../documents/located.js';
import { type FileContext, readArmFile } from './files.js';
import { checkKeys } from './keys.js';

/** A template computes with its own address, so one on disk gets an address at a host that cannot exist. */
export const LOCAL_HOST = 'https://template.invalid';

export class LinkedTemplates implements TemplateLinks {
  readonly uri: string;
  readonly #top: Located;
  readonly #context: FileContext;
  /** Addresses, each with the folder that holds a copy of what lies there. The longest comes first. */
  readonly #copies: readonly (readonly [prefix: string, folder: string])[];
  readonly #repository: string;
  readonly #documents: Located[] = [];
  readonly #known = new Map<string, LinkedDocument | string>();

  constructor(top: Located, copies: readonly Field[], context: FileContext) {
    const { files } = context;
    const path = files.absolute(top.position.file);
    this.uri = LOCAL_HOST + pathToFileURL(path).pathname;
    this.#top = top;
    this.#context = context;
    this.#copies = copies
      .map(([prefix, folder]) => [prefix.replace(/\/?$/, '/'), files.absolute(folder.text)] as const)
      .sort(([a], [b]) => b.length - a.length);
    this.#repository = repositoryAround(path) ?? (liesIn(path, files.directory) ? files.directory : dirname(path));
  }

  follow(uri: string): LinkedDocument | string {
    return memoize(this.#known, uri, () => this.#read(uri));
  }

  /** The part of the template, or of a linked one, at one of the evaluator's dotted paths. */
  partAt(path: string): Located {
    const [, link, rest = path] = /^@(\d+)\.?(.*)$/s.exec(path) ?? [];
    const stepInto = (part: Located, step: string): Located => part.at(Array.isArray(part.value) ? Number(step) : step);
    return rest
      .split('.')
      .filter(Boolean)
      .reduce(stepInto, this.#documents[Number(link)] ?? this.#top);
  }

  /** Of the template and those that have been followed. */
  get text(): string {
    return [this.#top, ...this.#documents].map(({ text }) => text).join('');
  }

  #read(uri: string): LinkedDocument | string {
    const { files, diagnostics } = this.#context;
    const [prefix, folder] = this.#copies.find(([each]) => uri.toLowerCase().startsWith(each.toLowerCase())) ?? [];
    if (prefix === undefined && !uri.startsWith(`${LOCAL_HOST}/`))
      return `The link to ${uri} leaves the repository, and nothing is downloaded.`;
    const base = folder === undefined ? 'file:///' : pathToFileURL(join(folder, '/')).href;
    const address = new URL(`./${uri.slice(prefix?.length ?? LOCAL_HOST.length + 1)}`, base);
    if (/%2f|%5c|%(?![0-9a-f]{2})/i.test(address.pathname)) return `The link to ${address.pathname} names no file.`;
    const [path, bounds] = [fileURLToPath(address), folder ?? this.#repository];
    const file = files.nameOf(path);
    if (!liesIn(path, bounds) || (existsSync(path) && !liesIn(realpathSync(path), realpathSync(bounds))))
      return `The link to ${file} leaves the repository.`;
    if (!existsSync(path)) return `The link to ${file} leads nowhere: there is no such file.`;
    const document = readArmFile(this.#top.holding(file), this.#context);
    if (!document || !isJsonObject(document.value)) return `The linked file ${file} cannot be read.`;
    const isParameters = /deploymentParameters/i.test(document.at('$schema').text);
    if (!isParameters && !(document.has('resources') && checkKeys(document, diagnostics)))
      return `The linked file ${file} is no sound template.`;
    return { document: document.value, path: `@${this.#documents.push(document) - 1}` };
  }
}
