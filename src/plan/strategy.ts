/**
 * The extra means that a plan uses, as sets of object keys. Planning starts with none, and adds one only when the steps
 * cannot be ordered safely without it.
 */
export interface Strategy {
  /** Sets that take their new members in one write and drop the old ones in a second. */
  readonly widened: ReadonlySet<string>;
  /** Sets for which Azure would refuse that first write. */
  readonly unwidened: ReadonlySet<string>;
  /** Assignments for which a twin stands in while they are switched off or not yet created. */
  readonly covered: ReadonlySet<string>;
  /** Assignments that are replaced because they cannot be switched off. */
  readonly recreated: ReadonlySet<string>;
  /** Objects whose twins would do harm, or find no room within Azure's limits. */
  readonly twinless: ReadonlySet<string>;
}

export interface Escalation {
  readonly means: keyof Strategy;
  readonly key: string;
}

export const PLAIN_STRATEGY: Strategy = {
  widened: new Set(),
  unwidened: new Set(),
  covered: new Set(),
  recreated: new Set(),
  twinless: new Set(),
};

export function escalate(strategy: Strategy, escalations: readonly Escalation[]): Strategy {
  const next = { ...strategy };
  for (const { means, key } of escalations) next[means] = new Set([...next[means], key]);
  // Switching an assignment off helps only while a twin stands in.
  return { ...next, covered: new Set([...next.covered].filter((key) => !next.twinless.has(key))) };
}
