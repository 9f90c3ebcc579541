// The no-gap guarantee, as a check of one write.
//
// At each scope, a cell that is enforced before and after the run is *required* to stay enforced, and one that is
// exempt before and after to stay reached and exempt. An assignment *keeps* a required cell while it does that.
// A write is safe unless it causes
//   a *lapse*: an assignment stops keeping a cell, and no other keeps it; or
//   a *stray*: an assignment comes to enforce an effect that the cell has neither before nor after the run.
// An assignment that begins to enforce a cell in that very write is no such other, as it has had no time to take effect.
// A rule that is enforced for a moment where nothing is required of it is an *extra*. It is avoided if order alone can.

import type { TenantState, TrialState } from '../../effective/state.js';
import { memoize } from '../../model/collections.js';
import { scopeKeyOf } from '../../model/ids.js';
import { isSwitchedOn } from '../../model/kinds/assignment.js';
import { isAssignment, isAttachment, type PolicyObject } from '../../model/kinds/index.js';
import { type CoverageIndex, type Enforcement, NO_ENFORCEMENT, rulesAtStake } from './coverage-index.js';
import { type CellSets, type Cells, RuleCheck } from './rule-check.js';
import type { IndexedRule } from './rule-index.js';

export interface Breach {
  readonly fault: 'stray' | 'lapse' | 'extra';
  readonly assignment: string;
  readonly scope: string;
  readonly check: InvariantCheck;
  readonly cells: Cells;
}

/** For each assignment, some of the scopes that it names. */
type ScopesByAssignment = Map<string, Set<string>>;

interface Handover {
  /** Where the write begins to keep a cell. */
  readonly gains: ScopesByAssignment;
  /** The assignments that keep what the write lets go of. */
  readonly keptBy: ScopesByAssignment;
}

export interface Assessment extends Handover {
  readonly breaches: readonly Breach[];
}

/** How a write changes what an assignment enforces at a scope that it names, and below until the next. */
interface Move {
  readonly assignment: string;
  readonly scope: string;
  readonly from: Enforcement;
  readonly to: Enforcement;
}

/** What an assignment enforces before a write, at each scope where that may change. */
interface Start {
  readonly assignment: string;
  readonly scopes: readonly string[];
  readonly earlier: readonly Enforcement[];
}

type Enforcements = (assignment: string, scope: string) => Enforcement;

/** A write that has been tried: the state that it left, and its moves for each assignment. */
class TriedWrite {
  readonly state: TrialState;
  readonly #moves: readonly (readonly Move[])[];
  #earlier: ReadonlyMap<string, Enforcement> | undefined;

  constructor(state: TrialState, moves: readonly (readonly Move[])[]) {
    this.state = state;
    this.#moves = moves;
  }

  /** What an assignment did before the write at a scope that it names, if the write moved it along with another. */
  earlier(assignment: string, scope: string): Enforcement | undefined {
    if (this.#moves.length < 2) return undefined;
    this.#earlier ??= new Map(this.#moves.flat().map((move) => [`${move.assignment} ${move.scope}`, move.from]));
    return this.#earlier.get(`${assignment} ${scope}`);
  }
}

/** What must hold throughout the run, at the scopes that fare alike before and after it. */
class Invariant {
  /** The cells that are enforced before and after. */
  readonly enforced: Cells;
  /** The cells that are reached before and after, and never enforced. */
  readonly exempt: Cells;
  /** Where an effect can be stray. */
  readonly watched: Cells;
  readonly #allowed = new Map<string, Cells>();

  constructor(before: readonly CellSets[], after: readonly CellSets[]) {
    const union = (side: readonly CellSets[], part: 'reached' | 'enforced'): Cells =>
      side.reduce((cells, each) => cells | each[part], 0n);
    const everEnforced = union(before, 'enforced') | union(after, 'enforced');
    this.enforced = union(before, 'enforced') & union(after, 'enforced');
    this.exempt = union(before, 'reached') & union(after, 'reached') & ~everEnforced;
    this.watched = everEnforced | this.exempt;
    for (const { byEffect } of [...before, ...after]) {
      for (const [effect, cells] of byEffect) this.#allowed.set(effect, (this.#allowed.get(effect) ?? 0n) | cells);
    }
  }

