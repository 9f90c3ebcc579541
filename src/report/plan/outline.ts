// What a reviewer must see, gravest first: what is weakened, every Deny that starts or changes, and then the rest.

import type { PublishedPlan } from '../../deploy/published-plan.js';
import { groupBy } from '../../model/collections.js';
import { FORCES } from '../../model/kinds/definition.js';
import { isGrant } from '../../model/kinds/index.js';
import type { Work } from '../../model/work.js';
import type { Block } from '../document/blocks.js';
import type { Places } from '../places.js';
import { counted, figure, listed } from '../wording.js';
import { consequenceStatements } from './consequences.js';
import { type Detail, fitBlock } from './detail.js';
import { type Entry, withExamples, withTitles } from './entry.js';
import { reachStatements } from './reach.js';
import { byGravity, folded, type Statement } from './statement.js';
import { weakeningEntries } from './weakenings.js';

/** A screen of 40 lines, less the title and the headings. */
const FIRST_SCREEN = 35;
/** So few are quicker to read than to ask for. */
const MAX_UNFOLDED = 6;

export function* statementsOf(plan: PublishedPlan, places: Places, { names }: Detail): Work<Statement[]> {
  const naming = { places, most: names };
  const statements = [...consequenceStatements(plan.consequences, naming), ...(yield* reachStatements(plan, naming))];
  return byGravity(statements).map((each) => withTitles(each, places));
}

export function weakeningsOf(plan: PublishedPlan, places: Places, { names }: Detail): Entry[] {
  return weakeningEntries(plan.hazards, places, names).map((each) => withTitles(each, places));
}

/** `examples` holds those for which there was no room in the first screen. */
export function* outlineOf(
  plan: PublishedPlan,
  places: Places,
  detail: Detail,
): Work<{ gravest: Block[]; examples: Block }> {
  const weakenings = weakeningsOf(plan, places, detail);
  const said = new Set(weakenings.flatMap(({ examples = [] }) => examples));
  const statements = (yield* statementsOf(plan, places, detail)).map((each) =>
    each.examples ? { ...each, examples: each.examples.filter((example) => !said.has(example)) } : each,
  );
  yield;
  const lesser = statements.filter(({ force }) => FORCES.indexOf(force) > FORCES.indexOf(detail.leastForce));
  const folds = lesser.length > MAX_UNFOLDED;
  const listing = folds ? statements.slice(0, -lesser.length) : statements;
  const grave = [...weakenings, ...statements.filter(({ force }) => force === 'denies')];
  const isCrowded = !detail.keepsExamples && linesOf(grave.map(withExamples)) > FIRST_SCREEN;
  const shown = (entries: readonly Entry[]): readonly Entry[] => (isCrowded ? entries : entries.map(withExamples));
  const consequences = folds
    ? [...listing, ...roleSummary(plan), ...folded(lesser)]
    : linesOf(statements) > FIRST_SCREEN / 2
      ? statements
      : underOneHeadline(statements);
  const list = (title: string, entries: readonly Entry[], items: number): Block =>
    fitBlock({ type: 'list', title, items: shown(entries) }, { ...detail, items, lines: detail.consequenceLines });
  const examples = (isCrowded ? [...weakenings, ...listing] : []).flatMap(({ mark, text, examples = [] }) =>
    examples.length > 0 ? { mark, text, notes: examples } : [],
  );
  return {
    gravest: [list('Weakens', weakenings, detail.weakenings), list('Consequences', consequences, detail.consequences)],
    examples: fitBlock({ type: 'list', title: 'Examples', items: examples, folded: true }, detail),
  };
}

function linesOf(entries: readonly Entry[]): number {
  return entries.reduce((sum, { notes = [] }) => sum + 1 + notes.length, 0);
}

/** In a short plan, an assignment whose policies have different forces is told once. */
function underOneHeadline(statements: readonly Statement[]): Entry[] {
  return [...groupBy(statements, ({ text, aside }) => `${text} ${aside}`).values()].map((group) => ({
    ...(group[0] as Statement),
    notes: group.flatMap(({ notes = [] }) => notes),
  }));
}

function roleSummary({ changes }: PublishedPlan): Entry[] {
  const grants = changes.filter(isGrant).filter(({ action }) => action === 'create');
  const roles = [...groupBy(grants, ({ roleName }) => roleName)].sort(([, a], [, b]) => b.length - a.length);
  const identities = counted(new Set(grants.map(({ assignmentId }) => assignmentId)).size, 'identity');
  const shares = listed(roles.map(([name, own]) => `${figure(own.length)} ${name}`));
  const text = `${counted(grants.length, 'role grant')} to ${identities}: ${shares}`;
  return grants.length > 0 ? [{ mark: '+', text, scopes: [] }] : [];
}
