// The cells of a few rules, numbered so that any set of them is the bits of one number.
//
// A *cell* is one rule in one slice. A rule has three cells in each: for being applied at all, for not being disabled,
// and for having these very settings. The first two are the guarantee. The third stops one use of a rule from
// standing for another. The slices come from the selectors of the assignments that share the rules, and from no others.

import { covers } from '../../effective/coverage.js';
import { regionKey } from '../../effective/rules.js';
import { type Slice, selects, slicesOf } from '../../effective/selectors.js';
import { memoize } from '../../model/collections.js';
import type { ResourceSelector, Selector } from '../../model/kinds/kind.js';
import { type CoverageIndex, type Enforcement, EVERYTHING, type Mask } from './coverage-index.js';
import type { IndexedRule, Members } from './rule-index.js';

export type Cells = bigint;

/** What one enforcement comes to. Equal ones are one object. */
export interface CellSets {
  readonly id: number;
  readonly reached: Cells;
  /** Those reached that no exemption or `notScopes` covers. */
  readonly enforced: Cells;
  readonly byEffect: ReadonlyMap<string, Cells>;
}

/** The cells of one rule in the first slice. Times a set of slices, they give the cells in those. */
interface RuleCells {
  readonly applied: Cells;
  readonly active: Cells;
  readonly bySettings: Map<string, Cells>;
}

export class RuleCheck {
  readonly slices: readonly Slice[];
  /** The cells that stand for a rule's not being disabled. */
  readonly active: Cells;
  readonly #index: CoverageIndex;
  readonly #cells = new Map<string, RuleCells>();
  /** The rule for each run of `slices.length` bits. */
  readonly #rules: IndexedRule[] = [];
  readonly #shares = new Map<ReadonlySet<string>, boolean>();
  readonly #sharing = new Map<string, readonly string[]>();
  readonly #positions = new Map<Members, readonly { readonly at: number; readonly cells: RuleCells }[]>();
  readonly #selected = new Map<readonly ResourceSelector[] | undefined, bigint>();
  readonly #interned = new Map<string, CellSets>();
  readonly #cellSets = new Map<Enforcement, CellSets>();
  readonly #identities: ReadonlySet<string>;

  constructor(rules: readonly IndexedRule[], index: CoverageIndex) {
    this.#index = index;
    this.#identities = new Set(rules.flatMap(({ identities }) => identities));
    const selectors = new Set<Selector>();
    for (const [assignment, own] of index.scopes.selectors) {
      if (this.#sharesRules(assignment)) for (const selector of own) selectors.add(selector);
    }
    this.slices = slicesOf([...selectors]);
    for (const rule of rules) {
      const { identities, settings } = rule;
      const next = (): Cells => 1n << BigInt((this.#rules.push(rule) - 1) * this.slices.length);
      for (const identity of identities) {
        const cells = memoize(this.#cells, identity, () => ({
          applied: next(),
          active: next(),
          bySettings: new Map(),
        }));
        memoize(cells.bySettings, settings, next);
      }
    }
    this.active =
      [...this.#cells.values()].reduce((all, { active }) => all | active, 0n) * this.#slicesWhere(() => true);
  }

  /** The scopes where an assignment does as at `top`, less those that, for these rules, fare as the one above. */
  scopesToCheck(assignment: string, top: string): string[] {
    const { scopes } = this.#index;
    return scopes
      .scopesAlike(assignment, top)
      .filter((scope) => scope === top || scopes.assignmentsNaming(scope).some(this.#sharesRules));
  }

  /** The assignments at or above a scope that may ever apply one of these rules. */
  assignmentsSharingRules(scope: string): readonly string[] {
    return memoize(this.#sharing, scope, () => {
      const { scopes } = this.#index;
      const parent = scopes.tree.lineage(scope)[1];
      const above = parent === undefined ? [] : this.assignmentsSharingRules(parent);
      const here = scopes.assignmentsAt(scope).filter(this.#sharesRules);
      return here.length === 0 ? above : [...here, ...above];
    });
  }

  cellsOf(enforcement: Enforcement): CellSets {
    return memoize(this.#cellSets, enforcement, () => {
      let [reached, enforced] = [0n, 0n];
      const byEffect = new Map<string, Cells>();
      const { properties, regions } = enforcement.applied;
      for (const { key, members, rules } of regions) {
        const inRegion =
          regions.length === 1
            ? -1n
            : this.#slicesWhere((slice) => regionKey(properties, slice.resourcelocation) === key);
        const slices = inRegion & this.#slicesSelectedBy(properties.resourceSelectors);
        for (const { at, cells } of this.#positionsIn(members)) {
          const rule = rules[at] as IndexedRule;
          const first =
            rule.effect === 'disabled'
              ? cells.applied
              : cells.applied | cells.active | (cells.bySettings.get(rule.settings) ?? 0n);
          const enrolled =
            enforcement.enrolled === EVERYTHING ? slices : slices & this.#slicesCoveredBy(enforcement.enrolled, rule);
          const open = first * (enrolled & ~this.#slicesCoveredBy(enforcement.mask, rule));
          reached |= first * enrolled;
          enforced |= open;
          if (open !== 0n) byEffect.set(rule.effect, (byEffect.get(rule.effect) ?? 0n) | open);
        }
      }
      let content = reached.toString(32);
      for (const [effect, cells] of byEffect) content += ` ${JSON.stringify(effect)} ${cells.toString(32)}`;
      return memoize(this.#interned, content, () => ({ id: this.#interned.size, reached, enforced, byEffect }));
    });
  }

  rulesIn(cells: Cells): IndexedRule[] {
    const bits = [...cells.toString(2)].reverse();
    return [
      ...new Set(bits.flatMap((bit, at) => (bit === '1' && this.#rules[Math.floor(at / this.slices.length)]) || [])),
    ];
  }

  readonly #sharesRules = (assignment: string): boolean => {
    const possible = this.#index.possibleRulesOf(assignment);
    return memoize(this.#shares, possible, () => {
      const [few, many] =
        possible.size < this.#identities.size ? [possible, this.#identities] : [this.#identities, possible];
      for (const identity of few) if (many.has(identity)) return true;
      return false;
    });
  };

  #positionsIn(members: Members): readonly { readonly at: number; readonly cells: RuleCells }[] {
    return memoize(this.#positions, members, () =>
      members.list.flatMap(({ identities }, at) =>
        identities.flatMap((identity) => this.#cells.get(identity) ?? []).map((cells) => ({ at, cells })),
      ),
    );
  }

  #slicesCoveredBy(mask: Mask, { referenceId }: IndexedRule): bigint {
    let slices = 0n;
    for (const terms of mask)
      if (covers(terms, referenceId) !== false) slices |= this.#slicesSelectedBy(terms.resourceSelectors);
    return slices;
  }

  #slicesSelectedBy(entries: readonly ResourceSelector[] | undefined): bigint {
    return memoize(this.#selected, entries, () => this.#slicesWhere((slice) => selects(entries, slice) === true));
  }

  #slicesWhere(holds: (slice: Slice) => boolean): bigint {
    const bits = this.slices.map((slice) => Number(holds(slice)));
    return BigInt(`0b${bits.reverse().join('')}`);
  }
}
