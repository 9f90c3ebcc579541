// The values that no output may show, and the one masker for results, events and quoted lines.

import { idKey, nameOf } from './ids.js';
import { getIgnoringCase, isJsonObject, type Json, type JsonObject, textsIn } from './json.js';
import { isAssignment, type PolicyObject } from './kinds/index.js';
import { SecretFinder } from './secret-finder.js';
import { stampOf } from './stamp.js';
import { mapEach, QUICK, type Work } from './work.js';

export const MASK = '(sensitive)';

/** The signature of a URL, also where the URL is itself escaped. */
const SIGNATURE = /((?:[?&]|&amp;|%3F|%26|\\u0026)sig(?:=|%3D))[^&\s"'<>\\]+/gi;
/** The keys of a result under which the user's own values lie. */
const VALUE_KEYS = new Set(['before', 'after', 'files', 'live', 'parameters', 'metadata']);
/** The keys of a result that programs branch on. They hold only Edict's own words. */
const FIXED_KEYS = new Set(['action', 'kind', 'severity', 'code', 'status', 'state', 'type', 'purpose']);

const LONG_LIST = 16;

/** A list or an object. */
type Container = Record<string, unknown>;

function isContainer(value: unknown): value is Container {
  return typeof value === 'object' && value !== null;
}

/** The copies of long lists, which many parts of a result may share. */
type Copies = Map<Container, Container>;

function isLongList(value: Container): boolean {
  return Array.isArray(value) && value.length >= LONG_LIST;
}

/** Sets a part of the copy, which is made when the first part differs. */
function withPart(copy: Container, original: Container, key: string | number, part: unknown): Container {
  const own = copy !== original ? copy : ((Array.isArray(original) ? [...original] : { ...original }) as Container);
  own[key] = part;
  return own;
}

/** An object as the files declare it, or as it is desired. */
type Wanted = { readonly previously?: readonly string[] } & (
  | { readonly name: string; readonly properties: Json }
  | { readonly object: PolicyObject }
);

export class Secrets {
  readonly #texts = new Set<string>();
  readonly #files = new Set<string>();
  #finder: SecretFinder | undefined;

  /** For a saved plan to hold. */
  get texts(): string[] {
    return [...this.#texts];
  }

  /** Every text and number in the value becomes secret. */
  add(value: unknown): void {
    for (const text of leavesOf(value)) this.#texts.add(text);
    this.#finder = undefined;
  }

  /** What a live object holds where the files put a secret is the secret's earlier value. */
  addReplaced(wanted: readonly Wanted[], live: Iterable<PolicyObject>): void {
    const named = (this.#texts.size === 0 ? [] : wanted).map((each) =>
      'object' in each ? { ...each.object, name: each.object.id, previously: each.previously } : each,
    );
    const holders = named.filter(({ properties }) => this.#holdsSecret(properties));
    for (const object of live) {
      for (const name of stampOf(object)?.sensitive ?? []) this.add(getIgnoringCase(parametersOf(object), name));
      const isEarlierSelf = (name: string): boolean => nameOf(idKey(name)) === nameOf(idKey(object.id));
      for (const { name, properties, previously = [] } of holders) {
        if ([name, ...previously].some(isEarlierSelf)) this.#addWhereSecret(properties, object.properties as Json);
      }
    }
  }

  /** The parameters whose values are secret. A stamp records them, so that they stay masked once the files drop them. */
  parametersOf(object: PolicyObject): string[] {
    const parameters = this.#texts.size === 0 ? [] : Object.entries(parametersOf(object));
    return parameters.flatMap(([name, value]) => (this.#holdsSecret(value) ? name : []));
  }

  /** For a file whose secrets cannot be known while it has a fault. No line of it is quoted. */
  hideFile(file: string): void {
    this.#files.add(file);
  }

  hides(file: string): boolean {
    return this.#files.has(file);
  }

  maskText(text: string): string {
    const masked = this.#currentFinder()?.replace(text, MASK) ?? text;
    return masked.includes('=') || masked.includes('%') ? masked.replace(SIGNATURE, `$1${MASK}`) : masked;
  }

  /** A copy of plain data without any secret. What holds none is shared. */
  mask<T>(data: T): T {
    return this.#masked(data, false, new Map()) as T;
  }

  /** As `mask`, for data that may be large. It pauses between the items of the outermost long lists. */
  *masking<T>(data: T): Work<T> {
    return (yield* this.#maskInParts(data, false, new Map())) as T;
  }

  *#maskInParts(value: unknown, isUsers: boolean, lists: Copies): Work<unknown> {
    if (!isContainer(value)) return this.#masked(value, isUsers, lists);
    if (Array.isArray(value) && isLongList(value)) {
      const items = yield* mapEach(value, (item) => this.#masked(item, isUsers, lists), QUICK);
      return items.every((item, at) => item === value[at]) ? value : items;
    }
    let copy = value;
    for (const [key, part] of Object.entries(value)) {
      if (!isUsers && FIXED_KEYS.has(key)) continue;
      const shown = yield* this.#maskInParts(part, isUsers || VALUE_KEYS.has(key), lists);
      if (shown !== part) copy = withPart(copy, value, key, shown);
    }
    return copy;
  }

  #masked(value: unknown, isUsers: boolean, lists: Copies): unknown {
    if (typeof value === 'string') return this.maskText(value);
    if (typeof value === 'number') return isUsers && this.#texts.has(String(value)) ? MASK : value;
    if (!isContainer(value)) return value;
    if (Array.isArray(value)) return this.#maskedList(value, isUsers, lists);
    let copy = value;
    for (const key of Object.keys(value)) {
      // Most parts are texts without a secret, and for those the key need not be looked up.
      const part = value[key];
      const shown = this.#masked(part, isUsers || (typeof part !== 'string' && VALUE_KEYS.has(key)), lists);
      if (shown !== part && (isUsers || !FIXED_KEYS.has(key))) copy = withPart(copy, value, key, shown);
    }
    return copy;
  }

  #maskedList(list: Container & unknown[], isUsers: boolean, lists: Copies): Container {
    const mayBeShared = !isUsers && isLongList(list);
    const known = mayBeShared && lists.get(list);
    if (known) return known;
    let copy: Container = list;
    for (let at = 0; at < list.length; at++) {
      const shown = this.#masked(list[at], isUsers, lists);
      if (shown !== list[at]) copy = withPart(copy, list, at, shown);
    }
    if (mayBeShared) lists.set(list, copy);
    return copy;
  }

  #currentFinder(): SecretFinder | undefined {
    if (this.#texts.size > 0) this.#finder ??= new SecretFinder(this.#texts);
    return this.#finder;
  }

  #holdsSecret(value: Json | undefined): boolean {
    return leavesOf(value).some((text) => this.#currentFinder()?.isIn(text));
  }

  #addWhereSecret(wanted: Json | undefined, live: Json | undefined): void {
    if (isJsonObject(wanted) && isJsonObject(live)) {
      for (const [key, part] of Object.entries(wanted)) this.#addWhereSecret(part, getIgnoringCase(live, key));
    } else if (this.#holdsSecret(wanted)) {
      const staying = new Set(
        leavesOf(wanted)
          .filter((text) => !this.#holdsSecret(text))
          .map((text) => text.toLowerCase()),
      );
      this.add(leavesOf(live).filter((text) => !staying.has(text.toLowerCase())));
    }
  }
}

function parametersOf(object: PolicyObject): JsonObject {
  return (isAssignment(object) && (object.properties.parameters as JsonObject)) || {};
}

function leavesOf(value: unknown): string[] {
  return textsIn(value).filter((text) => text.trim() !== '');
}
