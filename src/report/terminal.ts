import picocolors from 'picocolors';

export interface Style {
  readonly color: boolean;
  /** Leave nothing out for brevity's sake. */
  readonly verbose?: boolean;
}

/** What a piece of text signifies. Each format has its own way to show it. */
export type Tone = 'good' | 'changed' | 'bad' | 'warning' | 'quiet' | 'strong';

export type Palette = Readonly<Record<Tone, (text: string) => string>>;

export function paletteOf({ color }: Style): Palette {
  const { green, cyan, red, yellow, dim, bold } = picocolors.createColors(color);
  return { good: green, changed: cyan, bad: red, warning: yellow, quiet: dim, strong: bold };
}

/** Control characters, line separators, and the marks that reverse the direction of what follows. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
/** Line feeds are left, since `JSON.stringify` writes them only between values. */
const UNPRINTABLE_IN_JSON = new RegExp(`${UNPRINTABLE.source}(?<!\\n)`, 'gu');
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** GitHub Actions and Azure Pipelines obey `##[…]` and `##vso[…]` anywhere in a line of a log. */
const PIPELINE_COMMAND = /(##(?:vso)?)\[/gi;

const MAY_NEED_ESCAPES = new RegExp(`${UNPRINTABLE.source}|##|::`, 'u');

/** One line that a terminal or a pipeline's log shows and does not obey. */
export function plain(text: string): string {
  if (!MAY_NEED_ESCAPES.test(text)) return text;
  return text
    .replace(UNPRINTABLE, (character) => SHORT_ESCAPES[character] ?? unicodeEscape(character))
    .replace(PIPELINE_COMMAND, '$1\\[')
    .replace(/^(\s*)::/, '$1\\::');
}

/** JSON that is as harmless as `plain` text, and still parses to the very same value. */
export function plainJson(value: unknown, indent?: number): string {
  return (JSON.stringify(value, undefined, indent) ?? 'null')
    .replace(UNPRINTABLE_IN_JSON, unicodeEscape)
    .replace(PIPELINE_COMMAND, `$1${unicodeEscape('[')}`);
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
