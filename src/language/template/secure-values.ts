// Finds the values that a template marks as secure, and what its functions make of them.

import { sizeOf } from '../../model/budget.js';
import { getPath, isJsonObject, type Json, type JsonObject, textsIn } from '../../model/json.js';
import type { Secrets } from '../../model/secrets.js';
import { isExpression, literalText } from '../expression.js';
import type { Arguments } from '../functions/arguments.js';
import { holdsSecure, isSecure, typedParts } from './declared-types.js';
import { COSTS, type Meter } from './meter.js';

/** These cut or recode what they are given. A hash gives nothing away, and the other functions keep a text whole. */
const RECODING = /^(base64.*|datauri.*|float|int|json|replace|split|string|substring|to(low|upp)er|trim|uri.*)$/;
/** These cut a text, but only pick from a list. */
const CUTTING = /^(first|last|skip|take)$/;
/** A shorter text may be part of any word, so it counts only where it stands alone. */
const MIN_PART_CHARACTERS = 6;
const MASK = '\0';

/** The secure parts of the top template's literal defaults and of the values given, known without evaluating it. */
export function secureParameters(template: JsonObject, given: JsonObject): Json[] {
  const declared = getPath(template, 'parameters');
  return Object.entries(isJsonObject(declared) ? declared : {}).flatMap(([name, type]) => {
    const defaults = secureParts(getPath(type, 'defaultValue'), type, template).flatMap(textsIn);
    const literals = defaults.filter((text) => !isExpression(text)).map(literalText);
    return [...secureParts(getPath(given, name), type, template), ...literals];
  });
}

function secureParts(value: Json | undefined, type: Json | undefined, template: JsonObject): Json[] {
  const parts = holdsSecure(type, template) ? [...typedParts(value, type, template)] : [];
  return parts.filter((part) => isSecure(part.type)).map((part) => part.value ?? null);
}

export class SecureValues {
  readonly #secrets: Secrets;
  readonly #meter: Meter;
  /** In lower case. */
  readonly #texts: Set<string>;

  constructor(secrets: Secrets, meter: Meter) {
    this.#secrets = secrets;
    this.#meter = meter;
    this.#texts = new Set(secrets.texts.map((text) => text.toLowerCase()));
  }

  /** Takes note of the parts of a value that its declared type marks. */
  mark(value: Json, type: Json | undefined, template: JsonObject): void {
    if (!holdsSecure(type, template)) return;
    this.#meter.spend(sizeOf(value));
    for (const text of secureParts(value, type, template).flatMap(textsIn)) this.#add(text);
  }

  /** What a function makes of a secret is secret too, unless masking the known ones leaves only what was visible. */
  follow(name: string, args: Arguments, result: Json): void {
    if (this.#texts.size === 0) return;
    if (!RECODING.test(name) && !(CUTTING.test(name) && typeof args[0] === 'string')) return;
    const visible = this.#withoutSecrets(textsIn(args).join('\n'));
    if (!visible.includes(MASK)) return;
    const wasVisible = (text: string) => {
      this.#meter.spend(COSTS.comparison * sizeOf(visible));
      return visible.includes(text);
    };
    const revealing = textsIn(result).filter((text) => !this.#withoutSecrets(text).split(MASK).every(wasVisible));
    for (const text of revealing) this.#add(text);
  }

  #add(text: string): void {
    if (text.trim() === '' || this.#texts.has(text.toLowerCase())) return;
    this.#meter.spend(COSTS.resource + text.length);
    this.#texts.add(text.toLowerCase());
    this.#secrets.add(text);
  }

  #withoutSecrets(text: string): string {
    this.#meter.spend(COSTS.comparison * this.#texts.size * sizeOf(text));
    let rest = text.toLowerCase();
    for (const secret of this.#texts) {
      if (!rest.includes(secret)) continue;
      const alone = () => new RegExp(`(?<![a-z0-9])${secret.replace(/\W/g, '\\$&')}(?![a-z0-9])`, 'g');
      rest = rest.replaceAll(secret.length < MIN_PART_CHARACTERS ? alone() : secret, MASK);
    }
    return rest;
  }
}
