import { Refusal } from '../errors.js';
import { Tokens } from '../tokens.js';

/** Resource Graph puts the telling code in `details` (microsoft/ARI#199). */
export function badQuery(message: string, code = 'InvalidQuery'): never {
  const summary = 'Please provide below info when asking for support: see details.';
  throw new Refusal(400, 'BadRequest', summary, { members: { details: [{ code, message }] } });
}

const TOKEN =
  /\s*(?:\/\/.*|('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|-?\d+(?:\.\d+)?|mv-expand|project-away|!?in~|!?[A-Za-z_]\w*|[=!<>]=|[=!]~|[|(),.[\]=<>])|$)/y;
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

export function tokensOf(query: string): Tokens {
  return new Tokens(query, TOKEN, badQuery);
}
