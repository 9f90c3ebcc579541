import type { PublishedPlan } from '../../deploy/published-plan.js';
import { addTo, groupBy } from '../../model/collections.js';
import { idKey, subscriptionOf } from '../../model/ids.js';
import { diagnosticBlocks } from '../diagnostics.js';
import type { Block } from '../document/blocks.js';
import { blocksAsHtml, headlineAsHtml, itemAsHtml, particularsAsHtml } from '../document/html.js';
import { renderDocument } from '../document/index.js';
import { type Branch, type Facet, type Placement, renderExplorer, sectionOf } from '../html/explorer.js';
import { html, type Markup } from '../html/markup.js';
import { Places } from '../places.js';
import { capitalised, KIND_NOUNS } from '../wording.js';
import { EVERYTHING } from './detail.js';
import type { Entry } from './entry.js';
import { stepGraph } from './graph.js';
import { hazardBlocks, hazardWarning, isWeakening } from './hazards.js';
import type { ShownPlan } from './result.js';
import { forecastBlocks, NO_PLAN, planTitle, sectionsOf } from './sections.js';
import { ACTIONS, planSummary } from './tally.js';

/** A list of hundreds of names is no sentence, and each of them is in a change further down. */
const DETAIL = { ...EVERYTHING, names: 12 };
const LONGEST_OPEN_DIFF = 30;
const MAX_HAZARDS_OPEN = 6;

/** `lead` and `title` let an apply tell its outcome above the plan that it ran. */
export function planAsHtml(result: ShownPlan, title = planTitle(result), lead: readonly Block[] = []): string {
  const { plan } = result;
  const diagnostics = diagnosticBlocks(result.diagnostics);
  if (plan === undefined)
    return renderDocument({ title, blocks: [...lead, NO_PLAN, ...diagnostics] }, 'html', { color: false });
  const places = new Places(result.scopes, result.builtInTitles, result.displayNames);
  const sections = sectionsOf(plan, places, DETAIL);
  const entries = sections.flatMap((section) => section.entries);
  const ids = new Map(entries.map((entry, index) => [entry, `e${index}`]));
  const hazards = blocksAsHtml(hazardBlocks(plan.hazards, places, DETAIL));
  const count = plan.hazards.filter((each) => !isWeakening(each)).length;
  const folded = html`<details class="fold"><summary><h2 class="warning">Read the ${count} hazards</h2></summary>${hazards}</details>`;
  return renderExplorer({
    title,
    summary: blocksAsHtml([{ type: 'paragraph', text: planSummary(plan) }, ...hazardWarning(plan.hazards)]),
    places,
    branches: branchesOf(plan, ids, places),
    counting: 'changes',
    looksBeneath: true,
    facets: facetsOf(entries),
    lead: [blocksAsHtml([...lead]), count > MAX_HAZARDS_OPEN ? folded : hazards],
    content: [
      sections.map((section) =>
        sectionOf(
          section.title,
          section.entries.map((entry) => entryOf(entry, ids.get(entry))),
        ),
      ),
      blocksAsHtml(forecastBlocks(result, places, DETAIL)),
      plan.changes.length > 0 && stepGraph(plan.steps, places),
      blocksAsHtml(diagnostics),
    ],
  });
}

function entryOf(entry: Entry, id: string | undefined): Markup {
  const { change, lines = [] } = entry;
  const attributes = html`id="${id}" data-entry data-action="${change?.action}" data-kind="${change?.kind}"`;
  if (lines.length === 0) return html`<li ${attributes} class="leaf">${itemAsHtml(entry)}</li>`;
  const isOpen = change?.action !== 'create' && lines.length <= LONGEST_OPEN_DIFF;
  return html`<li ${attributes}><details${isOpen && html` open`}>
    <summary><div class="headline">${headlineAsHtml(entry)}</div>${particularsAsHtml({ ...entry, lines: [] })}</summary>
    <div class="inside">${particularsAsHtml({ ...entry, notes: [] })}</div>
    </details></li>`;
}

/** What lies inside a subscription is shown at the subscription. */
function branchesOf({ changes }: PublishedPlan, ids: ReadonlyMap<Entry, string>, { tree }: Places): Branch[] {
  const nodeOf = (scope: string): string => idKey(subscriptionOf(scope) ?? scope);
  const placements = new Map<string, Placement[]>();
  for (const [{ scopes }, entry] of ids)
    for (const key of new Set(scopes.map(nodeOf))) addTo(placements, key, { entry });
  const changesAt = groupBy(changes, ({ scope }) => nodeOf(scope));
  return tree.nodes.map(({ id, parent }) => ({
    id,
    parent,
    count: changesAt.get(idKey(id))?.length ?? 0,
    placements: placements.get(idKey(id)) ?? [],
  }));
}

function facetsOf(entries: readonly Entry[]): Facet[] {
  const actions = ACTIONS.filter((action) => entries.some(({ change }) => change?.action === action));
  const kinds = Object.entries(KIND_NOUNS).filter(([kind]) => entries.some(({ change }) => change?.kind === kind));
  return [
    { name: 'action', label: 'Action', options: actions.map((action) => [action, capitalised(action)]) },
    { name: 'kind', label: 'Kind', options: kinds.map(([kind, noun]) => [kind, capitalised(noun)]) },
  ];
}
