// The cells of a few rules, numbered so that any set of them is the bits of one number. A rule is watched at three
// grains: as such, while it is not disabled, and with these very settings. The first two are the guarantee. The third
// stops one use of a rule from vouching for another.
import { memoize } from '../../model/collections.js';
import type { Lineup } from './lineups.js';
import type { AppliedRule, Profile } from './profiles.js';
import type { Standing } from './standings.js';
import { waives } from './waivers.js';

export type Cells = bigint;

/** What a standing comes to in a grid. */
export interface Cover {
  readonly id: number;
  readonly reached: Cells;
  /** Those reached that no exemption or `notScopes` covers. */
  readonly enforced: Cells;
  readonly byEffect: ReadonlyMap<string, Cells>;
}

/** The cells of one identity in the first slice. */
interface Grains {
  readonly any: Cells;
  readonly on: Cells;
  readonly bySettings: Map<string, Cells>;
}

export class Grid {
  readonly #grains = new Map<string, Grains>();
  /** The rule's name for each cell of a slice. */
  readonly #names: string[] = [];
  /** The seats of each lineup that hold a watched rule. */
  readonly #seats = new Map<Lineup, readonly { readonly at: number; readonly grains: Grains }[]>();
  readonly #interned = new Map<string, Cover>();
  readonly #covers = new Map<Standing, Cover>();

  constructor(rules: readonly AppliedRule[]) {
    for (const { identities, name, settings } of rules) {
      const cell = (): Cells => 1n << BigInt(this.#names.push(name) - 1);
      for (const identity of identities) {
        const grains = memoize(this.#grains, identity, () => ({ any: cell(), on: cell(), bySettings: new Map() }));
        memoize(grains.bySettings, settings, cell);
      }
    }
  }

  watchesAnyOf(identities: ReadonlySet<string>): boolean {
    const [few, many] = identities.size < this.#grains.size ? [identities, this.#grains] : [this.#grains, identities];
    for (const identity of few.keys()) if (many.has(identity)) return true;
    return false;
  }

  /** Equal covers are one object. */
  coverOf(standing: Standing): Cover {
    return memoize(this.#covers, standing, () => {
      let [reached, enforced] = [0n, 0n];
      const byEffect = new Map<string, Cells>();
      for (const { rule, grains } of this.#watchedIn(standing.profile)) {
        const active = grains.any | grains.on | (grains.bySettings.get(rule.settings) ?? 0n);
        for (const [slice, effect] of rule.effects.entries()) {
          if (effect === undefined) continue;
          const cells = (effect === 'disabled' ? grains.any : active) << BigInt(slice * this.#names.length);
          reached |= cells;
          if (waives(standing.waiver, rule.referenceKey, slice)) continue;
          enforced |= cells;
          byEffect.set(effect, (byEffect.get(effect) ?? 0n) | cells);
        }
      }
      let content = reached.toString(32);
      for (const [effect, cells] of byEffect) content += ` ${JSON.stringify(effect)} ${cells.toString(32)}`;
      return memoize(this.#interned, content, () => ({ id: this.#interned.size, reached, enforced, byEffect }));
    });
  }

  ruleNamesOf(cells: Cells): string[] {
    const bits = [...cells.toString(2)].reverse();
    return [...new Set(bits.flatMap((bit, at) => (bit === '1' && this.#names[at % this.#names.length]) || []))];
  }

  #watchedIn({ lineup, rules }: Profile): { rule: AppliedRule; grains: Grains }[] {
    const seats = memoize(this.#seats, lineup, () =>
      lineup.flatMap(({ rule }, at) =>
        rule.identities.flatMap((identity) => this.#grains.get(identity) ?? []).map((grains) => ({ at, grains })),
      ),
    );
    return seats.map(({ at, grains }) => ({ rule: rules[at] as AppliedRule, grains }));
  }
}
