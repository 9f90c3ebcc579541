import { computeAtOnce, type Work } from '../../model/work.js';
import type { Format } from '../document/blocks.js';
import { renderJson } from '../document/index.js';
import type { Style } from '../terminal.js';
import { planAsHtml } from './html.js';
import { planFields } from './json.js';
import { planAsMarkdown } from './markdown.js';
import type { ShownPlan } from './result.js';
import { planAsText } from './text.js';

export function renderPlan(result: ShownPlan, format: Format, style: Style): string {
  return computeAtOnce(renderPlanParts(result, format, style)).join('');
}

/** What is printed before the diagnostics, and what after them. */
export function* renderPlanParts(result: ShownPlan, format: Format, style: Style): Work<readonly [string, string]> {
  yield 'Wording the plan.';
  switch (format) {
    case 'text':
      return yield* planAsText(result, style);
    case 'json':
      return ['', renderJson('plan', planFields(result))];
    case 'markdown':
      return ['', yield* planAsMarkdown(result)];
    case 'html':
      return ['', planAsHtml(result)];
  }
}
