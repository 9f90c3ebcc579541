import { type BuiltIns, builtInBodies } from '../../model/catalog.js';
import { groupBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import type { Lineups } from './lineups.js';

/** The identities of every rule that an object may apply at some moment of the run. */
export class Repertoires {
  readonly #bodies: ReadonlyMap<string, readonly PolicyObject[]>;
  readonly #builtIns: BuiltIns;
  readonly #lineups: Lineups;
  readonly #known = new Map<string, ReadonlySet<string>>();

  constructor(bodies: readonly PolicyObject[], builtIns: BuiltIns, lineups: Lineups) {
    const applying = bodies.filter(({ kind }) => kind !== 'exemption');
    this.#bodies = groupBy(applying, ({ id }) => idKey(id));
    this.#builtIns = builtIns;
    this.#lineups = lineups;
  }

  /** Objects that only ever name one and the same policy share its repertoire. */
  of(key: string): ReadonlySet<string> {
    const known = this.#known.get(key);
    if (known) return known;
    // A set that names itself, which Azure would refuse, must not send this round for ever.
    this.#known.set(key, new Set());
    const bodies = [...(this.#bodies.get(key) ?? []), ...builtInBodies(key, this.#builtIns)];
    const own = bodies.flatMap((body) => (body.kind === 'definition' ? this.#lineups.ruleOf(body).identities : []));
    const named = [...new Set(bodies.flatMap(referencesOf).map(idKey))].map((each) => this.of(each));
    const shared = own.length === 0 && named.length === 1 ? named[0] : undefined;
    const repertoire = shared ?? new Set([...own, ...named.flatMap((each) => [...each])]);
    this.#known.set(key, repertoire);
    return repertoire;
  }
}