  keptBy({ enforced, reached }: CellSets): Cells {
    return (enforced & this.enforced) | (reached & this.exempt);
  }

  /** The cells with an effect that they have neither before nor after the run. */
  unexpectedIn({ byEffect }: CellSets): Cells {
    let unexpected = 0n;
    for (const [effect, cells] of byEffect) unexpected |= cells & ~(this.#allowed.get(effect) ?? 0n);
    return unexpected;
  }
}

/** A rule check, with its invariant at each scope. */
class InvariantCheck extends RuleCheck {
  readonly invariants = new Map<string, Invariant>();
  readonly #shared = new Map<string, Invariant>();

  invariantAt(scope: string, ends: readonly [Enforcements, Enforcements]): Invariant {
    return memoize(this.invariants, scope, () => {
      const sharing = this.assignmentsSharingRules(scope);
      const [before = [], after = []] = ends.map((end) => [
        ...new Set(sharing.map((key) => this.cellsOf(end(key, scope)))),
      ]);
      return memoize(
        this.#shared,
        `${before.map(({ id }) => id)} ${after.map(({ id }) => id)}`,
        () => new Invariant(before, after),
      );
    });
  }
}

const HARMLESS: Assessment = { breaches: [], gains: new Map(), keptBy: new Map() };

/** There may be a check for every assignment, and one over a few scopes is quick to make again. */
const [FEW_SCOPES, MAX_SMALL_CHECKS] = [32, 512];

export class Guard {
  readonly index: CoverageIndex;
  readonly #before: TenantState;
  readonly #after: TenantState;
  readonly #ends: readonly [Enforcements, Enforcements];
  readonly #checks = new Map<readonly IndexedRule[], InvariantCheck>();
  #recent: (readonly IndexedRule[])[] = [];
  #lasting: ReadonlySet<string> | undefined;

  constructor(before: TenantState, after: TenantState, index: CoverageIndex) {
    this.index = index;
    this.#before = before;
    this.#after = after;
    this.#ends = [index.enforcementsIn(before), index.enforcementsIn(after)];
  }

