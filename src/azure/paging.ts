// A proxy or a fault in Azure can make pages go on for ever.

import type { JsonObject } from '../model/json.js';
import { hashOf } from '../model/json.js';
import { textAt, unusableAnswer } from './errors.js';

/** Azure may give some empty pages while it walks over what the caller cannot see. */
const MAX_IDLE_PAGES = 200;
const MAX_PAGES = 20_000;

/** Follows the pages of one list or query, and fails it if they lead nowhere. */
export class Paging {
  readonly #tokens = new Set<string>();
  readonly #items = new Set<string>();
  #idle = 0;

  /** Call before following a link or token, with the items of the page that gave it. */
  follow(token: string, items: readonly JsonObject[]): void {
    const before = this.#items.size;
    for (const item of items) this.#items.add(textAt(item, 'id') ?? hashOf(item, 16));
    this.#idle = this.#items.size > before ? 0 : this.#idle + 1;
    if (this.#tokens.has(token)) throw unusableAnswer('The pages of a list lead in a circle.');
    if (this.#idle > MAX_IDLE_PAGES || this.#tokens.size > MAX_PAGES)
      throw unusableAnswer('The pages of a list do not end.');
    this.#tokens.add(token);
  }
}
