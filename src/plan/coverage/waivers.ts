import { memoize } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { type Exemption, isExpired } from '../../model/kinds/exemption.js';
import { type Slice, selectsSlice } from './slices.js';

/** What is taken off an assignment at one scope. Each entry is one member or all of them, in one slice or all of them. */
export type Waiver = ReadonlySet<string>;

function entry(referenceKey: string | undefined, slice: number | undefined): string {
  return `${slice ?? '*'}${referenceKey === undefined ? '' : ` ${referenceKey}`}`;
}

export const NO_WAIVER: Waiver = new Set();
export const WHOLE_WAIVER: Waiver = new Set([entry(undefined, undefined)]);

export function waives(waiver: Waiver, referenceKey: string, slice: number): boolean {
  if (waiver === NO_WAIVER || waiver === WHOLE_WAIVER) return waiver === WHOLE_WAIVER;
  return (
    waiver.has(entry(referenceKey, undefined)) ||
    waiver.has(entry(undefined, slice)) ||
    waiver.has(entry(referenceKey, slice))
  );
}

const notScopeKeys = new WeakMap<Assignment, ReadonlySet<string>>();

export function isExcluded(assignment: Assignment, lineage: readonly string[]): boolean {
  const { notScopes } = assignment.properties;
  if (!notScopes?.length) return false;
  const excluded = memoize(notScopeKeys, assignment, () => new Set(notScopes.map(idKey)));
  return lineage.some((scope) => excluded.has(scope));
}

/** The reference keys that an exemption names. None means the whole assignment. */
export function membersOf(exemption: Exemption): string[] {
  return (exemption.properties.policyDefinitionReferenceIds ?? []).map((id) => id.toLowerCase());
}

/** Equal waivers are one object. */
export class Waivers {
  readonly #slices: readonly Slice[];
  readonly #now: number;
  readonly #granted = new Map<Exemption, { readonly assignment: string; readonly waiver: Waiver }>();
  readonly #interned = new Map([NO_WAIVER, WHOLE_WAIVER].map((waiver) => [[...waiver].join('\n'), waiver]));

  constructor(slices: readonly Slice[], now: number) {
    this.#slices = slices;
    this.#now = now;
  }

  /** What an exemption takes off the assignment with this key. */
  of(exemption: Exemption, assignment: string): Waiver {
    const granted = memoize(this.#granted, exemption, () => ({
      assignment: idKey(exemption.properties.policyAssignmentId),
      waiver: isExpired(exemption, this.#now) ? NO_WAIVER : this.#intern(this.#entriesOf(exemption)),
    }));
    return granted.assignment === assignment ? granted.waiver : NO_WAIVER;
  }

  union(a: Waiver, b: Waiver): Waiver {
    if (a === NO_WAIVER || b === WHOLE_WAIVER) return b;
    return b === NO_WAIVER || a === WHOLE_WAIVER ? a : this.#intern([...a, ...b]);
  }

  #entriesOf(exemption: Exemption): string[] {
    const members = membersOf(exemption);
    const { resourceSelectors } = exemption.properties;
    const slices = resourceSelectors?.length
      ? this.#slices.flatMap((slice, index) => (selectsSlice(resourceSelectors, slice) ? index : []))
      : [undefined];
    return (members.length > 0 ? members : [undefined]).flatMap((member) => slices.map((at) => entry(member, at)));
  }

  #intern(entries: readonly string[]): Waiver {
    const sorted = [...new Set(entries)].sort();
    return memoize(this.#interned, sorted.join('\n'), () => new Set(sorted));
  }
}
