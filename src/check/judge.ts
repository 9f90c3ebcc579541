// What policy does to one write or deletion, in Azure's order: changes, then denials, then audits and existence checks.

import { ALTERING } from '../effective/alterations.js';
import {
  AFTERWARDS,
  type Evaluator,
  type MemberVerdict,
  type Placement,
  type TimedContext,
} from '../effective/evaluator.js';
import { opened } from '../language/unknown.js';
import { groupBy } from '../model/collections.js';
import { scopeLevel } from '../model/ids.js';
import { type JsonObject, sameJson } from '../model/json.js';
import type { Assignment } from '../model/kinds/assignment.js';
import type { DeployedResource } from './resource.js';

/** In the order in which they win. */
export const VERDICTS = ['denied', 'unknown', 'changed', 'noncompliant', 'passes'] as const;
export type ResourceVerdict = (typeof VERDICTS)[number];

export type CheckOutcome = 'denied' | 'changed' | 'noncompliant';

/** What one rule does to a resource, before it is put in words. */
export interface Judgement {
  readonly outcome: CheckOutcome;
  /** Why that is not sure, in a sentence. */
  readonly doubt?: string;
  readonly assignment: Assignment;
  /** Absent for a policy that could not be read. */
  readonly verdict?: MemberVerdict;
  /** The body that the rule judged. */
  readonly body: JsonObject;
  /** What `modify` or `append` made of it. */
  readonly after?: JsonObject;
}

interface JudgeInput {
  readonly evaluator: Evaluator;
  readonly context: TimedContext;
  /** What a resource group holds. Undefined if that is not known. */
  contentsOf(group: string): readonly JsonObject[] | undefined;
}

export function verdictOf(judgements: readonly Judgement[]): ResourceVerdict {
  const has = (outcome: CheckOutcome): boolean => judgements.some((each) => each.outcome === outcome && !each.doubt);
  const may = (test: (each: Judgement) => boolean): boolean => judgements.some((each) => each.doubt && test(each));
  if (has('denied')) return 'denied';
  if (may(({ outcome }) => outcome === 'denied')) return 'unknown';
  if (has('changed')) return 'changed';
  if (may(({ outcome, verdict }) => outcome === 'changed' && ALTERING.includes(verdict?.effect ?? '')))
    return 'unknown';
  return has('noncompliant') ? 'noncompliant' : 'passes';
}

/** Only what holds in every placement is sure. */
export function judge(resource: DeployedResource, placements: readonly Placement[], input: JudgeInput): Judgement[] {
  const inEach = placements.map((placement) => {
    const context = { ...input.context, placement };
    const unread = resource.isInline ? [] : input.evaluator.missingAt(placement.lineage, context.now);
    return [
      ...(resource.action === 'delete' ? deletion : write)(resource, { ...input, context }),
      ...unread.map(
        ({ assignment, missing }): Judgement => ({
          outcome: 'denied',
          doubt: `The policy ${missing[0]} could not be read.`,
          assignment,
          body: resource.body,
        }),
      ),
    ];
  });
  const isAlwaysDenied = inEach.every((each) => verdictOf(each) === 'denied');
  const keyOf = ({ outcome, assignment, verdict }: Judgement): string =>
    `${outcome} ${assignment.id} ${verdict?.member.referenceId}`;
  return [...groupBy(inEach.flat(), keyOf).values()].flatMap((same) => {
    const sure = same.filter(({ doubt }) => !doubt);
    const first = (sure[0] ?? same[0]) as Judgement;
    if (sure.length === 0) return first;
    if (resource.doubt) return { ...first, doubt: `Whether it is deployed depends on <${resource.doubt}>.` };
    const isEverywhere = sure.length === placements.length || (isAlwaysDenied && first.outcome === 'denied');
    return isEverywhere ? first : { ...first, doubt: 'It depends on where the resource is, which is not known.' };
  });
}

/** A rule in a resource provider's mode judges what lies inside a resource, such as pods, and never its write. */
function judgesWrites({ member: { rule } }: Pick<MemberVerdict, 'member'>): boolean {
  return !rule.mode.endsWith('.data') && rule.effect !== 'manual' && rule.effect !== 'denyaction';
}

