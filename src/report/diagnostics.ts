// Diagnostics for a terminal and for a document.

import { posix } from 'node:path';
import { groupBy } from '../model/collections.js';
import type { Diagnostic, Severity } from '../model/diagnostics.js';
import { annotationOf, type Pipeline } from './annotations.js';
import type { Block, Format, Item } from './document/blocks.js';
import { type Palette, paletteOf, plain, type Style, type Tone } from './terminal.js';
import { counted, listed } from './wording.js';

interface DiagnosticStyle extends Style {
  readonly sourceLine?: (file: string, line: number) => string | undefined;
  /** Groups the warnings of one code, and puts the advice for a library's authors in one line. */
  readonly condensed?: boolean;
  /** Also marks each diagnostic up for this pipeline. */
  readonly annotations?: Pipeline;
  /** The project's folder, relative to the working directory. */
  readonly directory?: string;
}

const TONES: Readonly<Record<Severity, Tone>> = { error: 'bad', warning: 'warning', note: 'changed' };
/** Errors come last, where a terminal leaves the eye. */
const ORDER: readonly Severity[] = ['note', 'warning', 'error'];
const EXCERPT_WIDTH = 110;
const MAX_FURTHER = 10;

/** Diagnostics that are shown as one: the first in full, and the others by their messages. */
type Group = readonly [Diagnostic, ...Diagnostic[]];

export function renderDiagnostics(diagnostics: readonly Diagnostic[], style: DiagnosticStyle): string {
  const paint = paletteOf(style);
  const locate = (each: Diagnostic): Diagnostic => ({
    ...each,
    file: each.file && pathFrom(style.directory, each.file),
  });
  return ORDER.flatMap((severity) => groupsOf(diagnostics, severity, style.condensed))
    .map((group) => {
      const { severity, code, message, remedy, file, line, column } = group[0];
      const [located, ...others] = group.map(locate) as [Diagnostic, ...Diagnostic[]];
      const source = file && line ? style.sourceLine?.(file, line) : undefined;
      const lines = [
        `${paint.strong(paint[TONES[severity]](`${severity}:`))} ${plain(message)} ${paint.quiet(`[${plain(code)}]`)}`,
        ...(file ? [`  ${paint.quiet('at')} ${plain(placeOf(located))}`] : []),
        ...(source?.trim() ? excerpt(source, line ?? 0, column, paint, TONES[severity]) : []),
        ...(remedy ? [`  ${paint.good('fix:')} ${plain(remedy)}`] : []),
        ...furtherLines(others, remedy).map((text) => `  ${paint.quiet('also:')} ${plain(text)}`),
        ...[located, ...others].flatMap((each) => (style.annotations ? annotationOf(each, style.annotations) : [])),
      ];
      return `${lines.join('\n')}\n\n`;
    })
    .join('');
}

/** For the formats that are read away from the log, where standard error is not at hand. */
export function diagnosticBlocks(diagnostics: readonly Diagnostic[], form?: 'condensed'): Block[] {
  return ORDER.toReversed().flatMap((severity): Block[] => {
    const items = diagnosticItems(diagnostics, severity, form);
    const title = counted(diagnostics.filter((each) => each.severity === severity).length, severity);
    return items.length === 0 ? [] : [{ type: 'list', title, items, folded: severity !== 'error' }];
  });
}

/** None for text, whose reader has them on standard error. */
export function diagnosticsFor(format: Format, diagnostics: readonly Diagnostic[]): Block[] {
  return format === 'text' ? [] : diagnosticBlocks(diagnostics);
}

/** "2 errors", for each of these severities that occurs. */
export function severityCounts(diagnostics: readonly Diagnostic[], severities: readonly Severity[]): string[] {
  return severities.flatMap((severity) => {
    const { length } = diagnostics.filter((each) => each.severity === severity);
    return length > 0 ? counted(length, severity) : [];
  });
}

export function diagnosticItems(diagnostics: readonly Diagnostic[], severity: Severity, form?: 'condensed'): Item[] {
  return groupsOf(diagnostics, severity, form === 'condensed').map(([first, ...others]) => ({
    text: first.message,
    notes: [
      ...[first.file && `At ${placeOf(first)}`, first.remedy].flatMap((note) => note || []),
      ...furtherLines(others, first.remedy).map((text) => `Also: ${text}`),
    ],
  }));
}

/** Errors are never condensed. */
function groupsOf(all: readonly Diagnostic[], severity: Severity, condensed = false): Group[] {
  const diagnostics = all.filter((each) => each.severity === severity);
  if (!condensed || severity === 'error') return diagnostics.map((each) => [each]);
  const ofLibraries = diagnostics.filter(({ library }) => library !== undefined);
  const byCode = groupBy(
    diagnostics.filter(({ library }) => library === undefined),
    ({ code }) => code,
  );
  const groups = [...byCode.values()].map(([first, ...others]): Group => [first as Diagnostic, ...others]);
  return ofLibraries.length > 0 ? [[libraryAdvice(ofLibraries)], ...groups] : groups;
}

function libraryAdvice(advice: readonly Diagnostic[]): Diagnostic {
  const byCode = [...groupBy(advice, ({ code }) => code)].sort(([, a], [, b]) => b.length - a.length);
  const shares = listed(byCode.map(([code, own]) => `${own.length} ${code}`));
  const libraries = listed([...new Set(advice.map(({ library = '' }) => library))]);
  const message = `The library in ${libraries} has ${counted(advice.length, 'piece')} of advice for its authors: ${shares}. --verbose lists them.`;
  return { severity: 'warning', code: 'library-advice', message };
}

/** A doubt is always named, as it may stop the next run. */
function furtherLines(others: readonly Diagnostic[], given: string | undefined): string[] {
  const most = others[0]?.kind === 'doubt' || others.length <= MAX_FURTHER + 1 ? others.length : MAX_FURTHER;
  const lines = others
    .slice(0, most)
    .map((each) => [each.message, each.remedy !== given && each.remedy, each.file && `(${placeOf(each)})`])
    .map((parts) => parts.filter(Boolean).join(' '));
  return most < others.length ? [...lines, `${others.length - most} more like it. --verbose lists them.`] : lines;
}

function placeOf({ file, line, column }: Diagnostic): string {
  return [file, line, line && column].filter(Boolean).join(':');
}

export function pathFrom(directory: string | undefined, file: string): string {
  const isAbsolute = /^([a-z]:)?[\\/]/i.test(file);
  return directory && !isAbsolute ? posix.join(directory.replaceAll('\\', '/'), file) : file;
}

/** The line with a caret under the column. Of a long line, such as minified JSON, only the part around the column. */
function excerpt(source: string, line: number, column: number | undefined, paint: Palette, tone: Tone): string[] {
  const text = source.replaceAll('\t', ' ').trimEnd();
  const at = Math.min((column ?? 1) - 1, text.length);
  const start = text.length <= EXCERPT_WIDTH ? 0 : Math.max(0, at - EXCERPT_WIDTH / 2);
  const end = start + EXCERPT_WIDTH;
  const upTo = (index: number): string => plain((start > 0 ? '…' : '') + text.slice(start, index));
  const shown = `  ${paint.quiet(`${line} |`)} ${upTo(end)}${end < text.length ? '…' : ''}`;
  const caret = `  ${paint.quiet(`${' '.repeat(String(line).length)} |`)} ${' '.repeat(upTo(at).length)}${paint[tone]('^')}`;
  return column === undefined ? [shown] : [shown, caret];
}
