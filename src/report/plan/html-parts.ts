// The sections of a plan's page, the gravest first.

import type { PublishedPlan } from '../../deploy/published-plan.js';
import { parseObjectId, scopeOf } from '../../model/ids.js';
import type { Force } from '../../model/kinds/definition.js';
import type { PageEntry } from '../../model/page.js';
import { roleName } from '../../model/roles.js';
import { computeAtOnce } from '../../model/work.js';
import { impactCaveats, impactSummary } from '../compliance/impact.js';
import { remediationItem } from '../compliance/remediation.js';
import { diagnosticItems } from '../diagnostics.js';
import type { Block } from '../document/blocks.js';
import { type Section, sectionNamed } from '../html/explorer.js';
import type { Places } from '../places.js';
import { EVERYTHING } from './detail.js';
import type { Entry } from './entry.js';
import { answerBlocks, hazardItem, otherHazards } from './hazards.js';
import { weakeningsOf } from './outline.js';
import type { ShownPlan } from './result.js';
import { neighbourSections, sectionsOf, settleBlocks } from './sections.js';
import type { Statement } from './statement.js';
import { ABOUT_STEPS, stepEntries } from './steps.js';

/** A list of hundreds of names is no sentence, and each of them is in a change further down. */
export const DETAIL = { ...EVERYTHING, names: 12 };

export type CountedEntry = Entry & Pick<PageEntry, 'counts'>;
type Part = Section & { readonly entries: readonly CountedEntry[] };

export function partsOf(
  result: ShownPlan,
  plan: PublishedPlan,
  statements: readonly Statement[],
  places: Places,
): Part[] {
  const { impact, remediations = [], diagnostics } = result;
  const of = (...forces: Force[]): CountedEntry[] =>
    statements
      .filter(({ force }) => forces.includes(force))
      .map((each) => ({
        ...each,
        counts: [each.force, ['start', 'change'].includes(each.movement) ? each.policies : 0],
      }));
  const [roles = [], changes = [], deferred = []] = computeAtOnce(sectionsOf(plan, places, DETAIL)).map(
    ({ entries }) => entries,
  );
  const hazards = otherHazards(plan.hazards);
  const raised = hazards.map((each) => hazardEntry(each, places));
  const caveats: Block[] = impact
    ? [{ type: 'paragraph', text: impactSummary(impact) }, ...impactCaveats(impact, Infinity)]
    : [];
  const tasks = remediations.map((each) => ({
    ...remediationItem(each, places),
    scopes: each.scopes,
    assignments: [each.assignmentId],
  }));
  const warnings = (['warning', 'note'] as const).flatMap((severity) =>
    diagnosticItems(diagnostics, severity, 'condensed'),
  );
  const steps = plan.changes.length > 0 ? stepEntries(plan, places) : [];
  const granted = ({ change, grants = 0 }: Entry): number => (change?.action === 'create' ? grants : 0);
  return [
    part(
      'Weakens',
      counting('weakens', weakeningsOf(plan, places, DETAIL), (each) => each.assignments?.length ?? 1),
    ),
    part('Consequences', of('denies', 'alters')),
    part('Hazards', counting('hazards', raised), { blocks: answerBlocks(hazards) }),
    part('Impact', [], { blocks: caveats }),
    part('Roles', counting('grants', roles, granted)),
    part('Audits', of('audits'), { title: 'Consequences that only audit', link: undefined, folded: true }),
    part('Unenforced', of('none'), { title: 'Consequences that are not enforced', link: undefined, folded: true }),
    part('Changes', counting('changes', changes)),
    part('Deferred', deferred, { title: 'Deferred to a later run' }),
    ...neighbourSections(result, places).map(({ link, entries, title }) => part(link, entries, { title })),
    part('Remediation', tasks, { title: 'Remediation tasks, each started if it has something to fix' }),
    part(
      'Warnings',
      warnings.map((item) => ({ ...item, scopes: [] })),
    ),
    part('Steps', steps, { title: 'Order of steps', blocks: [ABOUT_STEPS, ...settleBlocks(result)], folded: true }),
  ].filter(({ id, entries }) => entries.length > 0 || (id === 'impact' && impact !== undefined));
}

function part(name: string, entries: readonly CountedEntry[], more: Partial<Section> = {}): Part {
  return { ...sectionNamed(name, more), entries };
}

function counting(figure: string, entries: readonly Entry[], count = (_: Entry): number => 1): CountedEntry[] {
  return entries.map((entry) => ({ ...entry, counts: [figure, count(entry)] }));
}

function hazardEntry(hazard: PublishedPlan['hazards'][number], places: Places): Entry {
  const { objectId, role } = hazard;
  return {
    ...hazardItem(hazard, places, DETAIL),
    scopes: objectId ? [scopeOf(objectId)] : [],
    assignments: objectId && parseObjectId(objectId)?.kind === 'assignment' ? [objectId] : [],
    roles: role ? [roleName(role)] : undefined,
  };
}
