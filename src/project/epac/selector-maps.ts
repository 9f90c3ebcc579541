// Values that differ by environment: `{ "SELECTOR": value, "*": value }`.

import type { Diagnostics } from '../../model/diagnostic-list.js';
import { undeclared } from '../../model/diagnostics.js';
import { nearest } from '../../model/nearest.js';
import type { Located } from '../documents/located.js';
import { suggest } from '../suggest.js';
import type { Settings } from './settings.js';

export class SelectorMaps {
  readonly #chosen: string;
  readonly #known: readonly string[];
  readonly #diagnostics: Diagnostics;

  constructor({ environment, selectors }: Settings, diagnostics: Diagnostics) {
    this.#chosen = environment.name;
    this.#known = selectors;
    this.#diagnostics = diagnostics;
  }

  /** The items for this environment, and then those for all. */
  both(map: Located): Located[] {
    return this.#values(map).flatMap((value) => value.items());
  }

  /** The value for this environment, or else the one for all. */
  either(map: Located): Located | undefined {
    return this.#values(map)[0];
  }

  /** Doubts the names that no environment has, where this one could be meant. */
  #reportStrays(map: Located): void {
    const fields = map.fields();
    const isNamed = fields.some(([key]) => key === this.#chosen);
    for (const [key, value] of fields) {
      if (key === '*' || this.#known.includes(key)) continue;
      if (isNamed && nearest(key, this.#known) !== this.#chosen) continue;
      const message = `No environment has the pacSelector "${key}", so this value is not used.`;
      this.#diagnostics.warn(value, 'unknown-selector', message, `${suggest(key, this.#known)} Letter case matters.`);
    }
  }

  #values(map: Located): Located[] {
    this.#reportStrays(map);
    for (const [key, field] of map.fields()) {
      if (field.value !== null || (key !== this.#chosen && key !== '*')) continue;
      const subject = undeclared('assignment');
      this.#diagnostics.warn(field, 'blank-value', `"${key}" has no value.`, 'Give it one, or remove the key.');
      this.#diagnostics.warn(
        field,
        'blank-value',
        `"${key}" has no value.`,
        'Give it one, or remove the key.',
        subject,
      );
    }
    const fields = map.fields().filter(([, { value }]) => value !== null);
    return [this.#chosen, '*'].flatMap((wanted) => fields.flatMap(([key, value]) => (key === wanted ? [value] : [])));
  }
}
