// How two rules differ, in words: for `compare`, and for a plan.

import type { Example, RuleComparison } from '../analysis/compare.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { effectName } from '../model/kinds/definition.js';
import { diagnosticsFor } from './diagnostics.js';
import type { Block, Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import { plainJson, type Style } from './terminal.js';
import { capitalised } from './wording.js';

const EFFECT_VERBS: Readonly<Record<string, string>> = {
  deny: 'denied',
  denyaction: 'protected',
  audit: 'audited',
  auditifnotexists: 'audited',
  modify: 'modified',
  append: 'appended to',
  deployifnotexists: 'deployed to',
};

const SUMMARIES: Readonly<Record<RuleComparison['relation'], string>> = {
  stricter: 'stricter',
  looser: 'looser',
  different: 'stricter for some resources and looser for others',
  'none-found': 'no resource was found that fares differently, which is no proof that there is none',
  unknown: 'whether it is stricter or looser is unknown',
};

/** To go before the scopes where it holds. */
export function relationText({ relation, examples: [only] }: RuleComparison): string {
  if (relation === 'unknown' && only)
    return `${only.direction}, and perhaps ${only.direction === 'looser' ? 'stricter' : 'looser'} too,`;
  return relation === 'none-found' ? 'no difference was found, which is no proof,' : SUMMARIES[relation];
}

/** "stricter: this resource passed and is now denied". */
function exampleText({ direction, before, after }: Example): string {
  const passes = (outcome: string): boolean => outcome === 'compliant' || outcome === 'disabled';
  const verbOf = (outcome: string): string => EFFECT_VERBS[outcome] ?? `subject to ${effectName(outcome)}`;
  if (before === after) return `${direction}: this resource is still ${verbOf(after)}, but less so`;
  return `${direction}: this resource ${passes(before) ? 'passed' : `was ${verbOf(before)}`} and ${passes(after) ? 'now passes' : `is now ${verbOf(after)}`}`;
}

/** An example on one line. */
export function exampleLine(example: Example): string {
  const { name: _name, resource, ...rest } = example.case;
  const others = Object.entries(rest).map(([key, value]) => `, with ${key} ${plainJson(value)}`);
  return `${exampleText(example)}: ${plainJson(resource)}${others.join('')}${example.note ? `. ${example.note}` : ''}`;
}

export function comparisonNotes({ examples, reason }: RuleComparison): string[] {
  return [...examples.map(exampleLine), ...(reason ? [reason] : [])];
}

export function renderComparison(
  result: Partial<RuleComparison> & { readonly diagnostics: readonly Diagnostic[] },
  format: Format,
  style: Style,
): string {
  if (format === 'json') return renderJson('compare', result);
  const { relation, examples = [], reason, diagnostics } = result;
  const blocks: Block[] = diagnosticsFor(format, diagnostics);
  if (relation !== undefined) {
    const summary = SUMMARIES[relation];
    const text =
      relation === 'unknown' || relation === 'none-found' ? capitalised(summary) : `The new rule is ${summary}`;
    const items = examples.map((example) => ({
      mark: example.direction === 'looser' ? ('-' as const) : ('+' as const),
      text: exampleText(example),
      notes: example.note ? [example.note] : [],
      lines: plainJson(example.case, 2)
        .split('\n')
        .map((line) => ({ text: line })),
    }));
    blocks.push({ type: 'paragraph', text: `${text}.${reason ? ` ${reason}` : ''}` }, { type: 'list', items });
  }
  return renderDocument({ title: 'Comparison', blocks }, format, style);
}
