import { remember } from '../../model/collections.js';
import type { Json } from '../../model/json.js';
import type { AliasTable } from './aliases.js';
import { inferPath } from './inferred-aliases.js';
import { type Path, parseSteps, type Selection, select } from './paths.js';
import type { Subject } from './subject.js';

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
const MOST_KEPT = 20_000;

/** A `field` as rules write it. There is one for each text, so a resource is read once however many rules ask. */
export class Field {
  readonly text: string;
  /** The text in lower case. */
  readonly key: string;
  /** How many `[*]` it has. */
  readonly wildcards: number;
  readonly #aliases: AliasTable | undefined;
  readonly #places = new Map<string, Place>();
  #last: { readonly subject: Subject; readonly place: Place; values?: Selection } | undefined;

  constructor(text: string, aliases: AliasTable | undefined) {
    this.text = text;
    this.key = text.toLowerCase();
    this.wildcards = text.split('[*]').length - 1;
    this.#aliases = aliases;
  }

  placeIn(subject: Subject): Place {
    return this.#visit(subject).place;
  }

  /** What the field selects in a whole resource. */
  read(subject: Subject): Selection {
    const last = this.#visit(subject);
    last.values ??= this.#select(subject, last.place);
    return last.values;
  }

  #visit(subject: Subject) {
    if (this.#last?.subject !== subject) {
      const { typeKey, apiVersion } = subject;
      const key = apiVersion === undefined ? typeKey : `${typeKey}@${apiVersion}`;
      this.#last = { subject, place: remember(this.#places, key, () => this.#locate(subject)), values: undefined };
    }
    return this.#last;
  }

  #select(subject: Subject, { path }: Place): Selection {
    const derive = DERIVED.get(this.key);
    if (derive) return [derive(subject)];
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

const fieldsWithoutTable = new Map<string, Field>();
const fieldsByTable = new WeakMap<AliasTable, Map<string, Field>>();

export function fieldNamed(text: string, aliases: AliasTable | undefined): Field {
  const fields = aliases ? remember(fieldsByTable, aliases, () => new Map<string, Field>()) : fieldsWithoutTable;
  if (fields.size > MOST_KEPT) fields.clear();
  return remember(fields, text, () => new Field(text, aliases));
}
