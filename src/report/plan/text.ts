import { blocksAsText } from '../document/text.js';
import { Places } from '../places.js';
import type { Style } from '../terminal.js';
import { EVERYTHING } from './detail.js';
import { hazardBlocks, hazardWarning, weakeningBlocks } from './hazards.js';
import type { ShownPlan } from './result.js';
import { forecastBlocks, planTitle, readableDetail, sectionBlock, sectionsOf } from './sections.js';
import { planSummary } from './tally.js';

/** What is weakened comes first. Other hazards and the tally come last, where a terminal leaves the eye. Diagnostics go to standard error instead. */
export function planAsText(result: ShownPlan, style: Style): string {
  const { plan } = result;
  if (plan === undefined) return '';
  const places = new Places(result.scopes, result.builtInTitles, result.displayNames);
  const detail = style.verbose ? EVERYTHING : readableDetail(plan);

  return blocksAsText(
    [
      { type: 'heading', text: planTitle(result) },
      ...weakeningBlocks(plan.hazards, places, detail),
      ...sectionsOf(plan, places, detail).map((section) => sectionBlock(section, detail)),
      ...forecastBlocks(result, places),
      ...hazardBlocks(plan.hazards, places, detail),
      { type: 'paragraph', tone: 'strong', text: planSummary(plan) },
      ...hazardWarning(plan.hazards.filter(({ kind }) => !result.allowed?.includes(kind))),
    ],
    style,
  );
}
