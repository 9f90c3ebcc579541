// Gathers what a plan does to each resource, by member and by subscription.

import type { MemberVerdict } from '../../effective/evaluator.js';
import { compareText, groupBy, memoize } from '../../model/collections.js';
import { addressOf, idKey, subscriptionOf } from '../../model/ids.js';
import type { Resource } from '../../model/live.js';
import { blockersAmong, type MemberName, memberKey, nameOfMember } from '../members.js';
import type { Hit } from './hits.js';
import type { AffectedResource, Impact, ImpactKind, ImpactTotals, MemberImpact, Unseen } from './result.js';

/** What one member does, to the resources so far. */
interface MemberTally {
  readonly key: string;
  readonly name: MemberName;
  readonly affected: Partial<Record<ImpactKind, { count: number; examples: { resourceId: string; reason: string }[] }>>;
  readonly blockers: (readonly MemberName[])[];
  /** Many resources fare alike, and share one finding. */
  readonly findings: Map<string, { readonly kind: ImpactKind; member: number; readonly reason: string }>;
}

/** The gravest first. */
const KINDS: readonly ImpactKind[] = ['denied', 'blocked', 'remediated', 'nonCompliant', 'unknown'];
const MAX_EXAMPLES = 5;

export class ImpactTally {
  #evaluated = 0;
  readonly #members = new Map<string, MemberTally>();
  readonly #resources: AffectedResource[] = [];
  readonly #assumptions = new Set<string>();

  add({ id, type }: Resource, hits: readonly Hit[], explain: (hit: Hit) => string): void {
    this.#evaluated++;
    const findings = hits
      .toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))
      .map((hit) => {
        const [{ kind, verdict, blockers }, reason] = [hit, explain(hit)];
        const tally = this.#tallyOf(verdict);
        tally.affected[kind] ??= { count: 0, examples: [] };
        if (tally.affected[kind].count++ < MAX_EXAMPLES) tally.affected[kind].examples.push({ resourceId: id, reason });
        if (blockers) tally.blockers.push(blockers);
        for (const assumption of verdict.assumptions) this.#assumptions.add(assumption);
        return memoize(tally.findings, `${kind} ${reason}`, () => ({ kind, member: 0, reason }));
      });
    if (findings.length > 0) this.#resources.push({ id, type: addressOf(id)?.type ?? String(type), findings });
  }

  impact(unseen: readonly Unseen[]): Impact {
    const countsOf = ({ affected }: MemberTally) => KINDS.map((kind) => affected[kind]?.count ?? 0);
    const tallies = [...this.#members.values()].sort(
      (a, b) => descending(countsOf(a), countsOf(b)) || compareText(a.key, b.key),
    );
    for (const [index, { findings }] of tallies.entries()) for (const each of findings.values()) each.member = index;
    const rankOf = ({ findings: [first] }: AffectedResource): number => KINDS.indexOf(first?.kind ?? 'unknown');
    const resources = this.#resources.toSorted((a, b) => rankOf(a) - rankOf(b) || compareText(a.id, b.id));
    const scopes = [...groupBy(resources, ({ id }) => idKey(subscriptionOf(id) ?? id))]
      .map(([scope, own]) => ({ scope, ...totalsOf(own) }))
      .sort((a, b) =>
        descending(
          KINDS.map((kind) => a[kind]),
          KINDS.map((kind) => b[kind]),
        ),
      );
    return {
      evaluated: this.#evaluated,
      totals: totalsOf(resources),
      members: tallies.map(memberImpactOf),
      scopes,
      resources,
      unseen,
      assumptions: [...this.#assumptions].sort(compareText),
    };
  }

  #tallyOf({ member, effect }: MemberVerdict): MemberTally {
    const key = `${memberKey(member.assignment.id, member.referenceId)} ${effect}`;
    const fresh = () => ({ key, name: nameOfMember(member), affected: {}, blockers: [], findings: new Map() });
    return memoize(this.#members, key, fresh);
  }
}

function memberImpactOf({ name, affected, blockers }: MemberTally): MemberImpact {
  return { ...name, ...affected, ...(blockers.length > 0 && { blockedBy: blockersAmong(blockers) }) };
}

function totalsOf(resources: readonly AffectedResource[]): ImpactTotals {
  const countOf = (kind: ImpactKind): number =>
    resources.filter(({ findings }) => findings.some((each) => each.kind === kind)).length;
  return Object.fromEntries(KINDS.map((kind) => [kind, countOf(kind)])) as ImpactTotals;
}

function descending(a: readonly number[], b: readonly number[]): number {
  return a.reduce((order, count, at) => order || (b[at] ?? 0) - count, 0);
}
