// The syntax of template expressions, which policy rules and ARM templates share.

import { memoizeTexts } from '../model/collections.js';

export type Expression = Literal | Call | MemberAccess;
type Literal = { readonly type: 'literal'; readonly value: string | number };
/** `name` is in lower case; a user-defined function's is `namespace.name`. */
export type Call = { readonly type: 'call'; readonly name: string; readonly args: readonly Expression[] };
/** Both `target.key` and `target[key]`. */
export type MemberAccess = { readonly type: 'member'; readonly target: Expression; readonly key: Expression };

/** An expression that Azure would fail to parse or to evaluate. */
export class ExpressionError extends Error {
  override readonly name = 'ExpressionError';
}

/** Azure's limit for policy rules; that for templates is lower. */
const MAX_CHARACTERS = 81_920;
/** Far above the 64 that Azure allows in a rule, and far below what the call stack holds. */
const MAX_DEPTH = 256;
const MAX_CACHED = 50_000;

/** Most expressions are just this, and a library has thousands. */
const SOLE_PARAMETER = /^\[parameters\('([^']*)'\)\]$/;
const SPACE = /\s*/y;
const NAME = /[\p{L}_$][\p{L}\p{N}_$]*/uy;
const PROPERTY = /[\p{L}\p{N}_$][\p{L}\p{N}_$-]*/uy;
const NUMBER = /-?\d+(?:\.\d+)?/y;

export function isExpression(text: string): boolean {
  return text.startsWith('[') && text.endsWith(']') && !text.startsWith('[[');
}

/** What a string that is no expression stands for: `[[x]` is the text `[x]`. */
export function literalText(text: string): string {
  return text.startsWith('[[') && text.endsWith(']') ? text.slice(1) : text;
}

/** `text` includes the enclosing brackets. */
export const parseExpression: (text: string) => Expression = memoizeTexts((text) => {
  if (!isExpression(text)) throw new ExpressionError('An expression starts with one [ and ends with ].');
  if (text.length > MAX_CHARACTERS) {
    throw new ExpressionError(`The expression is longer than ${MAX_CHARACTERS} characters.`);
  }
  const name = SOLE_PARAMETER.exec(text)?.[1];
  if (name !== undefined) return { type: 'call', name: 'parameters', args: [{ type: 'literal', value: name }] };
  return new Parser(text.slice(0, -1)).parse();
}, MAX_CACHED);

/** Visits every node, each before its children. */
export function visitExpression(expression: Expression, visit: (node: Expression) => void): void {
  visit(expression);
  if (expression.type === 'call') {
    for (const argument of expression.args) visitExpression(argument, visit);
  } else if (expression.type === 'member') {
    visitExpression(expression.target, visit);
    visitExpression(expression.key, visit);
  }
}

/** The function that a chain such as `f().a[0].b` starts from. */
export function callAtRootOf(expression: Expression): string {
  if (expression.type === 'member') return callAtRootOf(expression.target);
  return expression.type === 'call' ? expression.name : '';
}

class Parser {
  readonly #text: string;
  #at = 1;
  /** The height of the tree that was parsed last. Chains of members deepen it without any recursion here. */
  #height = 0;

  constructor(text: string) {
    this.#text = text;
  }

  parse(): Expression {
    const expression = this.#expression(0);
    if (this.#peek() !== undefined) throw this.#expected('the end of the expression');
    return expression;
  }

  #expression(depth: number): Expression {
    this.#height = 0;
    if (depth > MAX_DEPTH) throw tooDeep();
    if (this.#peek() === "'") return { type: 'literal', value: this.#string() };
    const number = this.#match(NUMBER);
    if (number !== undefined) return { type: 'literal', value: Number(number) };
    let target: Expression = this.#call(depth);
    for (;;) {
      const height = this.#height;
      if (height > MAX_DEPTH) throw tooDeep();
      const key = this.#key(depth);
      if (key === undefined) return target;
      target = { type: 'member', target, key };
      this.#height = Math.max(height, this.#height) + 1;
    }
  }

  #call(depth: number): Call {
    let name = this.#require(NAME, 'a function, a number or a string in single quotes');
    while (this.#take('.')) name += `.${this.#require(NAME, 'the name of a function')}`;
    if (!this.#take('(')) throw this.#expected(`( after ${name}`);
    const args: Expression[] = [];
    let height = 0;
    if (!this.#take(')')) {
      do {
        args.push(this.#expression(depth + 1));
        height = Math.max(height, this.#height);
      } while (this.#take(','));
      if (!this.#take(')')) throw this.#expected('a comma or )');
    }
    this.#height = height + 1;
    return { type: 'call', name: name.toLowerCase(), args };
  }

  #key(depth: number): Expression | undefined {
    if (this.#take('.')) return { type: 'literal', value: this.#require(PROPERTY, 'the name of a property') };
    if (!this.#take('[')) return undefined;
    const key = this.#expression(depth + 1);
    if (!this.#take(']')) throw this.#expected(']');
    return key;
  }

  #string(): string {
    const start = this.#at + 1;
    let end = this.#text.indexOf("'", start);
    while (end !== -1 && this.#text[end + 1] === "'") end = this.#text.indexOf("'", end + 2);
    if (end === -1) throw new ExpressionError(`The string that starts at character ${start} has no closing quote.`);
    this.#at = end + 1;
    return this.#text.slice(start, end).replaceAll("''", "'");
  }

  #peek(): string | undefined {
    SPACE.lastIndex = this.#at;
    SPACE.test(this.#text);
    this.#at = SPACE.lastIndex;
    return this.#text[this.#at];
  }

  #take(character: string): boolean {
    if (this.#peek() !== character) return false;
    this.#at++;
    return true;
  }

  #match(pattern: RegExp): string | undefined {
    this.#peek();
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }

  #require(pattern: RegExp, what: string): string {
    const found = this.#match(pattern);
    if (found === undefined) throw this.#expected(what);
    return found;
  }

  #expected(what: string): ExpressionError {
    const next = this.#peek();
    const found = next === undefined ? 'the expression ends' : `found ${JSON.stringify(next)}`;
    return new ExpressionError(`Expected ${what} at character ${this.#at + 1}, but ${found}.`);
  }
}

function tooDeep(): ExpressionError {
  return new ExpressionError(`The expression is nested more than ${MAX_DEPTH} deep.`);
}

/**
 * Thrown for a value that Azure could work out but that cannot be known here. The message says why. It is no `Error`,
 * because a scan may throw one for every resource, and recording a stack costs more than evaluating a rule.
 */
export class UnknownValue {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}
