import { groupBy, memoize } from '../model/collections.js';
import type { AssignmentPart, PageAssignment, PagePolicy, ReportPage, Standing } from '../model/page.js';
import type { Filter } from './filter.js';

type Rows = readonly number[] | 'all';

export const among = (rows: Rows, row: number): boolean => rows === 'all' || rows.includes(row);

export function enforces(
  { waived, unenforced }: Omit<Standing, 'assignment'>,
  { facts }: PagePolicy,
  row: number,
): boolean {
  return !among(waived, row) && !among(unenforced, row) && !!facts.effect?.some((effect) => effect !== 'Disabled');
}

/** The filters that are about a policy or its assignment. */
export class PolicyFilter {
  readonly #page: ReportPage;
  readonly #filter: Filter;
  readonly #masks = new Map<PageAssignment | PagePolicy, number>();
  readonly #listsRole = new Map<number, boolean>();
  readonly #ending: ReadonlyMap<number | undefined, readonly AssignmentPart[]>;

  constructor(page: ReportPage, filter: Filter) {
    this.#page = page;
    this.#filter = filter;
    this.#ending = groupBy(
      page.exemptions.filter(({ facts }) => filter.meets(facts, ['ends'])),
      ({ assignment }) => assignment,
    );
  }

  /** A mask of the search words that it holds, or undefined if it fails a filter other than those `passedOver`. */
  maskOf(
    at: number,
    row: number,
    standing?: Omit<Standing, 'assignment'>,
    passedOver: readonly string[] = [],
  ): number | undefined {
    const [{ assignments, tables, controls }, filter] = [this.#page, this.#filter];
    const assignment = assignments[at];
    const policy = assignment && tables[assignment.table]?.[row];
    if (!assignment || !policy) return undefined;
    const { enforced, control, policy: reference, role } = filter.choices;
    const isMet =
      filter.meets(
        assignment.facts,
        ['assignment', 'owner', 'role'].filter((name) => !passedOver.includes(name)),
      ) &&
      filter.meets(policy.facts, ['effect']) &&
      (reference === undefined || reference === policy.reference) &&
      (control === undefined || policy.controls.some((each) => controls[each]?.value === control)) &&
      (enforced === undefined ||
        enforced === (enforces(standing ?? assignment.standing, policy, row) ? 'yes' : 'no')) &&
      (role === undefined || filter.meets(policy.facts, ['role']) || !this.#anyListsRole(assignment.table));
    return isMet ? this.#wordsIn(assignment, policy) : undefined;
  }

  mayConcernType(at: number, row: number): boolean {
    const { facts = {} } = this.#page.tables[this.#page.assignments[at]?.table ?? -1]?.[row] ?? {};
    return facts.type === undefined || this.#filter.meets(facts, ['type']);
  }

  /** Whether an exemption with the chosen end covers it, at scopes that `reaches` accepts. True if no end is chosen. */
  meetsEndFilter(assignment: number, row: number, reaches: (scopes: readonly number[]) => boolean): boolean {
    if (this.#filter.choices.ends === undefined) return true;
    return !!this.#ending.get(assignment)?.some(({ rows, scopes }) => among(rows, row) && reaches(scopes));
  }

  #anyListsRole(table: number): boolean {
    return memoize(
      this.#listsRole,
      table,
      () => !!this.#page.tables[table]?.some(({ facts }) => this.#filter.meets(facts, ['role'])),
    );
  }

  #wordsIn(assignment: PageAssignment, policy: PagePolicy): number {
    if (this.#filter.everyWord === 0) return 0;
    const { title, place, description, details } = assignment;
    const controls = (): string[] => policy.controls.map((at) => this.#page.controls[at]?.title ?? '');
    const of = (holder: PageAssignment | PagePolicy, texts: () => unknown[]): number =>
      memoize(this.#masks, holder, () => this.#filter.maskOf(() => texts().flat().join(' ')));
    return (
      of(assignment, () => [title, place, description, ...details.map(([, lines]) => lines)]) |
      of(policy, () => [policy.title, policy.reference, policy.effect, controls()])
    );
  }
}
