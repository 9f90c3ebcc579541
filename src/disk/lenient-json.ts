import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

export const LENIENT = { allowTrailingComma: true };

/** Twice what a project's file may have, since a snapshot wraps what those hold. Far below what the call stack holds. */
const MAX_DEPTH = 256;

interface JsonFault {
  readonly offset: number;
  readonly cause: string;
}

/** With a fault, which is the first one, the value is of no use. */
interface Parsed {
  readonly value?: unknown;
  readonly fault?: JsonFault;
}

const TOO_DEEP: Parsed = { fault: { offset: 0, cause: `it is nested more than ${MAX_DEPTH} levels deep` } };

/** JSON that may have comments and trailing commas. */
export function parseLenientJson(text: string): Parsed {
  try {
    const parsed = parseAtAnyDepth(text);
    return isDeeperThan(MAX_DEPTH, parsed.value) ? TOO_DEEP : parsed;
  } catch (error) {
    if (error instanceof RangeError) return TOO_DEEP;
    throw error;
  }
}

function parseAtAnyDepth(text: string): Parsed {
  try {
    // Few files have a comment or a trailing comma, and this is many times as fast.
    return { value: JSON.parse(text) };
  } catch {
    const faults: ParseError[] = [];
    const value: unknown = parse(text, faults, LENIENT);
    const [first] = faults;
    return { value, fault: first && { offset: first.offset, cause: causeOf(first.error) } };
  }
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isDeeperThan(levels - 1, item));
  for (const key in value) if (isDeeperThan(levels - 1, value[key as keyof object])) return true;
  return false;
}

/** A parser's code in words, such as "comma expected". */
export function causeOf(code: ParseError['error']): string {
  return printParseErrorCode(code)
    .replace(/(?<=.)[A-Z]/g, ' $&')
    .toLowerCase();
}
