import type { Impact, ImpactFinding, ImpactKind } from '../../compliance/impact/result.js';
import { memoize } from '../../model/collections.js';
import { effectName, effectRank } from '../../model/kinds/definition.js';
import type { PageEntry, PageFilter, PlanPage } from '../../model/page.js';
import { computeAtOnce } from '../../model/work.js';
import { IMPACT_PHRASES } from '../compliance/impact.js';
import { memberLabel } from '../compliance/remediation.js';
import { diagnosticBlocks } from '../diagnostics.js';
import type { Block } from '../document/blocks.js';
import { renderDocument } from '../document/index.js';
import { ENFORCED_FILTER, filterOver, PageScopes, pageEntry, pageResources } from '../html/data.js';
import { renderExplorer } from '../html/explorer.js';
import type { Places } from '../places.js';
import type { Tone } from '../terminal.js';
import { capitalised, KIND_NOUNS } from '../wording.js';
import { withExamples } from './entry.js';
import { PlanFacts } from './facts.js';
import { hazardWarning } from './hazards.js';
import { type CountedEntry, DETAIL, partsOf } from './html-parts.js';
import { statementsOf } from './outline.js';
import { placesOf, type ShownPlan } from './result.js';
import { NO_PLAN, planTitle, readableDetail } from './sections.js';
import { ACTIONS, planSummary } from './tally.js';
import { bodyBlocks } from './text.js';

const FIGURES: PlanPage['figures'] = [
  { name: 'weakens', label: 'Assignments that are weakened', section: 'weakens', tone: 'bad' },
  { name: 'hazards', label: 'Other hazards', section: 'hazards', tone: 'warning' },
  { name: 'denies', label: 'New or changed Denies that are enforced', section: 'consequences', tone: 'bad' },
  {
    name: 'alters',
    label: 'New or changed policies that modify or deploy',
    section: 'consequences',
    tone: 'changed',
  },
  { name: 'grants', label: 'New role grants', section: 'roles', tone: 'changed' },
  { name: 'changes', label: 'Objects that change', section: 'changes', tone: 'strong' },
];

const IMPACT_TONES: Readonly<Record<ImpactKind, Tone>> = {
  denied: 'bad',
  blocked: 'warning',
  remediated: 'good',
  nonCompliant: 'changed',
  unknown: 'quiet',
};

/** `lead` and `title` let an apply tell its outcome above the plan that it ran. */
export function planAsHtml(result: ShownPlan, title = planTitle(result), lead: readonly Block[] = []): string {
  const { plan, impact, diagnostics } = result;
  if (plan === undefined)
    return renderDocument({ title, blocks: [...lead, NO_PLAN, ...diagnosticBlocks(diagnostics)] }, 'html', {
      color: false,
    });
  const places = placesOf(result);
  const statements = computeAtOnce(statementsOf(plan, places, DETAIL));
  const [scopes, facts] = [scopesOf(result, places), new PlanFacts(plan, statements, impact, places)];
  const parts = partsOf(result, plan, statements, places);
  const shown = (entry: CountedEntry): PageEntry => ({
    ...pageEntry(withExamples(entry), scopes.numbersOf(entry.scopes), facts.of(entry)),
    ...(entry.change?.action === 'create' && { folded: true }),
    notScopes: entry.notScopes?.length ? scopes.exactNumbersOf(entry.notScopes) : undefined,
    counts: entry.counts,
  });
  const entries = Object.fromEntries(parts.map(({ id, entries }) => [id, entries.map(shown)]));
  const affected = impactData(impact, scopes, facts, places);
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  return renderExplorer({
    title,
    lead: [
      { type: 'paragraph', text: planSummary(plan) },
      ...hazardWarning(plan.hazards),
      ...lead,
      ...diagnosticBlocks(errors),
    ],
    counting: 'changes',
    sections: parts,
    data: {
      ...{ kind: 'plan', scopes: scopes.list, figures: FIGURES, entries, ...affected },
      filters: filtersOver([...Object.values(entries).flat(), ...affected.members], affected.resources.types),
    },
    fallback: computeAtOnce(bodyBlocks(result, plan, readableDetail(plan))),
  });
}

/** The environment's root, and all that is beneath it. */
function scopesOf({ environment }: ShownPlan, places: Places): PageScopes {
  const root = environment?.root ?? '';
  return new PageScopes([places.tree.node(root) ?? { id: root }, ...places.tree.descendants(root)], places);
}

function impactData(
  impact: Impact | undefined,
  scopes: PageScopes,
  facts: PlanFacts,
  places: Places,
): Pick<PlanPage, 'members' | 'impacts' | 'resources'> {
  const numbers = new Map<ImpactFinding, number>();
  const resources = (impact?.resources ?? []).map(({ id, type, findings }) => ({
    id,
    type,
    outcomes: findings.map((each) => memoize(numbers, each, () => numbers.size)),
  }));
  const outcomes = [...numbers.keys()].map(({ member, kind, reason }) => ({ member, state: kind, reason }));
  const phrases = new Map(IMPACT_PHRASES);
  return {
    members: (impact?.members ?? []).map((member) => ({
      title: memberLabel(member, places),
      effect: effectName(member.effect),
      facts: facts.of({ assignments: [member.assignmentId], effects: [member.effect ?? 'unknown'] }),
    })),
    impacts: Object.entries(IMPACT_TONES).map(([state, tone]) => ({
      state,
      tone,
      phrase: phrases.get(state as ImpactKind) ?? '',
    })),
    resources: pageResources(resources, outcomes, scopes),
  };
}

function filtersOver(all: readonly Pick<PageEntry, 'facts'>[], types: readonly string[]): PageFilter[] {
  const present = (name: string, label: string, options: PageFilter['options']): PageFilter => ({
    name,
    label,
    options: options.filter(([value]) => all.some(({ facts }) => facts[name]?.includes(value))),
  });
  const impacts = types.length > 0 ? IMPACT_PHRASES.map(([kind, phrase]) => [kind, capitalised(phrase)] as const) : [];
  return [
    filterOver('effect', 'Effect', all, (a, b) => effectRank(a) - effectRank(b)),
    ENFORCED_FILTER,
    present(
      'action',
      'Action',
      ACTIONS.map((action) => [action, capitalised(action)]),
    ),
    present(
      'kind',
      'Kind',
      Object.entries(KIND_NOUNS).map(([kind, noun]) => [kind, capitalised(noun)]),
    ),
    filterOver('role', 'Role', all),
    filterOver('type', 'Resource type', all),
    { name: 'impact', label: 'Impact', options: impacts },
    { name: 'policy', label: 'Policy', options: [], unlisted: true },
  ];
}
