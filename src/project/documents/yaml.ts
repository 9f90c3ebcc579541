import type { Alias, Node, Scalar, YAMLError, YAMLMap, YAMLSeq } from 'yaml';
import { isAlias, isMap, isScalar, isSeq, parseAllDocuments } from 'yaml';
import { isJsonObject } from '../../model/json.js';
import type { OffsetTree, Parsed, SyntaxFault } from './source-text.js';
import { Abandoned, duplicateKey, MAX_ALIASED_VALUES, MAX_DEPTH, tooDeep, unlessAbandoned } from './source-text.js';

/** Keys that hold only text, so that `1.10` or twenty digits can be taken as written. */
const TEXT_KEYS = /^(name|displayName|description|version|members|(policyDefinition)?ReferenceIds?)$/i;
const EXPRESSION_START = /^\[\[?\s*[a-z]\w*\(/i;
const QUOTE_EXPRESSION = {
  code: 'unquoted-expression',
  message: 'YAML reads an unquoted expression as a list.',
  remedy: `Put it in double quotes, as in "[parameters('effect')]".`,
} as const;

/** Text copied from a web page may have these where YAML needs a plain space. */
const MISPLACED_NO_BREAK = /^\s*(?:-|[^\s"']+:)?\u00a0/;
const NO_BREAK_SPACE = {
  code: 'syntax',
  message: 'A no-break space stands where YAML needs a plain one.',
  remedy: 'Type the spaces of this line again.',
} as const;

interface Converted extends OffsetTree {
  readonly value: unknown;
  /** The number of values and of levels, with aliases written out. */
  readonly size: number;
  readonly height: number;
}

/** YAML 1.2. Several documents in one file are read as one list. */
export function parseYaml(text: string): Parsed {
  return unlessAbandoned(() => parseDocuments(text));
}

function parseDocuments(text: string): Parsed {
  refuseDeepBrackets(text);
  const converter = new Converter(text);
  const roots = converter.read().filter(({ value }) => value !== null);
  const entries = () => roots.flatMap((root) => (Array.isArray(root.value) ? itemsOf(root) : [root]));
  const root = roots.length > 1 ? listOf(entries(), 0) : roots[0];
  const { faults, blanks, aliased } = converter;
  return { value: root?.value, faults, blanks, aliased, offsets: () => root ?? { offset: 0 } };
}

/** The parser is slow to give up on these. */
function refuseDeepBrackets(text: string): void {
  const offset = text.search(new RegExp(`[[{]{${MAX_DEPTH + 1}}|(?:- ){${MAX_DEPTH + 1}}\\w`));
  if (offset >= 0) throw tooDeep(offset);
}

function isUnknownTag(warning: YAMLError): boolean {
  return warning.code === 'TAG_RESOLVE_FAILED';
}

function explain(error: YAMLError, text: string, offset: number): SyntaxFault {
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1)[0] ?? '';
  if (/(?:: |- )\[\[?[a-z]\w*\(/i.test(line)) return { offset, ...QUOTE_EXPRESSION };
  if (MISPLACED_NO_BREAK.test(line)) return { offset, ...NO_BREAK_SPACE };
  let remedy = 'Check the indentation, and put quotes around text that holds ": " or starts with a symbol.';
  if (/[[{].*[^"]\$\{/.test(line)) remedy = 'Inside [ ] or { }, put quotes around text that holds ${...}.';
  if (line.startsWith('```')) remedy = 'Remove the ``` lines, which are Markdown.';
  if (/^<{7} /m.test(text)) remedy = 'Resolve the merge conflict.';
  return { offset, code: 'syntax', message: `This is not valid YAML: ${error.message}.`, remedy };
}

function offsetOf({ range }: Node): number {
  return range?.[0] ?? 0;
}

function itemsOf(list: Converted): Converted[] {
  return [...(list.parts?.values() ?? [])] as Converted[];
}

function containerOf(value: unknown, offset: number, parts: Map<string | number, Converted>): Converted {
  let [size, height] = [1, 1];
  for (const part of parts.values()) {
    size += part.size;
    height = Math.max(height, part.height + 1);
  }
  return { value, offset, parts, size, height };
}

function listOf(items: readonly Converted[], offset: number): Converted {
  const values = items.map((item) => item.value);
  return containerOf(values, offset, new Map(items.entries()));
}

class Converter {
  readonly faults: SyntaxFault[] = [];
  readonly blanks: number[] = [];
  aliased = 0;
  readonly #text: string;
  readonly #anchors = new Map<string, Converted>();

  constructor(text: string) {
    this.#text = text;
  }

  /** The root of each document. */
  read(): Converted[] {
    const options = { schema: 'core', uniqueKeys: false, prettyErrors: false };
    const documents = parseAllDocuments(this.#text, options);
    const [error] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings.filter(isUnknownTag)]);
    if (error) {
      const [offset] = error.pos;
      throw error.code === 'RESOURCE_EXHAUSTION' ? tooDeep(offset) : new Abandoned(explain(error, this.#text, offset));
    }
    return documents.map(({ contents }) => this.#convert(contents, '', 1));
  }

  /** `key` is that of the nearest mapping entry around the node. */
  #convert(node: unknown, key: string, depth: number): Converted {
    if (isAlias(node)) return this.#alias(node, depth);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return { value: null, offset: 0, size: 1, height: 0 };
    const offset = offsetOf(node);
    let converted: Converted;
    if (isScalar(node)) converted = { value: this.#scalar(node, key, offset), offset, size: 1, height: 0 };
    else if (depth > MAX_DEPTH) throw tooDeep(offset);
    else converted = isSeq(node) ? this.#list(node, key, depth, offset) : this.#map(node, depth, offset);
    if (node.anchor) this.#anchors.set(node.anchor, converted);
    return converted;
  }

  #alias(node: Alias, depth: number): Converted {
    const offset = offsetOf(node);
    const target = this.#anchors.get(node.source);
    if (target === undefined) {
      const message = `YAML reads *${node.source} as an alias, and no anchor of that name ends before it.`;
      throw new Abandoned({ offset, code: 'syntax', message, remedy: 'Put quotes around text that starts with *.' });
    }
    this.aliased += target.size;
    if (this.aliased > MAX_ALIASED_VALUES) {
      const message = `The file's aliases stand for more than ${MAX_ALIASED_VALUES} values.`;
      throw new Abandoned({ offset, code: 'too-many-aliases', message, remedy: 'Use fewer, or split the file.' });
    }
    if (depth + target.height - 1 > MAX_DEPTH) throw tooDeep(offset);
    return { ...target, offset };
  }

  #checkSpaces(node: Scalar): void {
    if (node.type === 'PLAIN' && MISPLACED_NO_BREAK.test(node.source ?? ''))
      throw new Abandoned({ offset: offsetOf(node), ...NO_BREAK_SPACE });
  }

  #scalar(node: Scalar, key: string, offset: number): unknown {
    const { value, source = '' } = node;
    this.#checkSpaces(node);
    // Tags such as !!timestamp yield objects that JSON lacks.
    if (typeof value === 'object' && value !== null) return source;
    if (typeof value !== 'number' || (String(value) === source && Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
      return value;
    }
    if (!TEXT_KEYS.test(key)) {
      const message = `YAML reads ${source} as the number ${value}.`;
      const remedy = `Write "${source}" in quotes if it is text, or else the number in its shortest form.`;
      this.faults.push({ offset, code: 'inexact-number', message, remedy });
    }
    return source;
  }

  #list(node: YAMLSeq, key: string, depth: number, offset: number): Converted {
    const isExpression = node.flow && EXPRESSION_START.test(this.#text.slice(offset, offset + 80));
    if (isExpression) this.faults.push({ offset, ...QUOTE_EXPRESSION });
    const items = isExpression ? [] : node.items.map((item) => this.#convert(item, key, depth + 1));
    return listOf(items, offset);
  }

  #map(node: YAMLMap, depth: number, offset: number): Converted {
    const own = new Map<string, Converted>();
    const merged: Converted[] = [];
    for (const pair of node.items) {
      if (!isScalar(pair.key)) {
        const remedy = 'Put quotes around text that starts with [, { or *.';
        throw new Abandoned({ offset, code: 'syntax', message: 'A key here is not plain text.', remedy });
      }
      this.#checkSpaces(pair.key);
      const key = pair.key.source ?? String(pair.key.value);
      const part = { ...this.#convert(pair.value, key, depth + 1), offset: offsetOf(pair.key) };
      if (part.value === null && !(isScalar(pair.value) && pair.value.source)) this.blanks.push(part.offset);
      if (key === '<<' && pair.key.type === 'PLAIN')
        merged.push(...(Array.isArray(part.value) ? itemsOf(part) : [part]));
      else if (own.has(key)) this.faults.push(duplicateKey(part.offset, key));
      else own.set(key, part);
    }
    for (const source of merged) this.#mergeInto(own, source);
    const value = Object.fromEntries(Array.from(own, ([key, part]) => [key, part.value]));
    return containerOf(value, offset, new Map(Array.from(own, ([key, part]) => [key.toLowerCase(), part])));
  }

  #mergeInto(own: Map<string, Converted>, { value, parts, offset }: Converted): void {
    if (!isJsonObject(value)) {
      throw new Abandoned({ offset, code: 'syntax', message: '<< takes a mapping.', remedy: 'Write <<: *anchor.' });
    }
    for (const [key, member] of Object.entries(value)) {
      if (!own.has(key)) own.set(key, { ...(parts?.get(key.toLowerCase()) as Converted), value: member });
    }
  }
}
