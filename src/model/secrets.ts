// The values that no output may show, and the one masker for results, events and quoted lines.

import { idKey, nameOf } from './ids.js';
import { getIgnoringCase, isJsonObject, type Json, type JsonObject, textsIn } from './json.js';
import { isAssignment, type PolicyObject } from './kinds/index.js';
import { SecretFinder } from './secret-finder.js';
import { stampOf } from './stamp.js';
import { computeAtOnce, type Work } from './work.js';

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
    return computeAtOnce(this.masking(data));
  }

  /** As `mask`, for data that may be large. */
  *masking<T>(data: T): Work<T> {
    return (isContainer(data) ? yield* this.#maskParts(data, false, new Map()) : this.#maskLeaf(data, false)) as T;
  }

  /** `lists` holds the copies of long lists, which many parts of a result may share. */
  *#maskParts(value: Container, isUsers: boolean, lists: Map<Container, Container>): Work<Container> {
    const isLong = Array.isArray(value) && value.length >= LONG_LIST;
    const known = isLong && !isUsers && lists.get(value);
    if (known) return known;
    let copy = value;
    for (const key of Array.isArray(value) ? (value.keys() as Iterable<never>) : Object.keys(value)) {
      if (!isUsers && FIXED_KEYS.has(key)) continue;
      const [part, holdsUsers] = [value[key], isUsers || VALUE_KEYS.has(key)];
      const shown = isContainer(part)
        ? yield* this.#maskParts(part, holdsUsers, lists)
        : this.#maskLeaf(part, holdsUsers);
      if (isLong) yield;
      if (shown === part) continue;
      if (copy === value) copy = (Array.isArray(value) ? [...value] : { ...value }) as Container;
      copy[key] = shown;
    }
    if (isLong && !isUsers) lists.set(value, copy);
    return copy;
  }

  #maskLeaf(value: unknown, isUsers: boolean): unknown {
    if (typeof value === 'string') return this.maskText(value);
    return typeof value === 'number' && isUsers && this.#texts.has(String(value)) ? MASK : value;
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
