// Where a rule's `field` lies in a resource's JSON: by an alias table, or else by a guess from the alias's name.

import type { AliasTable } from '../../model/aliases.js';
import { memoize } from '../../model/collections.js';
import type { Json } from '../../model/json.js';
import { cachePerAliasTable } from './alias-cache.js';
import { type FieldPath, type FieldValues, parseSteps, select } from './paths.js';
import type { PreparedResource } from './resources.js';

/** Where a field lies in resources of one type. */
interface FieldLocation {
  /** Absent where the type has no such field. */
  readonly path?: FieldPath;
  readonly modifiable?: boolean;
  /** What had to be guessed to find it. */
  readonly assumption?: string;
}

const DERIVED = new Map<string, (subject: PreparedResource) => Json | undefined>([
  ['type', (subject) => subject.type],
  ['name', (subject) => subject.name],
  ['fullname', (subject) => subject.fullName],
  ['location', (subject) => subject.location],
]);
const FIXED = /^(id|kind|type|name|fullname|location|tags|identity\.(type|userAssignedIdentities.*))$/i;

/** A `field` as rules write it. There is one for each text, so a resource is read once however many rules ask. */
export class RuleField {
  readonly text: string;
  /** The text in lower case. */
  readonly key: string;
  /** How many `[*]` it has. */
  readonly wildcards: number;
  readonly #aliases: AliasTable | undefined;
  readonly #places = new Map<string, FieldLocation>();
  readonly #derive: ((subject: PreparedResource) => Json | undefined) | undefined;
  /** The resource that was asked about last, with the answers for it. */
  #subject: PreparedResource | undefined;
  #place: FieldLocation = {};
  #values: FieldValues | undefined;

  constructor(text: string, aliases: AliasTable | undefined) {
    this.text = text;
    this.key = text.toLowerCase();
    this.wildcards = text.split('[*]').length - 1;
    this.#aliases = aliases;
    this.#derive = DERIVED.get(this.key);
  }

  locationIn(subject: PreparedResource): FieldLocation {
    if (this.#subject !== subject) {
      const { typeKey, apiVersion } = subject;
      const key = apiVersion === undefined ? typeKey : `${typeKey}@${apiVersion}`;
      this.#place = this.#places.get(key) ?? memoize(this.#places, key, () => this.#locate(subject));
      this.#subject = subject;
      this.#values = undefined;
    }
    return this.#place;
  }

  /** What the field selects in a whole resource. */
  read(subject: PreparedResource): FieldValues {
    const place = this.locationIn(subject);
    this.#values ??= this.#select(subject, place);
    return this.#values;
  }

  #select(subject: PreparedResource, { path }: FieldLocation): FieldValues {
    if (this.#derive) return [this.#derive(subject)];
    if (path) return select(subject.body, path);
    return this.wildcards > 0 ? [] : [undefined];
  }

  #locate({ typeKey, apiVersion }: PreparedResource): FieldLocation {
    const { text, key } = this;
    const exact = (steps: FieldPath['steps']) => ({ steps, inferred: false });
    const tag = tagNamedBy(text);
    if (tag !== undefined) return { path: exact(['tags', tag]) };
    if (FIXED.test(text)) return { path: exact(parseSteps(text)) };
    if (!text.includes('/')) {
      return { path: exact(parseSteps(text)), assumption: `${text} is not an alias, and was read as a path.` };
    }
    const target = this.#aliases?.target(typeKey, key, apiVersion);
    if (target) return { path: exact(parseSteps(target.path)), modifiable: target.modifiable };
    const path = inferPath(text, typeKey);
    return path ? { path, assumption: `The path of ${text} was inferred from its name.` } : {};
  }
}

/** The name in `tags['name']`, `tags[name]` or `tags.name`. */
function tagNamedBy(text: string): string | undefined {
  const [, quoted, bracketed, dotted] = /^tags(?:\['(.*)'\]|\[(?!\*\])(.*)\]|\.(.+))$/is.exec(text) ?? [];
  return quoted?.replaceAll("''", "'") ?? bracketed ?? dotted;
}

/** The form in which fields are compared: every spelling of one tag has one key. */
export function fieldKey(text: string): string {
  const tag = tagNamedBy(text);
  return (tag === undefined ? text : `tags.${tag}`).toLowerCase();
}

/** An alias up to its last `[*]`, which is what a field count goes through. Undefined if it has none. */
export function countedArrayOf(alias: string): string | undefined {
  const end = alias.lastIndexOf('[*]');
  return end === -1 ? undefined : alias.slice(0, end + '[*]'.length);
}

const fieldFor = cachePerAliasTable<RuleField>();

export function fieldNamed(text: string, aliases: AliasTable | undefined): RuleField {
  return fieldFor(aliases, text, () => new RuleField(text, aliases));
}

const IMAGE_PARTS = ['publisher', 'offer', 'sku', 'version', 'id'];
const imagePaths = (prefix: string) =>
  IMAGE_PARTS.map((part): [string, string] => [`image${part}`, `${prefix}storageProfile.imageReference.${part}`]);

/** Much-used aliases whose names say nothing of their paths, by type and then by the last part of the name. */
const IRREGULAR: ReadonlyMap<string, ReadonlyMap<string, string>> = new Map([
  ['microsoft.compute/virtualmachines', new Map([...imagePaths(''), ['sku.name', 'hardwareProfile.vmSize']])],
  ['microsoft.compute/virtualmachinescalesets', new Map(imagePaths('virtualMachineProfile.'))],
  ['microsoft.hybridcompute/machines', new Map([['imageoffer', 'osName']])],
]);

/** Undefined where the alias belongs to another type. `type` is in lower case, and empty if the resource has none. */
function inferPath(alias: string, type: string): FieldPath | undefined {
  const slash = alias.lastIndexOf('/');
  const owner = alias.slice(0, slash).toLowerCase();
  const name = alias.slice(slash + 1);
  // Older aliases name only the namespace, as in Microsoft.Sql/auditingSettings.state.
  const isShared = !owner.includes('/') && type.startsWith(`${owner}/`);
  if (owner !== type && !isShared && type !== '') return undefined;
  const steps = parseSteps(IRREGULAR.get(type)?.get(name.toLowerCase()) ?? name);
  const first = String(steps[0]).toLowerCase();
  if (isShared && steps.length > 1 && type.endsWith(`/${first}`)) return { steps: steps.slice(1), inferred: true };
  // The resource's own type has a field of its own, so an alias of that name means the one in `properties`.
  return { steps: first === 'type' ? ['properties', ...steps] : steps, inferred: true };
}
