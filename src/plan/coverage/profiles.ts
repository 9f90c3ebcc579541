import { isByLocation, selectorAccepts, selectsMember } from '../../effective/selectors.js';
import { memoize, memoizePairs } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { type Json, stableJson } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { substanceOf } from '../../model/kinds/index.js';
import type { Live } from '../../model/live.js';
import type { View } from '../situation.js';
import { ofKind, type Transitions } from '../transitions.js';
import { type Lineup, Lineups, type Rule, type Seat } from './lineups.js';
import { type Slice, selectsSlice, slicesOf } from './slices.js';

/** What an assignment brings to whichever policy it names. Assignments that bring the same share one. */
interface Inputs {
  readonly properties: Pick<Assignment['properties'], 'parameters' | 'overrides'>;
  readonly selectors: string;
  /** The location of each slice. None where the assignment does not select it. */
  readonly locations: readonly (string | undefined)[];
  readonly rules: Map<Seat, AppliedRule>;
  readonly profiles: Map<Lineup, Profile>;
}

/** One member of an assignment, as the guarantees see it. */
export class AppliedRule implements Rule {
  readonly name: string;
  readonly label: string;
  readonly identities: readonly string[];
  readonly roles: readonly string[];
  readonly referenceId: string | undefined;
  /** In lower case; empty for a directly assigned definition. */
  readonly referenceKey: string;
  readonly values: Readonly<Record<string, Json>>;
  readonly effect: string;
  /** The effect in each slice. None where the assignment does not select it. */
  readonly effects: readonly (string | undefined)[];
  readonly #selectors: string;
  #settings: string | undefined;

  constructor({ rule, referenceId, referenceKey, bind }: Seat, { properties, locations, selectors }: Inputs) {
    const { values, effect = 'unknown' } = bind(properties.parameters);
    const overrideIn = (location?: string): string | undefined =>
      properties.overrides
        ?.findLast(
          (each) =>
            each.kind === 'policyEffect' &&
            selectsMember(each, referenceId) &&
            (each.selectors ?? [])
              .filter(isByLocation)
              .every((one) => location !== undefined && selectorAccepts(one, location)),
        )
        ?.value.toLowerCase();
    this.name = rule.name;
    this.label = rule.label;
    this.identities = rule.identities;
    this.roles = rule.roles;
    this.referenceId = referenceId;
    this.referenceKey = referenceKey;
    this.values = values;
    this.effect = overrideIn() ?? effect;
    this.effects = locations.map((location) =>
      location === undefined ? undefined : (overrideIn(location) ?? this.effect),
    );
    this.#selectors = selectors;
  }

  /** Tells apart uses of one rule with different values, such as two required tags. */
  get settings(): string {
    if (this.#settings === undefined) {
      const named = Object.entries(this.values).map(([name, value]) => [name.toLowerCase(), value]);
      this.#settings = [this.effects.join(), stableJson(Object.fromEntries(named)), this.#selectors].join(' ');
    }
    return this.#settings;
  }
}

/** What an assignment applies, wherever it applies. Assignments with the same lineup and inputs share one. */
export interface Profile {
  readonly lineup: Lineup;
  /** One for each seat. */
  readonly rules: readonly AppliedRule[];
}

export const NO_PROFILE: Profile = { lineup: [], rules: [] };

export function sameRule(a: AppliedRule, b: AppliedRule): boolean {
  return a.identities.some((identity) => b.identities.includes(identity));
}

/** The members of either profile that the other does not apply just so. */
export const differingRules = memoizePairs((a: Profile, b: Profile): readonly AppliedRule[] => [
  ...unmatched(a, b),
  ...unmatched(b, a),
]);

function unmatched({ rules }: Profile, other: Profile): AppliedRule[] {
  const byReference = new Map(other.rules.map((rule) => [rule.referenceKey, rule]));
  return rules.filter((rule) => {
    const match = byReference.get(rule.referenceKey);
    if (match === rule) return false;
    return match?.identities.join() !== rule.identities.join() || match.settings !== rule.settings;
  });
}

export class Profiles {
  readonly slices: readonly Slice[];
  readonly lineups: Lineups;
  readonly #assignments = new WeakMap<Assignment, { readonly policy: string; readonly inputs: Inputs }>();
  readonly #inputs = new Map<string, Inputs>();
  readonly #lineupsIn = new WeakMap<View, Map<string, Lineup>>();

  constructor({ builtIns, objects }: Live, transitions: Transitions) {
    this.slices = slicesOf([...objects.values(), ...[...transitions.values()].flatMap(({ desired }) => desired ?? [])]);
    const gone = ofKind(transitions, 'definition').flatMap(({ live, desired }) => (live && !desired ? [live] : []));
    this.lineups = new Lineups(builtIns, gone);
  }

  /** When a definition or set changes in `view`, call `forget`. */
  of(assignment: Assignment, view: View): Profile {
    const { inputs } = this.#read(assignment);
    const lineup = this.lineupOf(assignment, view);
    return memoize(inputs.profiles, lineup, () => ({
      lineup,
      rules: lineup.map((seat) => memoize(inputs.rules, seat, () => new AppliedRule(seat, inputs))),
    }));
  }

  lineupOf(assignment: Assignment, view: View): Lineup {
    const { policyDefinitionId, definitionVersion } = assignment.properties;
    const known = memoize(this.#lineupsIn, view, () => new Map<string, Lineup>());
    return memoize(known, this.#read(assignment).policy, () =>
      this.lineups.of(policyDefinitionId, definitionVersion, view),
    );
  }

  forget(view: View): void {
    this.#lineupsIn.get(view)?.clear();
  }

  #read(assignment: Assignment): { readonly policy: string; readonly inputs: Inputs } {
    return memoize(this.#assignments, assignment, () => {
      const { properties } = assignment;
      const { parameters, overrides, resourceSelectors = [] } = substanceOf(assignment);
      const inputs = memoize(this.#inputs, stableJson({ parameters, overrides, resourceSelectors }), () => ({
        properties,
        selectors: stableJson(resourceSelectors),
        locations: this.slices.map((slice) =>
          selectsSlice(properties.resourceSelectors, slice) ? slice.location : undefined,
        ),
        rules: new Map(),
        profiles: new Map(),
      }));
      return { policy: `${idKey(properties.policyDefinitionId)} ${properties.definitionVersion}`, inputs };
    });
  }
}
