import { Refusal } from '../errors.js';

/** Resource Graph puts the telling code in `details` (microsoft/ARI#199). */
export function badQuery(message: string, code = 'InvalidQuery'): never {
  const summary = 'Please provide below info when asking for support: see details.';
  throw new Refusal(400, 'BadRequest', summary, { members: { details: [{ code, message }] } });
}

const TOKEN =
  /\s*(?:\/\/.*|('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|-?\d+(?:\.\d+)?|mv-expand|!?in~|!?[A-Za-z_]\w*|[=!<>]=|[=!]~|[|(),.[\]=<>])|$)/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

/** The text of a string literal, or undefined for any other token. */
export function stringIn(token: string): string | undefined {
  if (!/^['"]/.test(token)) return undefined;
  return token.slice(1, -1).replace(/\\(u[0-9a-fA-F]{4}|.)/g, (_match, escaped: string) => {
    return escaped.length > 1
      ? String.fromCharCode(Number.parseInt(escaped.slice(1), 16))
      : (ESCAPES[escaped] ?? escaped);
  });
}

/** A query's tokens, read from left to right. */
export class Tokens {
  readonly #tokens: string[] = [];
  #position = 0;

  constructor(query: string) {
    const pattern = new RegExp(TOKEN);
    while (pattern.lastIndex < query.length) {
      const offset = pattern.lastIndex;
      const match = pattern.exec(query) ?? badQuery(`Query is invalid at position ${offset}.`);
      if (match[1] !== undefined) this.#tokens.push(match[1]);
    }
  }

  peek(ahead = 0): string | undefined {
    return this.#tokens[this.#position + ahead];
  }

  next(): string {
    return this.#tokens[this.#position++] ?? badQuery('The query ends too early.');
  }

  /** Takes the next token if it is this one. */
  accept(token: string): boolean {
    if (this.peek() !== token) return false;
    this.#position++;
    return true;
  }

  expect(token: string): void {
    if (!this.accept(token)) badQuery(`Expected '${token}' but found '${this.peek() ?? 'the end'}'.`);
  }

  name(): string {
    const token = this.next();
    return /^[A-Za-z_]\w*$/.test(token) ? token : badQuery(`Expected a name but found '${token}'.`);
  }

  /** One or more items with commas between them. */
  list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }
}
