// The places in a text that is known to be strict JSON. A diagnostic needs one path, so only the parts along it are listed.

import type { OffsetTree } from './source-text.js';

/** A text, a bracket, or any other value. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:"{}[\]]+/g;

export function offsetsInStrictJson(json: string): OffsetTree {
  const start = json.search(/\S/);
  return new Part(json, start, start);
}

class Part implements OffsetTree {
  readonly offset: number;
  readonly #json: string;
  /** Of its value, which in a member follows the key. */
  readonly #start: number;
  #parts: OffsetTree['parts'];

  constructor(json: string, offset: number, start: number) {
    this.offset = offset;
    this.#json = json;
    this.#start = start;
  }

  get parts(): OffsetTree['parts'] {
    this.#parts ??= partsAt(this.#json, this.#start);
    return this.#parts;
  }
}

function partsAt(json: string, start: number): OffsetTree['parts'] {
  if (json[start] !== '{' && json[start] !== '[') return undefined;
  const tokens = outermostTokensAt(json, start);
  if (json[start] === '[') return new Map(tokens.map(({ index }, at) => [at, new Part(json, index, index)]));
  const parts = new Map<string, OffsetTree>();
  for (let at = 0; at < tokens.length; at += 2) {
    const [key, value] = tokens.slice(at, at + 2) as [RegExpExecArray, RegExpExecArray];
    parts.set((JSON.parse(key[0]) as string).toLowerCase(), new Part(json, key.index, value.index));
  }
  return parts;
}

/** The first token of each key and value that a list or an object holds itself. */
function outermostTokensAt(json: string, start: number): RegExpExecArray[] {
  const tokens: RegExpExecArray[] = [];
  let depth = 0;
  TOKEN.lastIndex = start;
  do {
    const token = TOKEN.exec(json) as RegExpExecArray;
    const [text] = token;
    if (text === '}' || text === ']') depth--;
    else if (depth === 1) tokens.push(token);
    if (text === '{' || text === '[') depth++;
  } while (depth > 0);
  return tokens;
}
