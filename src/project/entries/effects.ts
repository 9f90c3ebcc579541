import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import type { DeclaredEffect } from '../../model/declared.js';
import type { ReaderContext } from '../context.js';
import { columnKey, isRoundedByExcel, parseTable } from '../documents/csv.js';
import type { Field, Located } from '../documents/located.js';
import { conform, word } from '../shapes/conform.js';

/** `effects` is a map, a CSV file's path, or a list of those in which later ones win. */
export function readEffects(effects: Located, context: ReaderContext): DeclaredEffect[] {
  const byMember = new Map<string, DeclaredEffect>();
  for (const layer of effects.items()) {
    const fields = typeof layer.value === 'string' ? readTable(layer.holding(layer.value), context) : asWritten(layer);
    for (const [member, entry] of fields) {
      // Deleting first keeps the order of precedence, for a member that goes by two names.
      byMember.delete(member.toLowerCase());
      const effect = entry.value === null ? undefined : conform(entry, word, 'short', context.diagnostics, 'An effect');
      if (effect) byMember.set(member.toLowerCase(), { member, effect: effect.value, position: entry.position });
    }
  }
  return [...byMember.values()];
}

/** JavaScript puts the keys that are numbers first, and a control may be named "3". */
function asWritten(map: Located): Field[] {
  const fields = map.fields();
  if (!fields.some(([key]) => /^\d+$/.test(key))) return fields;
  return fields.sort(([, { position: a }], [, { position: b }]) =>
    a.file === b.file ? a.line - b.line || a.column - b.column : 0,
  );
}

/** Other columns are for people. */
function readTable(path: Located<string>, { files, diagnostics }: ReaderContext): Field[] {
  const beside = files.nameOf(posix.join(posix.dirname(path.position.file), path.value));
  const source = files.text(existsSync(files.absolute(beside)) ? beside : files.nameOf(path.value), path);
  const table = source && parseTable(source, ['member', 'effect'], diagnostics);
  if (table === undefined) return [];
  if (table.isEmpty) {
    const remedy = 'Restore them, or remove the table from "effects".';
    diagnostics.warn(table.header, 'empty-file', 'The table has no rows.', remedy);
  }
  const columns = table.header.value.map(columnKey);
  for (const column of table.header.value.filter((each) => /^(scopes?|environments?|env)$/i.test(each.trim()))) {
    const message = `The column "${column}" limits nothing: each effect counts wherever the table is used.`;
    diagnostics.warn(table.header, 'unknown-key', message, 'Use one table for each, or give the column another name.');
  }
  const seen = new Set<string>();
  return table.rows.flatMap((row): Field[] => {
    const [member, effect] = ['member', 'effect'].map((column) => row.value[columns.indexOf(column)]);
    if (!effect) {
      const remedy = "Fill it in, or remove the row to keep the member's default.";
      return (member && diagnostics.warn(row, 'blank-value', `The effect of "${member}" is blank.`, remedy)) || [];
    }
    if (!member) return diagnostics.error(row, 'missing-key', 'This row names no member.', 'Fill in "member".') ?? [];
    if (isRoundedByExcel(row.holding(member), diagnostics)) return [];
    if (seen.has(member.toLowerCase())) {
      diagnostics.error(row, 'duplicate-key', `The member "${member}" is given twice.`, 'Keep one of its rows.');
    }
    seen.add(member.toLowerCase());
    return [[member, row.holding(effect)]];
  });
}
