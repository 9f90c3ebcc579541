import { resolve } from 'node:path';
import { type Budget, sizeOf } from '../model/budget.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { isJsonArray, isJsonObject, type Json, sameText } from '../model/json.js';
import { didYouMean, nearest } from '../model/nearest.js';
import type { Secrets } from '../model/secrets.js';
import type { Files } from './documents/files.js';
import type { Located } from './documents/located.js';
import { MAX_DEPTH } from './documents/source-text.js';

const REFERENCE = /\$\$\{|\$\{([^{}]*)(\}?)/g;
/** Values from outside the settings. They are taken as they are. */
export interface GivenValues {
  readonly fromFiles: ReadonlyMap<string, Json>;
  /** These win. */
  readonly fromFlags: ReadonlyMap<string, Json>;
}

/** Fills `${name}`. Values from the settings may use other variables. */
export class Variables {
  readonly #declared: ReadonlyMap<string, Located>;
  readonly #given: GivenValues;
  /** Undefined for one that could not be filled, which has been reported. */
  readonly #values: Map<string, Json | undefined>;
  readonly #diagnostics: Diagnostics;
  readonly #budget: Budget;
  readonly #filling = new Set<string>();
  readonly #used = new Set<string>();
  #failures = 0;

  constructor(declared: ReadonlyMap<string, Located>, given: GivenValues, diagnostics: Diagnostics, budget: Budget) {
    const flags = [...given.fromFlags].map(([name, value]) => [name, isBlankText(value) ? null : value] as const);
    this.#declared = declared;
    this.#given = given;
    this.#values = new Map(
      [...given.fromFiles, ...flags].map(([name, value]) => [name, typedLike(declared.get(name)?.value, value)]),
    );
    this.#diagnostics = diagnostics;
    this.#budget = budget;
  }

  /** Undefined if a variable has no value. */
  fill(entry: Located): Located | undefined {
    const before = this.#failures;
    const filled = mentionsVariable(entry.value) ? entry.holding(this.#fill(entry)) : entry;
    return this.#failures === before ? filled : undefined;
  }

  /** For an entry of which other environments fill more than this one. */
  noteUsesIn(entry: Located): void {
    if (this.#values.size === 0) return;
    for (const [, name] of (JSON.stringify(entry.value) ?? '').matchAll(REFERENCE)) this.#used.add(name?.trim() ?? '');
  }

  /** Call once all is filled. A variable file holds all of Terraform's outputs, so only a near miss in one is named. */
  reportUnused(at: Located, ofEnvironment: Located): void {
    const { fromFiles, fromFlags } = this.#given;
    const defaulted = [...this.#declared.keys()].filter((name) => this.#used.has(name) && !fromFlags.has(name));
    const own = new Map(ofEnvironment.fields());
    const inherited = defaulted.filter((name) => !own.has(name) && !fromFiles.has(name));
    for (const [name, entry] of own) {
      const meant = this.#used.has(name) ? undefined : nearest(name, inherited);
      if (meant === undefined || (at.has(name) && !sameText(name, meant))) continue;
      const message = `The variable "${name}" is given a value, and nothing uses it.`;
      this.#diagnostics.warn(entry, 'misspelt-variable', message, `Did you mean "${meant}"?`);
    }
    for (const name of new Set([...fromFlags.keys(), ...fromFiles.keys()])) {
      if (this.#used.has(name)) continue;
      const candidates = defaulted.filter((each) => fromFlags.has(name) || !fromFiles.has(each));
      const meant = this.#declared.has(name) ? undefined : nearest(name, candidates);
      const message = `The variable "${name}" is given a value, and nothing uses it.`;
      if (meant !== undefined) {
        const remedy = `Did you mean "${meant}"?`;
        this.#diagnostics.warn(this.#declared.get(meant) ?? at, 'misspelt-variable', message, remedy);
      } else if (fromFlags.has(name)) {
        this.#diagnostics.warn(at, 'unused-variable', message, 'Correct its name, or leave it out.');
      }
    }
  }

  /** The value of a variable that has one, which does not count as a use. */
  valueIfSet(name: string): Json | undefined {
    const declared = this.#declared.get(name);
    return this.#values.has(name) ? this.#values.get(name) : declared && this.#declaredValue(name, declared);
  }

  /** The value of a variable, or undefined if there is none of that name. */
  valueIfDefined(name: string, at: Located): Json | undefined {
    return this.#values.has(name) || this.#declared.has(name) ? this.#valueOf(name, at) : undefined;
  }

  #fill(entry: Located): unknown {
    const { value } = entry;
    if (isJsonArray(value)) return entry.items().map((item) => this.#fill(item));
    if (isJsonObject(value)) {
      return Object.fromEntries(entry.fields().map(([key, field]) => [this.#fillText(key, field), this.#fill(field)]));
    }
    if (typeof value !== 'string') return value;
    const [, whole] = /^\$\{([^{}]*)\}$/.exec(value) ?? [];
    return whole === undefined ? this.#fillText(value, entry) : this.#valueOf(whole.trim(), entry);
  }

  #fillText(text: string, at: Located): string {
    return text.replace(REFERENCE, (match, name: string | undefined, closed: string) => {
      if (name === undefined) return '${';
      if (!closed) return this.#fail(at, '"${" is never closed.', 'Close it with }, or write $${ for a literal ${.');
      const value = this.#valueOf(name.trim(), at);
      if (typeof value !== 'object') return String(value ?? match);
      return this.#fail(
        at,
        `The variable "${name}" is not text, so it cannot be part of one.`,
        `Use "${match}" alone.`,
      );
    });
  }

  #valueOf(name: string, at: Located): Json | undefined {
    this.#used.add(name);
    const value = this.#values.has(name) ? this.#values.get(name) : this.#declaredValue(name, at);
    if (value === null) {
      const remedy = 'Give it one. If it is meant to be empty, write "" or [] in edict.yaml or in a variable file.';
      this.#diagnostics.error(at, 'blank-variable', `The variable "${name}" is blank.`, remedy);
    }
    if (value === undefined || value === null) this.#failures++;
    this.#budget.spend(sizeOf(value), () => `the variable "${name}"`, at.position);
    return value ?? undefined;
  }

  #declaredValue(name: string, at: Located): Json | undefined {
    const declared = this.#declared.get(name);
    if (declared === undefined) {
      const otherwise = `Define it under "variables", pass --var ${name}=VALUE, or write $\${ for a literal \${.`;
      const remedy = didYouMean(name, [...this.#declared.keys(), ...this.#values.keys()], otherwise);
      const message = `The variable "${name}" has no value in this environment.`;
      return this.#diagnostics.error(at, 'undefined-variable', message, remedy);
    }
    if (this.#filling.has(name))
      return void this.#fail(at, `The variable "${name}" depends on itself.`, 'Break the circle.');
    if (this.#filling.size >= MAX_DEPTH) {
      return void this.#fail(at, `Variables use each other more than ${MAX_DEPTH} deep here.`, 'Shorten the chain.');
    }
    this.#filling.add(name);
    const value = this.fill(declared)?.value as Json | undefined;
    this.#filling.delete(name);
    this.#values.set(name, value);
    return value;
  }

  #fail(at: Located, message: string, remedy: string): string {
    this.#failures++;
    this.#diagnostics.error(at, 'invalid-variable', message, remedy);
    return '';
  }
}

/** A shell gives this for a variable that was never set. */
function isBlankText(value: Json | undefined): boolean {
  return value === undefined || (typeof value === 'string' && value.trim() === '');
}

function mentionsVariable(value: unknown): boolean {
  return JSON.stringify(value)?.includes('${') ?? false;
}

/** A command line can only give text, so text that replaces a list, number or truth value is read as JSON. */
function typedLike(declared: unknown, given: Json): Json {
  if (typeof given !== 'string' || typeof declared === 'string' || declared === undefined || declared === null) {
    return given;
  }
  try {
    return JSON.parse(given);
  } catch {
    if (!isJsonArray(declared)) return given;
    const items = given.split(',').flatMap((item) => item.trim() || []);
    return items.length > 0 ? items : null;
  }
}

/** A JSON or YAML object of values, or the output of `terraform output -json`. The path is from the working folder. */
export function readVariableFile(
  path: string,
  overriding: Readonly<Record<string, Json>>,
  files: Files,
  diagnostics: Diagnostics,
  secrets: Secrets,
): [string, Json][] {
  const file = files.nameOf(resolve(path));
  secrets.hideFile(file);
  const document = files.document(file);
  if (document === undefined) return [];
  if (!isJsonObject(document.value)) {
    const remedy = 'Write it as JSON or YAML, with NAME: VALUE. From Terraform, save `terraform output -json`.';
    diagnostics.error(document, 'invalid-value', 'A variable file must hold one object.', remedy);
  }
  const fields = document.without('$schema').fields();
  const isTerraform = fields.every(([, field]) => field.has('value') && (field.has('type') || field.has('sensitive')));
  const isOutput = (field: Located): boolean => isTerraform || (field.has('value') && field.has('sensitive'));
  for (const [name, field] of fields) {
    if (field.at('sensitive').value !== true) continue;
    secrets.add([field.at('value').value, overriding[name]]);
  }
  return fields.map(([name, field]) => [name, (isOutput(field) ? field.at('value') : field).value as Json]);
}
