// What `test`, `doctor` and `remediate` print.
import type { DoctorFinding } from '../../compliance/doctor/finding.js';
import type { RemediationReport } from '../../compliance/remediation/report.js';
import type { CaseResult } from '../../compliance/rule-tests/result.js';
import { groupBy } from '../../model/collections.js';
import { type Diagnostic, hasErrors } from '../../model/diagnostics.js';
import { parseObjectId } from '../../model/ids.js';
import type { ScopeNode } from '../../model/scope-tree.js';
import { diagnosticsFor } from '../diagnostics.js';
import type { Block, Format, Item } from '../document/blocks.js';
import { renderDocument, renderJson } from '../document/index.js';
import { Places } from '../places.js';
import type { Style } from '../terminal.js';
import { capitalised, counted, KIND_NOUNS } from '../wording.js';
import { mismatchOf } from './junit.js';
import { remediationReportBlocks } from './remediation.js';

interface ShownResult {
  readonly diagnostics: readonly Diagnostic[];
  readonly scopes?: readonly ScopeNode[];
}

export function renderTests(
  result: ShownResult & { readonly cases?: readonly CaseResult[] },
  format: Format,
  style: Style,
): string {
  const { cases } = result;
  return render('test', 'Rule tests', result, cases ? testBlocks(cases, style) : [], format, style);
}

export function renderDoctor(
  result: ShownResult & { readonly checked?: number; readonly findings?: readonly DoctorFinding[] },
  format: Format,
  style: Style,
): string {
  const { checked = 0, findings, scopes } = result;
  return render(
    'doctor',
    'Doctor',
    result,
    findings ? doctorBlocks(findings, checked, new Places(scopes), hasErrors(result.diagnostics)) : [],
    format,
    style,
  );
}

export function renderRemediation(
  result: ShownResult & Partial<RemediationReport>,
  format: Format,
  style: Style,
): string {
  const blocks = result.status ? remediationReportBlocks(result as RemediationReport, new Places(result.scopes)) : [];
  return render('remediate', 'Remediation', result, blocks, format, style);
}

function render(
  command: string,
  title: string,
  result: ShownResult,
  blocks: readonly Block[],
  format: Format,
  style: Style,
) {
  if (format === 'json') return renderJson(command, result);
  const diagnostics = diagnosticsFor(format, result.diagnostics);
  return renderDocument({ title, blocks: [...diagnostics, ...blocks] }, format, style);
}

function testBlocks(cases: readonly CaseResult[], { verbose }: Style): Block[] {
  const failed = cases.filter(({ passed }) => !passed).length;
  const itemOf = (result: CaseResult): Item => {
    const { passed, name, file, line, reasons, assumptions } = result;
    const why = [...reasons, ...assumptions];
    if (passed) return { mark: '✓', text: name, notes: verbose ? why : [] };
    return { mark: '✗', text: name, aside: `${file}:${line}`, notes: [mismatchOf(result), ...why] };
  };
  const guessed = cases.filter(({ assumptions }) => assumptions.some((each) => each.includes('was inferred'))).length;
  const caveat = `In ${counted(guessed, 'case')} an alias's path was inferred from its name. \`edict catalog update\` gives the real paths.`;
  return [
    ...[...groupBy(cases, ({ policy }) => policy)].map(
      ([title, own]): Block => ({ type: 'list', title, items: own.map(itemOf) }),
    ),
    ...(guessed > 0 ? [{ type: 'paragraph', text: caveat, tone: 'quiet' } as const] : []),
    { type: 'paragraph', text: `${cases.length - failed} passed, ${failed} failed`, tone: failed > 0 ? 'bad' : 'good' },
  ];
}

function doctorBlocks(
  findings: readonly DoctorFinding[],
  checked: number,
  places: Places,
  isPartial: boolean,
): Block[] {
  const itemOf = ({ severity, message, code, remedy }: DoctorFinding): Item => ({
    mark: severity === 'note' ? '!' : '✗',
    text: message,
    aside: `[${code}]`,
    notes: [`fix: ${remedy}`],
  });
  const lists = [...groupBy(findings, ({ objectId }) => objectId)].map(([id, own]): Block => {
    const title = `${capitalised(KIND_NOUNS[parseObjectId(id)?.kind ?? 'assignment'])} ${places.object(id)}`;
    return { type: 'list', title, items: own.map(itemOf) };
  });
  const count = findings.filter(({ severity }) => severity === 'finding').length;
  const outcome = isPartial
    ? `the errors leave the check incomplete${count > 0 ? `, with ${counted(count, 'finding')} so far` : ''}`
    : count === 0
      ? 'no findings'
      : counted(count, 'finding');
  const text = `Checked ${counted(checked, 'assignment')}: ${outcome}.`;
  return [...lists, { type: 'paragraph', text, tone: count === 0 && !isPartial ? 'good' : 'bad' }];
}
