import { diagnosticBlocks } from '../diagnostics.js';
import type { Block } from '../document/blocks.js';
import { documentAsMarkdown } from '../document/markdown.js';
import { Places } from '../places.js';
import { type Detail, EVERYTHING, fitBlock } from './detail.js';
import { hazardBlocks, hazardWarning, weakeningBlocks } from './hazards.js';
import type { ShownPlan } from './result.js';
import { forecastBlocks, NO_PLAN, planTitle, readableDetail, sectionBlock, sectionsOf } from './sections.js';
import { planSummary } from './tally.js';

/** GitHub takes 65,536 characters in a comment. Counting bytes is stricter, and the rest is for a pipeline's own words. */
const MAX_BYTES = 64_000;
const LONGEST_OPEN_LIST = 25;

/** Each gives up a little more than the one before. Hazards go last. */
const ECONOMIES: readonly Partial<Detail>[] = [
  { creations: 'none' },
  { lines: 40, width: 1000 },
  { newObjects: 0 },
  { lines: 10, names: 2 },
  { causes: false },
  ...[200, 120, 80, 50, 25].map((items) => ({ items })),
  { lines: 0, items: 10, width: 400 },
  { hazardLines: 40 },
  ...[200, 120, 80, 50, 25, 10, 3, 0].map((hazards) => ({ hazards })),
];

const CUT_SHORT: Block = {
  type: 'paragraph',
  tone: 'warning',
  text: 'Shortened to fit a comment. The formats text, html and json hold the whole plan.',
};

/** `lead` and `title` let an apply tell its outcome above the plan that it ran. */
export function planAsMarkdown(result: ShownPlan, title = planTitle(result), lead: readonly Block[] = []): string {
  let detail = result.plan ? readableDetail(result.plan) : EVERYTHING;
  let markdown = documentAsMarkdown({ title, blocks: [...lead, ...blocksOf(result, detail, [])] });
  for (const economy of ECONOMIES) {
    if (Buffer.byteLength(markdown) <= MAX_BYTES) break;
    detail = { ...detail, ...economy };
    const blocks = [...lead.map((block) => fitBlock(block, detail)), ...blocksOf(result, detail, [CUT_SHORT])];
    markdown = documentAsMarkdown({ title, blocks });
  }
  return markdown;
}

function blocksOf(result: ShownPlan, detail: Detail, notices: readonly Block[]): Block[] {
  const { plan } = result;
  const places = new Places(result.scopes, result.builtInTitles, result.displayNames);
  const diagnostics = diagnosticBlocks(result.diagnostics).map((block) => fitBlock(block, detail));
  if (plan === undefined) return [NO_PLAN, ...notices, ...diagnostics];
  const [consequences, ...others] = sectionsOf(plan, places, detail).map((section, index) =>
    sectionBlock(section, detail, index > 0 && section.entries.length > LONGEST_OPEN_LIST),
  );
  return [
    { type: 'paragraph', tone: 'strong', text: planSummary(plan) },
    ...hazardWarning(plan.hazards),
    ...notices,
    ...weakeningBlocks(plan.hazards, places, detail),
    ...(consequences ? [consequences] : []),
    ...hazardBlocks(plan.hazards, places, detail),
    ...forecastBlocks(result, places).map((block) => fitBlock(block, detail)),
    ...others,
    ...diagnostics,
  ];
}
