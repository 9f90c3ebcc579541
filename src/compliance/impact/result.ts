import type { Blocker, MemberName } from '../members.js';

/**
 * Each counts only what the plan brings about. `blocked` are those of the `remediated` whose remediation a rule would
 * deny, and `unknown` is for resources that only Azure can judge.
 */
export type ImpactKind = 'denied' | 'nonCompliant' | 'remediated' | 'blocked' | 'unknown';

export type ImpactTotals = Readonly<Record<ImpactKind, number>>;

export interface Affected {
  readonly count: number;
  readonly examples: readonly { readonly resourceId: string; readonly reason: string }[];
}

export type MemberImpact = MemberName &
  Readonly<Partial<Record<ImpactKind, Affected>>> & { readonly blockedBy?: readonly Blocker[] };

export interface ImpactFinding {
  readonly kind: ImpactKind;
  /** Its index in `members`. */
  readonly member: number;
  readonly reason: string;
}

export interface AffectedResource {
  readonly id: string;
  readonly type: string;
  readonly findings: readonly ImpactFinding[];
}

/** Resources that a changed rule can match, and that were not all tried. */
export interface Unseen {
  /** In lower case, or `*` for the rules that name no type. */
  readonly type: string;
  readonly reason: string;
  /** Of those rules. */
  readonly effects: readonly string[];
}

export interface Impact {
  /** How many resources the changed assignments apply to. */
  readonly evaluated: number;
  /** Distinct resources. */
  readonly totals: ImpactTotals;
  /** The members that affect any, the gravest first. */
  readonly members: readonly MemberImpact[];
  /** The totals of each subscription that is affected, the gravest first. */
  readonly scopes: readonly (ImpactTotals & { readonly scope: string })[];
  /** Every one that is affected, the gravest first. */
  readonly resources: readonly AffectedResource[];
  readonly unseen: readonly Unseen[];
  /** The guesses that the verdicts rest on, such as an alias whose path was inferred. */
  readonly assumptions: readonly string[];
  /** A read failed, so more may be affected. */
  readonly incomplete?: true;
}