  /** Makes the write in `state`, and says what it did to the guarantee. With no body, it is a deletion. */
  assess(state: TrialState, key: string, body: PolicyObject | undefined): Assessment {
    const moves = this.#write(state, key, body);
    if (moves.length === 0) return HARMLESS;
    const handover: Handover = { gains: new Map(), keptBy: new Map() };
    const tried = new TriedWrite(state, moves);
    return { breaches: moves.flatMap((each) => this.#breachesBy(each, tried, handover)), ...handover };
  }

  /** The same, when only the breaches are wanted. */
  check(state: TrialState, key: string, body: PolicyObject | undefined): Breach[] {
    const moves = this.#write(state, key, body);
    if (moves.length === 0) return [];
    const tried = new TriedWrite(state, moves);
    return moves.flatMap((each) => this.#breachesBy(each, tried));
  }

  /** The assignments that keep a breach's cells once the run is over. */
  finalKeepers({ scope, check, cells }: Breach): string[] {
    const invariant = check.invariantAt(scope, this.#ends);
    const keeps = (key: string): boolean => (invariant.keptBy(check.cellsOf(this.#ends[1](key, scope))) & cells) !== 0n;
    return check.assignmentsSharingRules(scope).filter(keeps);
  }

  /** The rules of a breach that the guarantee covers, each with the state that it should have stayed in. */
  brokenRules({ scope, check, cells }: Breach): { rule: string; state: 'enforced' | 'exempt' }[] {
    return (['enforced', 'exempt'] as const).flatMap((state) =>
      check.rulesIn(cells & check.invariantAt(scope, this.#ends)[state]).map(({ name }) => ({ rule: name, state })),
    );
  }

  /** Gives, for each assignment, the moves that may matter. */
  #write(state: TrialState, key: string, body: PolicyObject | undefined): Move[][] {
    const starts = this.#startsOf(state, key, body);
    state.set(key, body);
    const moves: Move[][] = [];
    for (const { assignment, scopes, earlier } of starts) {
      const own: Move[] = [];
      for (let at = 0; at < scopes.length; at++) {
        const scope = scopes[at] as string;
        const to = this.index.enforcementAt(state, assignment, scope);
        const move = { assignment, scope, from: earlier[at] as Enforcement, to };
        if (!this.#isHarmless(move)) own.push(move);
      }
      if (own.length > 0) moves.push(own);
    }
    return moves;
  }

  #startsOf(state: TrialState, key: string, body: PolicyObject | undefined): Start[] {
    const { index } = this;
    const enforcing = index
      .assignmentsAffectedBy(state, key, body)
      .filter((assignment) => enforces(body) || enforces(state.get(assignment)));
    const top = enforcing.length > 0 && isAttachment(body ?? state.get(key)) ? scopeKeyOf(key) : undefined;
    return enforcing.map((assignment) => {
      const scopes = index.scopes.scopesNamedBy(assignment, top);
      return { assignment, scopes, earlier: scopes.map((scope) => index.enforcementAt(state, assignment, scope)) };
    });
  }

  /** The moves of one assignment, less those that are plainly safe. */
  #movesToCheck(moves: readonly Move[], state: TrialState, handover?: Handover): Move[] {
    const [starts, stops] = [this.#safeStarts(moves, handover?.gains), this.#safeStops(moves, state, handover?.keptBy)];
    if (starts.length === moves.length || stops.length === moves.length) return [];
    const safe = new Set([...starts, ...stops]);
    return moves.filter((move) => !safe.has(move));
  }

  /** Nothing strays where an assignment starts to do what it, or the one that it is a twin of, does at an end of the run. */
  #safeStarts(moves: readonly Move[], gains?: ScopesByAssignment): Move[] {
    const { assignment } = moves[0] as Move;
    const starts = moves.filter(({ from }) => from === NO_ENFORCEMENT);
    if (starts.length === 0) return starts;
    const open = new Map(starts.filter((move) => !this.#cannotStray(move)).map(({ scope, to }) => [scope, to]));
    const substitute = this.index.substituteFor(assignment, open, (other, scope, to) =>
      faresAlike(this.#ends[1](other, scope), to),
    );
    const safe = starts.filter(({ scope }) => !open.has(scope) || substitute?.covered.has(scope));
    if (gains) for (const { scope } of safe) note(gains, assignment, scope);
    return safe;
  }

  /** Nothing lapses where an assignment stops while another does just what it did. */
  #safeStops(moves: readonly Move[], state: TrialState, keptBy?: ScopesByAssignment): Move[] {
    const { index } = this;
    const { assignment } = moves[0] as Move;
    const stops = moves.filter(({ to }) => to === NO_ENFORCEMENT);
    if (stops.length === 0) return stops;
    const did = new Map(stops.map(({ scope, from }) => [scope, from]));
    const substitute = index.substituteFor(assignment, did, (other, scope, from) => {
      const does = index.enforcementAt(state, other, scope);
      // A step that waits for no other keeper must wait for one that this run makes, or that stays as it is.
      return faresAlike(does, from) && (!keptBy || !this.#before.get(other) || does === this.#ends[1](other, scope));
    });
    if (substitute === undefined) return [];
    if (keptBy)
      for (const scopes of substitute.covered.values()) for (const scope of scopes) note(keptBy, substitute.key, scope);
    return stops.filter(({ scope }) => substitute.covered.has(scope));
  }

  #breachesBy(all: readonly Move[], tried: TriedWrite, handover?: Handover): Breach[] {
    const moves = this.#movesToCheck(all, tried.state, handover);
    if (moves.length === 0) return [];
    const check = this.#checkOf(new Set(moves.map(({ from, to }) => rulesAtStake(from, to))));
    const breaches: Breach[] = [];
    for (const move of moves) {
      const { assignment } = move;
      const [from, to] = [check.cellsOf(move.from), check.cellsOf(move.to)];
      for (const scope of check.scopesToCheck(assignment, move.scope)) {
        const invariant = check.invariantAt(scope, this.#ends);
        const [kept, keeps] = [invariant.keptBy(from), invariant.keptBy(to)];
        const unexpected = invariant.unexpectedIn(to) & ~invariant.unexpectedIn(from);
        const [strays, extras] = [unexpected & invariant.watched, unexpected & ~invariant.watched & check.active];
        const lapses = this.#unkept(tried, { scope, check, cells: kept & ~keeps }, handover?.keptBy);
        if (handover && (keeps & ~kept) !== 0n) note(handover.gains, assignment, move.scope);
        if (strays !== 0n) breaches.push({ assignment, scope, check, fault: 'stray', cells: strays });
        if (handover && extras !== 0n) breaches.push({ assignment, scope, check, fault: 'extra', cells: extras });
        if (lapses !== 0n) breaches.push({ assignment, scope, check, fault: 'lapse', cells: lapses });
      }
    }
    return breaches;
  }

  /** Those of the cells that no assignment keeps. All that keep some are noted in `keptBy`. */
  #unkept(
    tried: TriedWrite,
    { scope, check, cells }: Pick<Breach, 'scope' | 'check' | 'cells'>,
    keptBy?: ScopesByAssignment,
  ): Cells {
    if (cells === 0n) return cells;
    const invariant = check.invariantAt(scope, this.#ends);
    let unkept = cells;
    for (const other of check.assignmentsSharingRules(scope)) {
      let kept = cells & invariant.keptBy(check.cellsOf(this.index.enforcementAt(tried.state, other, scope)));
      if (kept === 0n) continue;
      const named = this.index.scopes.nearestNamedBy(other, scope);
      const earlier = tried.earlier(other, named);
      if (earlier) kept &= check.cellsOf(earlier).enforced | invariant.exempt;
      if (kept === 0n) continue;
      unkept &= ~kept;
      if (keptBy) note(keptBy, other, named);
      else if (unkept === 0n) break;
    }
    return unkept;
  }

  #checkOf(stakes: ReadonlySet<readonly IndexedRule[]>): InvariantCheck {
    const [rules] = stakes;
    if (rules === undefined || stakes.size > 1) return new InvariantCheck([...new Set([...stakes].flat())], this.index);
    if (this.#recent.length >= MAX_SMALL_CHECKS) {
      for (const each of this.#recent)
        if ((this.#checks.get(each)?.invariants.size ?? 0) < FEW_SCOPES) this.#checks.delete(each);
      this.#recent = [];
    }
    return memoize(this.#checks, rules, () => {
      this.#recent.push(rules);
      return new InvariantCheck(rules, this.index);
    });
  }

  /** A rule that is applied only before or only after the run has no required cell, and so cannot lapse. */
  #isHarmless(move: Move): boolean {
    const rules = rulesAtStake(move.from, move.to);
    if (rules.length === 0) return true;
    const lasting = this.#lastingRules();
    if (lasting.size > 0 && rules.some(({ identities }) => identities.some((each) => lasting.has(each)))) return false;
    return this.#cannotStray(move);
  }

  /** An effect that the assignment has before or after the run is never stray. */
  #cannotStray({ assignment, scope, to }: Move): boolean {
    if (to === NO_ENFORCEMENT) return true;
    return faresAlike(this.#ends[1](assignment, scope), to) || faresAlike(this.#ends[0](assignment, scope), to);
  }

  /** The identities of the rules that enforcing assignments apply both before and after the run. */
  #lastingRules(): ReadonlySet<string> {
    const appliedIn = (state: TenantState): string[] => {
      const regions = state.assignments
        .filter(isSwitchedOn)
        .flatMap((each) => this.index.rules.appliedBy(each, state).regions);
      return [...new Set(regions.map(({ members }) => members))].flatMap(({ list }) =>
        list.flatMap(({ identities }) => identities),
      );
    };
    if (this.#lasting === undefined) {
      const before = new Set(appliedIn(this.#before));
      const after = before.size > 0 ? appliedIn(this.#after) : [];
      this.#lasting = new Set(after.filter((identity) => before.has(identity)));
    }
    return this.#lasting;
  }
}

function enforces(object: PolicyObject | undefined): boolean {
  return isAssignment(object) && isSwitchedOn(object);
}

function faresAlike(a: Enforcement, b: Enforcement): boolean {
  return rulesAtStake(a, b).length === 0;
}

function note(scopes: ScopesByAssignment, assignment: string, scope: string): void {
  memoize(scopes, assignment, () => new Set<string>()).add(scope);
}
