// A judgement in words: what the resource has, what is allowed, and what to change.

import { ALTERING } from '../effective/alterations.js';
import type { MemberVerdict, TimedContext } from '../effective/evaluator.js';
import { fieldNamed } from '../language/policy/fields.js';
import { EACH } from '../language/policy/paths.js';
import { PreparedResource } from '../language/policy/resources.js';
import { isUnknown } from '../language/unknown.js';
import { isJsonObject, type Json, sameJson, textIn } from '../model/json.js';
import { nonComplianceMessage } from '../model/kinds/assignment.js';
import type { CheckOutcome, Judgement } from './judge.js';
import type { DeployedResource } from './resource.js';
import {
  conditionsOf,
  DELETION_REMEDY,
  type MetCondition,
  policyTitleOf,
  reasonFrom,
  remedyFrom,
  textOf,
} from './wording.js';

export interface CheckFinding {
  readonly assignmentId: string;
  readonly referenceId?: string;
  /** This and the effect are absent for a policy that could not be read. */
  readonly policy?: string;
  readonly effect?: string;
  /** What the rule does to the resource, or with `undecided` may do. */
  readonly outcome: CheckOutcome;
  readonly undecided?: true;
  readonly reason: string;
  /** The assignment's own. */
  readonly message?: string;
  readonly remedy?: string;
  readonly conditions?: readonly MetCondition[];
  /** What `modify` or `append` writes. A property that it removes has no `value`. */
  readonly changes?: readonly { readonly field: string; readonly value?: Json }[];
  /** The attributes that Terraform would otherwise change back in every plan. */
  readonly ignoreChanges?: readonly string[];
  readonly assumptions?: readonly string[];
}

export function findingOf(judgement: Judgement, resource: DeployedResource, context: TimedContext): CheckFinding {
  const { outcome, doubt, assignment, verdict } = judgement;
  const { referenceId, definition, fit } = verdict?.member ?? {};
  const assumptions = [
    ...(verdict?.assumptions ?? []),
    ...(fit === 'approximate' ? ["The policy's newest version stood in for the one that is assigned."] : []),
  ];
  const words =
    verdict?.triggered || verdict?.state === 'error' ? wordsFor(judgement, verdict, resource, context) : undefined;
  const reasons = [words?.reason, doubt?.replace(/^(if|then)\.\S*: |^if: /, '')];
  return {
    assignmentId: assignment.id,
    referenceId,
    policy: definition && policyTitleOf(definition),
    effect: verdict?.effect,
    outcome,
    ...(doubt && { undecided: true }),
    ...words,
    reason: reasons.filter(Boolean).join(' '),
    message: nonComplianceMessage(assignment, referenceId),
    ...(assumptions.length > 0 && { assumptions }),
  };
}

function wordsFor(
  { body, after, outcome }: Judgement,
  verdict: MemberVerdict,
  resource: DeployedResource,
  context: TimedContext,
): Partial<CheckFinding> {
  const { rule, policy } = verdict.member;
  if (verdict.state === 'error') {
    const cause =
      ALTERING.includes(verdict.effect ?? '') && verdict.triggered
        ? 'The policy cannot make its change'
        : 'The rule fails on this resource';
    return { reason: `${cause}: ${verdict.reason}`, remedy: 'Change that value, or tell those who own the policy.' };
  }
  if (after) return wordsForChange(changesBetween(body, after, []), resource);
  if (rule.checksExistence) {
    const related = textIn(rule.details, 'type');
    const sequel = outcome === 'changed' ? ' Azure will deploy one afterwards.' : '';
    return { reason: `It has no related ${related} as the policy asks.${sequel}` };
  }
  const prepared = new PreparedResource(body, resource.apiVersion);
  const fieldNameOf = (field: string): string => {
    const steps = field.startsWith('[')
      ? undefined
      : fieldNamed(field, rule.environment.aliases).locationIn(prepared).path?.steps;
    const path = steps?.map((step) => (step === EACH ? '[*]' : String(step)));
    const attribute = path && resource.attributeAt?.(path);
    const name = path?.join('.').replaceAll('.[*]', '[*]') ?? field;
    return attribute && ![name, `body.${name}`].includes(attribute) && !attribute.startsWith(`${path[0]}[`)
      ? `${name} (${attribute})`
      : name;
  };
  const conditions = conditionsOf(rule.evaluate(prepared, { ...context, policy, explain: true }).findings, fieldNameOf);
  if (resource.action === 'delete')
    return {
      reason: `${textIn(body, 'name') ?? 'It'} is protected from deletion.`,
      remedy: DELETION_REMEDY,
      conditions,
    };
  return {
    reason:
      (conditions.length > 0 ? reasonFrom(conditions) : 'The rule matches every resource.') +
      caveatOn(verdict, resource),
    remedy: remedyFrom(conditions),
    conditions,
  };
}

function caveatOn({ enforced, effect = '' }: MemberVerdict, { isInline }: DeployedResource): string {
  if (!enforced) return ' The assignment does not enforce here.';
  return isInline && !effect.startsWith('audit') ? ' Azure lets it pass within its parent, but not on its own.' : '';
}

interface PropertyChange {
  readonly path: readonly string[];
  readonly value: Json | undefined;
}

function changesBetween(before: Json | undefined, after: Json | undefined, path: readonly string[]): PropertyChange[] {
  if (sameJson(before, after)) return [];
  if (!isJsonObject(after)) return [{ path, value: after }];
  const old = isJsonObject(before) ? before : {};
  const keys = [...new Set([...Object.keys(old), ...Object.keys(after)])].filter((key) => !isUnknown(key));
  return keys.flatMap((key) => changesBetween(old[key], after[key], [...path, key]));
}

function wordsForChange(found: readonly PropertyChange[], { attributeAt }: DeployedResource): Partial<CheckFinding> {
  const changes = found.map(({ path, value }) => ({ field: path.join('.'), ...(value !== undefined && { value }) }));
  const acts = changes.map(({ field, value }) =>
    value === undefined ? `removes ${field}` : `sets ${field} to ${textOf(value)}`,
  );
  const ignoreChanges = [...new Set(found.flatMap(({ path }) => attributeAt?.(path) ?? []))];
  const words = { reason: `Azure ${acts.join(', and ') || 'changes it'}.`, changes };
  if (ignoreChanges.length === 0) return words;
  const remedy = `Terraform will undo that in every plan. Give the same value yourself, or add: lifecycle { ignore_changes = [${ignoreChanges.join(', ')}] }`;
  return { ...words, ignoreChanges, remedy };
}
