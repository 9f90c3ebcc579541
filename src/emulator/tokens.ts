/** A query's tokens, read from left to right. */
export class Tokens {
  readonly #tokens: string[] = [];
  readonly #fail: (message: string) => never;
  #position = 0;

  /** `token` is sticky, and captures a token or skips what is none. */
  constructor(query: string, token: RegExp, fail: (message: string) => never) {
    this.#fail = fail;
    const pattern = new RegExp(token);
    while (pattern.lastIndex < query.length) {
      const offset = pattern.lastIndex;
      const match = pattern.exec(query) ?? fail(`Query is invalid at position ${offset}.`);
      if (match[1] !== undefined) this.#tokens.push(match[1]);
    }
  }

  peek(ahead = 0): string | undefined {
    return this.#tokens[this.#position + ahead];
  }

  next(): string {
    return this.#tokens[this.#position++] ?? this.#fail('The query ends too early.');
  }

  /** Takes the next token if it is this one. */
  accept(token: string): boolean {
    if (this.peek() !== token) return false;
    this.#position++;
    return true;
  }

  expect(token: string): void {
    if (!this.accept(token)) this.#fail(`Expected '${token}' but found '${this.peek() ?? 'the end'}'.`);
  }

  name(): string {
    const token = this.next();
    return /^[A-Za-z_]\w*$/.test(token) ? token : this.#fail(`Expected a name but found '${token}'.`);
  }

  /** One or more items with a separator between them. */
  list<T>(item: () => T, separator = ','): T[] {
    const items = [item()];
    while (this.accept(separator)) items.push(item());
    return items;
  }
}
