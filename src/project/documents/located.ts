import { LazyPosition, type Origin, type Position } from '../../model/diagnostics.js';
import { getIgnoringCase, isJsonArray, isJsonObject, keyIgnoringCase, sameText } from '../../model/json.js';

export type Path = readonly (string | number)[];
export type Field = readonly [key: string, value: Located];

/** A value that knows where each of its parts was written. Places are worked out only when asked for. */
export class Located<T = unknown> {
  readonly value: T;
  /** The place of a part, else of the nearest part around it. */
  readonly locate: (path: Path) => Position;

  constructor(value: T, locate: (path: Path) => Position) {
    this.value = value;
    this.locate = locate;
  }

  get position(): Position {
    return new LazyPosition(() => this.locate([]));
  }

  /** The value as text, whatever it is. `String` would throw for an object that has the key `toString`. */
  get text(): string {
    const { value } = this;
    if (value === undefined || value === null) return '';
    return typeof value === 'object' ? JSON.stringify(value) : String(value);
  }

  /** A member by its key in any case, or an item by its index. Its value is undefined if there is none. */
  at(step: string | number): Located {
    const { value } = this;
    if (typeof step === 'number') return this.#part(step, isJsonArray(value) ? value[step] : undefined);
    return this.#part(step, isJsonObject(value) ? getIgnoringCase(value, step) : undefined);
  }

  has(key: string): boolean {
    return isJsonObject(this.value) && keyIgnoringCase(this.value, key) !== undefined;
  }

  /** The items of a list. Any other value is a list of one, and a missing value a list of none. */
  items(): Located[] {
    if (isJsonArray(this.value)) return this.value.map((item, index) => this.#part(index, item));
    return this.value === undefined || this.value === null ? [] : [this];
  }

  fields(): Field[] {
    const { value } = this;
    if (!isJsonObject(value)) return [];
    return Object.keys(value).map((key) => [key, this.#part(key, value[key])]);
  }

  /** Another value in the same place. */
  holding<U>(value: U): Located<U> {
    return new Located(value, this.locate);
  }

  /** Replaces a mark, which must need no escaping in JSON, in every text of the value. */
  replacing(mark: string, replacement: string): Located {
    const json = JSON.stringify(this.value);
    if (!json?.includes(mark)) return this;
    return this.holding(JSON.parse(json.replaceAll(mark, () => JSON.stringify(replacement).slice(1, -1))));
  }

  without(...keys: readonly string[]): Located {
    if (!keys.some((key) => this.has(key))) return this;
    const kept = Object.entries(this.value as object).filter(([key]) => !keys.some((other) => sameText(key, other)));
    return this.holding(Object.fromEntries(kept));
  }

  only(...keys: readonly string[]): Located {
    return this.withFields(keys.map((key) => [key, this.at(key)]));
  }

  /** An object in this place whose members keep their own places. Members without a value are left out. */
  withFields(fields: readonly Field[]): Located {
    const present = fields.filter(([, part]) => part.value !== undefined);
    return new Located(Object.fromEntries(present.map(([key, part]) => [key, part.value])), ([step, ...rest]) => {
      const found = present.findLast(([key]) => typeof step === 'string' && sameText(key, step));
      return found ? found[1].locate(rest) : this.locate([]);
    });
  }

  /** A list in this place whose items keep their own places. */
  withItems(items: readonly Located[]): Located {
    const values = items.map((item) => item.value);
    return new Located(values, ([step, ...rest]) => items[Number(step)]?.locate(rest) ?? this.locate([]));
  }

  /** `azureName` gives Azure's name for the key at the end of a path, where the short form has its own. */
  origin(azureName: (path: Path) => string | undefined = () => undefined): Origin {
    const placeOf = (field: string): Position => this.locate(pathTo(field.toLowerCase(), this.value, [], azureName));
    return Object.assign(new LazyPosition(() => this.locate([])), { placeOf });
  }

  #part(step: string | number, value: unknown): Located {
    return new Located(value, (path) => this.locate([step, ...path]));
  }
}

/** As far as the value has it. A key may itself hold dots, so the longest that fits is taken. */
function pathTo(field: string, value: unknown, path: Path, azureName: (path: Path) => string | undefined): Path {
  if (field === '' || typeof value !== 'object' || value === null) return path;
  const steps = isJsonArray(value)
    ? [Number.parseInt(field, 10)].filter((index) => index in value)
    : Object.keys(value);
  const nameOf = (step: string | number): string => (azureName([...path, step]) ?? String(step)).toLowerCase();
  const [step] = steps
    .filter((each) => `${field}.`.startsWith(`${nameOf(each)}.`))
    .sort((a, b) => nameOf(b).length - nameOf(a).length);
  if (step === undefined) return path;
  return pathTo(
    field.slice(nameOf(step).length + 1),
    (value as Record<string, unknown>)[step],
    [...path, step],
    azureName,
  );
}

/** Stands for a whole file or folder. */
export function startOf(file: string): Located<undefined> {
  return new Located(undefined, () => ({ file, line: 1, column: 1 }));
}
