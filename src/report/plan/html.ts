import type { Block } from '../document/blocks.js';
import { renderDocument } from '../document/index.js';
import { Places } from '../places.js';
import { EVERYTHING } from './detail.js';
import { hazardBlocks } from './hazards.js';
import type { ShownPlan } from './result.js';
import { planTitle, sectionBlock, sectionsOf } from './sections.js';

export function planAsHtml(result: ShownPlan, title = planTitle(result), lead: readonly Block[] = []): string {
  const { plan } = result;
  const blocks = plan
    ? [
        ...sectionsOf(plan, new Places(result.scopes), EVERYTHING).map((each) => sectionBlock(each, EVERYTHING)),
        ...hazardBlocks(plan.hazards, EVERYTHING),
      ]
    : [];
  return renderDocument({ title, blocks: [...lead, ...blocks] }, 'html', { color: false });
}
