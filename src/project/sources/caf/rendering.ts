// The part of Terraform's `templatefile` that library files use: ${name}, ${jsonencode(name)} and the two escapes.
import type { Json } from '../../../model/json.js';
import type { Context } from '../../context.js';
import { Located } from '../../documents/located.js';
import { SourceText } from '../../documents/source-text.js';

const MARK = /\$\$\{|%%\{|%\{|\$\{([^}\n]*)\}?/g;
const EXPRESSION = /^\$\{~?\s*(?:([\w.-]+)|jsonencode\(\s*([\w.-]+)\s*\))\s*~?\}$/;
/** Stands where a value is lacking, until it is known whether a patch makes it needless. */
const MISSING = /<edict:missing ([\w.-]+)>/g;

/** A placeholder's value, by its dotted name. */
export type Values = (name: string, at: Located) => Json | undefined;

/** Fills a file's placeholders and parses it. Lines keep their numbers. */
export function render(source: SourceText, values: Values, { files, diagnostics }: Context): Located | undefined {
  const before = diagnostics.errorCount;
  const isJson = /\.json(\.tftpl)?$/i.test(source.file);
  const text = source.text.replace(MARK, (mark, _, offset: number) => {
    if (/^(\$\$|%%)\{$/.test(mark)) return mark.slice(1);
    const at = new Located(undefined, () => source.positionAt(offset));
    const [, plain, encoded] = EXPRESSION.exec(mark) ?? [];
    const name = plain ?? encoded;
    if (name === undefined) {
      const remedy = 'Compute the value in Terraform, give it under "values", and write ${name} here.';
      const message = `Only \${name} and \${jsonencode(name)} can be filled in, not ${mark}.`;
      return diagnostics.error(at, 'unsupported-placeholder', message, remedy) ?? '';
    }
    const value = values(name, at) ?? missingMark(name);
    const isQuoted = isInQuotes(source.text, offset);
    const filled = plain && typeof value === 'string' ? value : JSON.stringify(value);
    if (isQuoted) return JSON.stringify(filled).slice(1, -1);
    return isJson && missingValues(filled).length > 0 ? JSON.stringify(value) : filled;
  });
  if (diagnostics.errorCount > before) return undefined;
  return files.parse(new SourceText(source.file, text), isJson ? 'json' : 'yaml');
}

export function missingMark(name: string): string {
  return `<edict:missing ${name}>`;
}

/** The names of the placeholders that had no value. */
export function missingValues(value: unknown): string[] {
  return Array.from(JSON.stringify(value).matchAll(MISSING), ([, name = '']) => name);
}

function isInQuotes(text: string, offset: number): boolean {
  const line = text.slice(text.lastIndexOf('\n', offset) + 1, offset);
  return line.replace(/\\./g, '').split('"').length % 2 === 0;
}
