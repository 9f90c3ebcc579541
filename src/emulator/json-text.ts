import { findNodeAtLocation, type ParseError, parse, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Json } from '../model/json.js';

const LENIENT = { allowTrailingComma: true };

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** Reads JSON that may have comments and trailing commas. An error names file and line. */
export function parseJsonText(text: string, file: string): Json {
  try {
    // Several times faster than the lenient parser, and enough for nearly every file.
    return JSON.parse(text);
  } catch {
    const errors: ParseError[] = [];
    const value: Json = parse(text, errors, LENIENT);
    const [first] = errors;
    if (first === undefined) return value;
    const cause = printParseErrorCode(first.error).replace(/(?<=.)[A-Z]/g, ' $&');
    throw new SyntaxError(`${file}:${lineAt(text, first.offset)}: ${cause.toLowerCase()}.`);
  }
}

/** Gives the line of a path in the text, or of the nearest value around it. */
export function lineFinder(text: string): (path: readonly (string | number)[]) => number {
  const root = parseTree(text, [], LENIENT);
  const find = (path: readonly (string | number)[]): number => {
    const node = root && findNodeAtLocation(root, [...path]);
    return node || path.length === 0 ? lineAt(text, node?.offset ?? 0) : find(path.slice(0, -1));
  };
  return find;
}
