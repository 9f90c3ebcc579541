// Counting resources by their compliance. A report and its page both count by this.

/** As Azure rolls them up: the first that any member has is the resource's. `other` is in error, in conflict, or not attested. */
export const COMPLIANCE_STATES = ['nonCompliant', 'compliant', 'other', 'exempt'] as const;
export type ComplianceState = (typeof COMPLIANCE_STATES)[number];

/** Counts of resources, each by the worst of its states. */
export type ComplianceCounts = Readonly<Record<ComplianceState, number>>;

/** The members under which a resource has each state, by their numbers. */
export type MemberStates = Readonly<Record<ComplianceState, readonly number[]>>;

function noCounts(): Record<ComplianceState, number> {
  return { nonCompliant: 0, compliant: 0, other: 0, exempt: 0 };
}

export function totalOf(counts: ComplianceCounts): number {
  return COMPLIANCE_STATES.reduce((sum, state) => sum + counts[state], 0);
}

/** As Azure works it out: exempt resources count as compliant. It is 100 only if all are. */
export function percentCompliant(counts: ComplianceCounts): number {
  return Math.floor((100 * (counts.compliant + counts.exempt)) / totalOf(counts));
}

/** Counts resources for groups of members, such as assignments or controls. A resource counts once in each. */
export class ComplianceTally<Group> {
  readonly counts = new Map<Group, Record<ComplianceState, number>>();
  readonly #groupsOf: (member: number) => readonly Group[];

  constructor(groupsOf: (member: number) => readonly Group[]) {
    this.#groupsOf = groupsOf;
  }

  /** For `resources` that have these states. */
  add(states: MemberStates, resources = 1): this {
    const counted = new Set<Group>();
    for (const state of COMPLIANCE_STATES)
      for (const member of states[state])
        for (const group of this.#groupsOf(member)) {
          if (counted.size === counted.add(group).size) continue;
          const counts = this.counts.get(group) ?? noCounts();
          counts[state] += resources;
          this.counts.set(group, counts);
        }
    return this;
  }
}

/** Undefined for a resource with no state at all. */
export function worstOf(states: MemberStates): ComplianceState | undefined {
  return COMPLIANCE_STATES.find((state) => states[state].length > 0);
}

/** Undefined for no resources. */
export function countsOf(resources: readonly MemberStates[]): ComplianceCounts | undefined {
  const counts = noCounts();
  for (const states of resources) counts[worstOf(states) ?? 'other']++;
  return resources.length > 0 ? counts : undefined;
}
