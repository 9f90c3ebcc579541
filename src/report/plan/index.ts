import type { Format } from '../document/blocks.js';
import { renderJson } from '../document/index.js';
import type { Style } from '../terminal.js';
import { planAsHtml } from './html.js';
import { planFields } from './json.js';
import { planAsMarkdown } from './markdown.js';
import type { ShownPlan } from './result.js';
import { planAsText } from './text.js';

export function renderPlan(result: ShownPlan, format: Format, style: Style): string {
  switch (format) {
    case 'text':
      return planAsText(result, style).join('');
    case 'json':
      return renderJson('plan', planFields(result));
    case 'markdown':
      return planAsMarkdown(result);
    case 'html':
      return planAsHtml(result);
  }
}

/** What is printed before the diagnostics, and what after them. */
export function renderPlanParts(result: ShownPlan, format: Format, style: Style): readonly [string, string] {
  return format === 'text' ? planAsText(result, style) : ['', renderPlan(result, format, style)];
}
