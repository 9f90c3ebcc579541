import type { Work } from '../../model/work.js';
import { diagnosticBlocks } from '../diagnostics.js';
import type { Block } from '../document/blocks.js';
import { documentAsMarkdown } from '../document/markdown.js';
import { type Detail, EVERYTHING, fitBlock } from './detail.js';
import { hazardBlocks, hazardWarning } from './hazards.js';
import { outlineOf } from './outline.js';
import { placesOf, type ShownPlan } from './result.js';
import { forecastBlocks, NO_PLAN, planTitle, readableDetail, sectionBlock, sectionsOf } from './sections.js';
import { planSummary } from './tally.js';

/** GitHub takes 65,536 characters in a comment. Counting bytes is stricter, and the rest is for a pipeline's own words. */
const MAX_BYTES = 64_000;
const LONGEST_OPEN_LIST = 25;

/** Each gives up a little more than the one before. What is weakened goes last. */
const CUTS: readonly Partial<Detail>[] = [
  { creations: 'none' },
  { lines: 40, width: 1000 },
  { newObjects: 0 },
  { lines: 10, names: 2 },
  { causes: false },
  ...[200, 120, 80, 50, 25].map((items) => ({ items })),
  { lines: 0, items: 10, width: 400 },
  { leastForce: 'denies' },
  { items: 3, hazardLines: 40 },
  ...[200, 120, 80, 50, 25].map((hazards) => ({ hazards })),
  { items: 0 },
  ...[400, 250, 150, 100, 50, 25, 10].map((consequences) => ({ consequences })),
  ...[100, 25, 5].map((consequenceLines) => ({ consequenceLines })),
  ...[10, 3, 0].map((count) => ({ hazards: count, consequences: count })),
  ...[200, 120, 80, 50, 25, 10, 3, 0].map((weakenings) => ({ weakenings })),
];

const CUT_SHORT: Block = {
  type: 'paragraph',
  tone: 'warning',
  text: 'Shortened to fit a comment. The formats text, html and json hold the whole plan.',
};

/** `lead` and `title` let an apply tell its outcome above the plan that it ran. */
export function* planAsMarkdown(
  result: ShownPlan,
  title = planTitle(result),
  lead: readonly Block[] = [],
): Work<string> {
  const whole = result.plan ? readableDetail(result.plan) : EVERYTHING;
  const render = function* (cuts: number): Work<string> {
    const detail: Detail = Object.assign({}, whole, ...CUTS.slice(0, cuts));
    const [head, notices] = cuts === 0 ? [lead, []] : [lead.map((block) => fitBlock(block, detail)), [CUT_SHORT]];
    return documentAsMarkdown({ title, blocks: [...head, ...(yield* blocksOf(result, detail, notices))] });
  };
  const fits = (markdown: string): boolean => Buffer.byteLength(markdown) <= MAX_BYTES;
  const uncut = yield* render(0);
  if (fits(uncut)) return uncut;
  // A large plan takes long to word, so the fewest cuts that will do are sought by halving.
  let [tooFew, enough, fitting] = [0, CUTS.length, undefined as string | undefined];
  while (enough - tooFew > 1) {
    const cuts = (tooFew + enough) >> 1;
    const markdown = yield* render(cuts);
    if (fits(markdown)) [enough, fitting] = [cuts, markdown];
    else tooFew = cuts;
  }
  return fitting ?? (yield* render(enough));
}

function* blocksOf(result: ShownPlan, detail: Detail, notices: readonly Block[]): Work<Block[]> {
  const { plan } = result;
  const diagnostics = diagnosticBlocks(result.diagnostics, 'condensed').map((block) => fitBlock(block, detail));
  if (plan === undefined) return [NO_PLAN, ...notices, ...diagnostics];
  const places = placesOf(result);
  const { gravest, examples } = yield* outlineOf(plan, places, detail);
  const sections = (yield* sectionsOf(plan, places, detail)).map((section) =>
    sectionBlock(section, detail, section.entries.length > LONGEST_OPEN_LIST),
  );
  return [
    { type: 'paragraph', tone: 'strong', text: planSummary(plan) },
    ...hazardWarning(plan.hazards),
    ...notices,
    ...gravest,
    ...hazardBlocks(plan.hazards, places, detail),
    ...sections.toSpliced(1, 0, ...forecastBlocks(result, places, detail), examples),
    ...diagnostics,
  ];
}
