import type { PublishedPlan } from '../../deploy/published-plan.js';
import type { Work } from '../../model/work.js';
import type { Block } from '../document/blocks.js';
import { blocksAsText } from '../document/text.js';
import type { Style } from '../terminal.js';
import { type Detail, EVERYTHING } from './detail.js';
import { hazardBlocks, hazardWarning } from './hazards.js';
import { outlineOf } from './outline.js';
import { placesOf, type ShownPlan } from './result.js';
import { forecastBlocks, planTitle, readableDetail, sectionBlock, sectionsOf } from './sections.js';
import { planSummary } from './tally.js';

/**
 * The gravest comes first. Other hazards and the tally come last, where a terminal leaves the eye. Diagnostics go to
 * standard error, between the two parts.
 */
export function* planAsText(result: ShownPlan, style: Style): Work<readonly [body: string, tally: string]> {
  const { plan } = result;
  if (plan === undefined) return ['', ''];
  const detail = style.verbose ? EVERYTHING : readableDetail(plan);
  const body: Block[] = [{ type: 'heading', text: planTitle(result) }, ...(yield* bodyBlocks(result, plan, detail))];
  yield;
  const tally: Block[] = [
    { type: 'paragraph', tone: 'strong', text: planSummary(plan) },
    ...hazardWarning(plan.hazards.filter(({ kind }) => !result.allowed?.includes(kind))),
  ];
  return [`${blocksAsText(body, style)}\n`, blocksAsText(tally, style)];
}

export function* bodyBlocks(result: ShownPlan, plan: PublishedPlan, detail: Detail): Work<Block[]> {
  const places = placesOf(result);
  const { gravest, examples } = yield* outlineOf(plan, places, detail);
  const sections = (yield* sectionsOf(plan, places, detail)).map((section) => sectionBlock(section, detail));
  return [
    ...gravest,
    ...sections.toSpliced(1, 0, examples),
    ...forecastBlocks(result, places, detail),
    ...hazardBlocks(plan.hazards, places, detail),
  ];
}
