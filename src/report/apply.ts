import type { RemediationReport } from '../compliance/remediation/report.js';
import type { StepOutcome } from '../model/events.js';
import { computeAtOnce } from '../model/work.js';
import { remediationReportBlocks } from './compliance/remediation.js';
import type { Block, Format, Item } from './document/blocks.js';
import { renderJson } from './document/index.js';
import { blocksAsText } from './document/text.js';
import { Places } from './places.js';
import { planAsHtml } from './plan/html.js';
import { planFields } from './plan/json.js';
import { planAsMarkdown } from './plan/markdown.js';
import type { ShownPlan } from './plan/result.js';
import { planTitle } from './plan/sections.js';
import { actionsText } from './plan/tally.js';
import { describeStep } from './steps.js';
import type { Style, Tone } from './terminal.js';
import { counted, figure } from './wording.js';

/** What the renderers need of the result of `apply` or `destroy`. */
interface ShownApply extends ShownPlan {
  readonly status: 'applied' | 'refused' | 'declined' | 'failed' | 'interrupted';
  readonly outcomes: readonly StepOutcome[];
  readonly remediation?: RemediationReport;
}

const UNFINISHED = [
  ['failed', 'failed'],
  ['blocked', 'held back by a failure'],
  ['cancelled', 'not started'],
] as const;

/** Text is only the closing summary, as the plan was printed before the run. The other formats hold both. */
export function renderApply(result: ShownApply, format: Format, style: Style): string {
  switch (format) {
    case 'text':
      return blocksAsText(outcomeBlocks(result), style);
    case 'json':
      return renderJson('apply', planFields(result));
    case 'markdown':
      return computeAtOnce(planAsMarkdown(result, planTitle(result, 'Apply'), outcomeBlocks(result)));
    case 'html':
      return planAsHtml(result, planTitle(result, 'Apply'), outcomeBlocks(result));
  }
}

function outcomeBlocks(result: ShownApply): Block[] {
  const places = new Places(result.scopes);
  const items = (status: StepOutcome['status'], mark: Item['mark']): Item[] =>
    result.outcomes
      .filter((outcome) => outcome.status === status)
      .map((outcome) => ({ mark, text: describeStep(outcome, places), aside: outcome.fault?.code }));
  const tones: Partial<Record<ShownApply['status'], Tone>> = { applied: 'good', declined: 'strong' };
  return [
    { type: 'list', title: 'Skipped', items: items('skipped', '!') },
    { type: 'list', title: 'Failed', items: items('failed', '✗') },
    { type: 'paragraph', tone: tones[result.status] ?? 'bad', text: verdictOf(result) },
    ...(result.remediation ? remediationReportBlocks(result.remediation, places) : []),
  ];
}

function verdictOf({ status, plan, outcomes }: ShownApply): string {
  const count = (wanted: StepOutcome['status']): number => outcomes.filter((each) => each.status === wanted).length;
  if (status === 'applied') {
    const skipped = new Set(outcomes.filter((each) => each.status === 'skipped').map(({ serves }) => serves));
    const deferred = new Set(plan?.deferred.map(({ id }) => id));
    const served = plan?.changes.filter(({ id }) => !skipped.has(id)) ?? [];
    const made = served.filter(({ id }) => !deferred.has(id));
    const begun = served.length > made.length ? `${figure(served.length - made.length)} begun` : '';
    const done = [actionsText(made, (action) => `${action}d`), begun].filter(Boolean).join(', ');
    const later = deferred.size > 0 ? ` ${counted(deferred.size, 'change')} deferred to a later run.` : '';
    const renewed = outcomes.filter(({ status, purpose }) => status === 'done' && purpose === 'restamp').length;
    const quiet = renewed > 0 ? `Nothing to apply. Renewed ${counted(renewed, 'stamp')}.` : 'Nothing to apply.';
    return `${done ? `Applied: ${done}.` : quiet}${later}`;
  }
  const word = { refused: 'Refused', declined: 'Declined', failed: 'Failed', interrupted: 'Interrupted' }[status];
  if (outcomes.length === 0) return `${word}: nothing was written.`;
  const rest = UNFINISHED.flatMap(([state, phrase]) => (count(state) > 0 ? `, ${figure(count(state))} ${phrase}` : []));
  const done = `${figure(count('done'))} of ${counted(outcomes.length, 'step')} done${rest.join('')}`;
  return `${word}: ${done}. The next run goes on from here.`;
}
