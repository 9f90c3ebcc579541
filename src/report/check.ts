// What `check` prints.

import type { CheckFinding } from '../check/findings.js';
import type { CheckedResource } from '../check/index.js';
import type { ResourceVerdict } from '../check/judge.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { nameOf, scopeOf } from '../model/ids.js';
import { diagnosticsFor } from './diagnostics.js';
import type { Block, Format, Mark } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import { renderSarif, type SarifResult } from './sarif.js';
import type { Style } from './terminal.js';
import { capitalised, counted, figure, listed } from './wording.js';

interface ShownCheck {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  readonly summary?: Readonly<Record<ResourceVerdict, number>>;
  readonly resources?: readonly CheckedResource[];
}

const GROUPS: Readonly<Record<ResourceVerdict, readonly [title: string, mark: Mark, count: string]>> = {
  denied: ['Denied', '✗', 'denied'],
  unknown: ['Not known: these may be denied', '!', 'unknown'],
  changed: ['Changed by Azure', '~', 'changed'],
  noncompliant: ['Allowed, but reported as non-compliant', '!', 'non-compliant'],
  passes: ['Allowed', '✓', 'passing'],
};
/** Of the findings that only audit or follow, for each resource. Under a large baseline there are dozens. */
const MAX_MINOR = 3;

export function renderCheck(result: ShownCheck, format: Format, style: Style): string {
  if (format === 'json') return renderJson('check', result);
  const { ok, diagnostics, summary, resources = [] } = result;
  const lists = Object.entries(GROUPS).map(([verdict, [title, mark]]): Block => {
    const own = resources.filter((each) => each.verdict === verdict && (verdict !== 'passes' || style.verbose));
    const items = own.map((each) => ({ mark, text: titleOf(each), aside: placeOf(each), notes: notesOn(each, style) }));
    return { type: 'list', title, items, folded: verdict === 'noncompliant' || verdict === 'passes' };
  });
  const blocks: Block[] = [
    ...diagnosticsFor(format, diagnostics),
    ...lists,
    {
      type: 'paragraph',
      tone: ok ? 'good' : 'bad',
      text: summary && (ok || resources.length > 0) ? summaryOf(summary, resources) : 'Nothing could be checked.',
    },
  ];
  return renderDocument({ title: 'Edict check', blocks }, format, style);
}

function summaryOf(summary: Readonly<Record<ResourceVerdict, number>>, resources: readonly CheckedResource[]): string {
  if (resources.length === 0) return 'The file writes and deletes no resource in Azure.';
  const counts = Object.entries(GROUPS).flatMap(([verdict, [, , word]]) => {
    const count = summary[verdict as ResourceVerdict];
    return count > 0 ? `${figure(count)} ${word}` : [];
  });
  const open = resources.filter(({ verdict, findings }) => verdict === 'passes' && findings.length > 0).length;
  return [
    `Checked ${counted(resources.length, 'resource')}: ${listed(counts)}.`,
    summary.unknown > 0 && 'Azure may still deny what is unknown, and --strict fails on it.',
    open > 0 && `Of those passing, ${open} may be audited once all values are known.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function titleOf({ id, type, action, inline }: CheckedResource): string {
  return `${action === 'delete' ? 'deleting ' : ''}${type}${id.startsWith('/') ? ` ${nameOf(id)}` : ''}${inline ? ' (inline)' : ''}`;
}

function placeOf({ source: { file, line, address } }: CheckedResource): string {
  return address ?? `${file}:${line ?? 1}`;
}

function isMajor({ outcome, effect }: CheckFinding): boolean {
  return outcome === 'denied' || (outcome === 'changed' && effect !== 'deployifnotexists');
}

function notesOn({ reason, findings }: CheckedResource, { verbose }: Style): string[] {
  const major = findings.filter(isMajor);
  const minor = findings.filter((each) => !isMajor(each) && (verbose || !each.undecided));
  const shown = [...major, ...minor.slice(0, verbose ? undefined : major.length > 0 ? 0 : MAX_MINOR)];
  const more = major.length + minor.length - shown.length;
  return [
    ...(reason ? [reason] : []),
    ...shown.flatMap((each) => linesOf(each, verbose)),
    ...(more > 0
      ? [`${counted(more, 'more finding')} that ${more === 1 ? 'does' : 'do'} not stop it: --verbose shows all.`]
      : []),
  ];
}

function linesOf(
  { assignmentId, policy, outcome, undecided, reason, message, remedy, assumptions = [] }: CheckFinding,
  verbose = false,
): string[] {
  const verb = { denied: 'denied', changed: 'changed', noncompliant: 'reported' }[outcome];
  const lead = undecided ? `May be ${verb}` : capitalised(verb);
  const details = [
    reason,
    message && `Its owners say: ${message}`,
    remedy && `fix: ${remedy}`,
    ...(verbose ? assumptions : []),
  ];
  return [
    `${lead} by ${policy ? `"${policy}" in ` : ''}${assignmentName(assignmentId)}`,
    ...details.flatMap((each) => (each ? `  ${each}` : [])),
  ];
}

export function assignmentName(id: string): string {
  return `${nameOf(id)} at ${nameOf(scopeOf(id))}`;
}

export function renderCheckSarif({ diagnostics, resources }: ShownCheck, directory: string): string {
  const results = (resources ?? []).flatMap((resource): SarifResult[] => {
    const { file, line, address } = resource.source;
    const subject = `${titleOf(resource)}${address ? ` (${address})` : ''}`;
    const own = resource.findings
      .filter((each) => isMajor(each) || !each.undecided)
      .map((each): SarifResult => {
        const code = each.undecided ? 'unknown' : each.outcome;
        const severity = code === 'denied' ? 'error' : code === 'unknown' || each.ignoreChanges ? 'warning' : 'note';
        const [lead, ...rest] = linesOf(each).map((text) => text.trim());
        return { severity, code, message: `${subject}: ${lead}. ${rest.join(' ')}`, file, line, address };
      });
    return resource.reason
      ? [{ severity: 'warning', code: 'unknown', message: `${subject}: ${resource.reason}`, file, line, address }]
      : own;
  });
  return renderSarif([...diagnostics, ...results], directory, resources !== undefined);
}
