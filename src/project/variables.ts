import { resolve } from 'node:path';
import { isJsonArray, isJsonObject, type Json } from '../model/json.js';
import { didYouMean } from '../model/nearest.js';
import type { Files } from './documents/files.js';
import type { Located } from './documents/located.js';
import type { Findings } from './findings.js';

const REFERENCE = /\$\$\{|\$\{([^{}]*)(\}?)/g;
const LONGEST_VALUE = 1024 * 1024;

/** Fills `${name}`. Values from the settings may use other variables; values from outside are taken as they are. */
export class Variables {
  readonly #declared: ReadonlyMap<string, Located>;
  readonly #values: Map<string, Json | undefined>;
  readonly #findings: Findings;
  readonly #filling = new Set<string>();

  constructor(declared: ReadonlyMap<string, Located>, given: ReadonlyMap<string, Json>, findings: Findings) {
    this.#declared = declared;
    this.#values = new Map([...given].map(([name, value]) => [name, typedLike(declared.get(name)?.value, value)]));
    this.#findings = findings;
  }

  /** Undefined if a variable has no value. */
  fill(entry: Located): Located | undefined {
    const before = this.#findings.errorCount;
    const filled = mentionsVariable(entry.value) ? entry.holding(this.#fill(entry)) : entry;
    return this.#findings.errorCount === before ? filled : undefined;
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
    const declared = this.#declared.get(name);
    if (this.#values.has(name)) return this.#values.get(name);
    if (declared === undefined) {
      const otherwise = `Define it under "variables", pass --var ${name}=VALUE, or write $\${ for a literal \${.`;
      const remedy = didYouMean(name, [...this.#declared.keys(), ...this.#values.keys()], otherwise);
      return this.#findings.error(
        at,
        'undefined-variable',
        `The variable "${name}" has no value in this environment.`,
        remedy,
      );
    }
    if (this.#filling.has(name)) {
      return this.#findings.error(
        at,
        'invalid-variable',
        `The variable "${name}" depends on itself.`,
        'Break the circle.',
      );
    }
    this.#filling.add(name);
    const value = this.fill(declared)?.value as Json | undefined;
    this.#filling.delete(name);
    if (value === undefined) return undefined;
    if (JSON.stringify(value).length > LONGEST_VALUE) {
      return this.#findings.error(
        declared,
        'invalid-variable',
        `The variable "${name}" grows past 1 MB.`,
        'Shorten it.',
      );
    }
    this.#values.set(name, value);
    return value;
  }

  #fail(at: Located, message: string, remedy: string): string {
    this.#findings.error(at, 'invalid-variable', message, remedy);
    return '';
  }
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
    return isJsonArray(declared)
      ? given
          .split(',')
          .map((item) => item.trim())
          .filter(Boolean)
      : given;
  }
}

/** A JSON or YAML object of values, or the output of `terraform output -json`. The path is from the working folder. */
export function readVariableFile(path: string, files: Files, findings: Findings): [string, Json][] {
  const document = files.document(files.nameOf(resolve(path)));
  if (document === undefined) return [];
  if (!isJsonObject(document.value)) {
    findings.error(
      document,
      'invalid-value',
      'A variable file must hold one object.',
      'Write it as JSON or YAML, with NAME: VALUE. From Terraform, save `terraform output -json`.',
    );
  }
  const fields = document.without('$schema').fields();
  const isTerraform = fields.every(([, field]) => field.has('value') && (field.has('type') || field.has('sensitive')));
  return fields.map(([name, field]) => [name, (isTerraform ? field.at('value') : field).value as Json]);
}
