import { memoize } from '../../model/collections.js';
import type { Json } from '../../model/json.js';
import type { AliasTable } from './aliases.js';
import { inferPath } from './inferred-aliases.js';
import { type Path, parseSteps, type Selection, select } from './paths.js';
import type { Subject } from './subject.js';
import { tableBound } from './table-bound.js';

/** Where a field lies in resources of one type. */
export interface Place {
  /** Absent where the type has no such field. */
  readonly path?: Path;
  readonly modifiable?: boolean;
  /** What had to be guessed to find it. */
  readonly assumption?: string;
}

const DERIVED = new Map<string, (subject: Subject) => Json | undefined>([
  ['type', (subject) => subject.type],
  ['name', (subject) => subject.name],
  ['fullname', (subject) => subject.fullName],
  ['location', (subject) => subject.location],
]);
const FIXED = /^(id|kind|type|name|fullname|location|tags|identity\.(type|userAssignedIdentities.*))$/i;

/** A `field` as rules write it. There is one for each text, so a resource is read once however many rules ask. */
export class Field {
  readonly text: string;
  /** The text in lower case. */
  readonly key: string;
  /** How many `[*]` it has. */
  readonly wildcards: number;
  readonly #aliases: AliasTable | undefined;
  readonly #places = new Map<string, Place>();
  readonly #derive: ((subject: Subject) => Json | undefined) | undefined;
  /** The resource that was asked about last, with the answers for it. */
  #subject: Subject | undefined;
  #place: Place = {};
  #values: Selection | undefined;

  constructor(text: string, aliases: AliasTable | undefined) {
    this.text = text;
    this.key = text.toLowerCase();
    this.wildcards = text.split('[*]').length - 1;
    this.#aliases = aliases;
    this.#derive = DERIVED.get(this.key);
  }

  placeIn(subject: Subject): Place {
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
  read(subject: Subject): Selection {
    const place = this.placeIn(subject);
    this.#values ??= this.#select(subject, place);
    return this.#values;
  }

  #select(subject: Subject, { path }: Place): Selection {
    if (this.#derive) return [this.#derive(subject)];
    if (path) return select(subject.body, path);
    return this.wildcards > 0 ? [] : [undefined];
  }

  #locate({ typeKey, apiVersion }: Subject): Place {
    const { text, key } = this;
    const exact = (steps: Path['steps']) => ({ steps, inferred: false });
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

const fieldFor = tableBound<Field>();

export function fieldNamed(text: string, aliases: AliasTable | undefined): Field {
  return fieldFor(aliases, text, () => new Field(text, aliases));
}