function write({ body, isInline }: DeployedResource, { evaluator, context }: JudgeInput): Judgement[] {
  const of = (outcome: CheckOutcome, verdict: MemberVerdict, judged: JsonObject, isSure: boolean): Judgement => {
    const doubt = isSure
      ? undefined
      : (verdict.state === 'unknown' && verdict.reason) ||
        'The rule may fail on a value that is not known, which denies the write.';
    return { outcome, doubt, assignment: verdict.member.assignment, verdict, body: judged };
  };
  const flagged =
    (judged: JsonObject) =>
    (verdict: MemberVerdict): Judgement[] => {
      const { state, effect, enforced } = verdict;
      if (!['nonCompliant', 'error', 'unknown'].includes(state) && !verdict.mayFail) return [];
      const follows = enforced && effect === 'deployifnotexists' && state !== 'error' && !isInline;
      return [
        of(
          follows ? 'changed' : 'noncompliant',
          verdict,
          judged,
          state === 'nonCompliant' || (state === 'error' && !enforced),
        ),
      ];
    };
  // Azure shows a write's own type to the rules, so an inline child meets its rules only in the scan that follows.
  if (isInline) return evaluator.evaluate(body, context, (member) => judgesWrites({ member })).flatMap(flagged(body));
  const { resource, changes, denials, verdicts } = evaluator.admit(body, context);
  const atOnce = verdicts.filter(judgesWrites).flatMap((verdict): Judgement[] => {
    const isAltering = ALTERING.includes(verdict.effect ?? '');
    const judged = isAltering ? body : resource;
    const isUndecided = verdict.state === 'unknown';
    if (denials.includes(verdict)) return [of('denied', verdict, judged, true)];
    if (verdict.mayFail || (isUndecided && !isAltering && verdict.effect !== 'audit'))
      return [of('denied', verdict, judged, false)];
    const change = changes.find((each) => each.verdict === verdict);
    if (change) return changed(of('changed', verdict, change.before, true), change.after);
    return isAltering && isUndecided ? [of('changed', verdict, judged, false)] : flagged(judged)(verdict);
  });
  const later = evaluator.evaluate(
    resource,
    context,
    (member, enforced) => judgesWrites({ member }) && (!enforced || AFTERWARDS.includes(member.rule.effect ?? '')),
  );
  return [...atOnce, ...later.flatMap(flagged(resource))];
}

/** A rule whose operations change nothing leaves the resource failing it. */
function changed(judgement: Judgement, after: JsonObject): Judgement[] {
  return [sameJson(judgement.body, after) ? { ...judgement, outcome: 'noncompliant' } : { ...judgement, after }];
}

/** Deleting a resource group is refused for what it holds, unless the rule lets that cascade. */
function deletion({ id, body }: DeployedResource, { evaluator, context, contentsOf }: JudgeInput): Judgement[] {
  const blocks = ({ rule }: MemberVerdict['member'], enforced = true): boolean =>
    enforced && rule.effect === 'denyaction';
  const of =
    (judged: JsonObject, doubt?: string) =>
    (verdict: MemberVerdict): Judgement[] =>
      verdict.triggered || verdict.state === 'unknown' || verdict.state === 'error'
        ? [
            {
              outcome: 'denied',
              doubt: doubt ?? (verdict.triggered ? undefined : verdict.reason),
              assignment: verdict.member.assignment,
              verdict,
              body: judged,
            },
          ]
        : [];
  const own = evaluator.evaluate(body, context, blocks).flatMap(of(body));
  if (scopeLevel(id) !== 'resourceGroup') return own;
  const contents = contentsOf(id);
  const blocking = evaluator.members.filter((member) => blocks(member) && member.rule.blocksGroupDeletion);
  const types = new Set(blocking.flatMap(({ rule }) => rule.types ?? 'Microsoft.Storage/storageAccounts'));
  const inside = contents ?? [...types].map((type) => ({ type, id: `${id}/providers/${type}/any` }));
  const held = inside.flatMap((each) => {
    const partial = opened(contents ? { tags: undefined, ...each } : each, 'what the resource group holds');
    const placement = context.placement && {
      ...context.placement,
      lineage: [String(each.id).toLowerCase(), ...context.placement.lineage],
    };
    const verdicts = evaluator.evaluate(
      partial,
      { ...context, placement },
      (member, enforced) => blocks(member, enforced) && member.rule.blocksGroupDeletion,
    );
    return verdicts.flatMap(of(partial, contents ? undefined : 'What the resource group holds is not known.'));
  });
  return [...own, ...held];
}
