// A denial, with what the project and the tenant know of its policy.

import { ruleInWords } from '../../analysis/words.js';
import { effectParameterOf } from '../../effective/binding.js';
import { type EffectiveRule, rulesAnywhere } from '../../effective/rules.js';
import type { TenantState } from '../../effective/state.js';
import { attempt } from '../../language/evaluate.js';
import { interpretValue } from '../../language/interpreter.js';
import { Rule } from '../../language/policy/index.js';
import type { DesiredObject } from '../../model/desired.js';
import { type Position, positionOf } from '../../model/diagnostics.js';
import { type ExemptionRules, isForbidden, NO_EXEMPTION_RULES } from '../../model/exemption-rules.js';
import { nameOf, resourceGroupOf, sameId, scopeOf, subscriptionOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { type Assignment, isSwitchedOn, nonComplianceMessage } from '../../model/kinds/assignment.js';
import { isSet } from '../../model/kinds/index.js';
import { shellWord } from '../../model/wording.js';
import {
  conditionsOf,
  DELETION_REMEDY,
  type MetCondition,
  policyTitleOf,
  reasonFrom,
  remedyFrom,
  textOf,
} from '../wording.js';
import type { Denial } from './error-text.js';

export interface Explanation {
  readonly resource?: string;
  /** Absent if the error names none, and no assignment at hand has its message. */
  readonly assignmentId?: string;
  readonly referenceId?: string;
  readonly definitionId?: string;
  readonly policy?: string;
  readonly message?: string;
  /** Where this project declares each. */
  readonly declared: {
    readonly assignment?: Pick<Position, 'file' | 'line'>;
    readonly member?: Pick<Position, 'file' | 'line'>;
    readonly definition?: Pick<Position, 'file' | 'line'>;
  };
  /** This and the next two are from the conditions that the error lists. */
  readonly conditions: readonly MetCondition[];
  readonly reason?: string;
  readonly remedy?: string;
  /** Where it lists none: the rule in words, and then its values. */
  readonly rule?: readonly string[];
  /** The command that writes the narrowest exemption. Absent where `exemptionRules` forbid one. */
  readonly exempt?: string;
}

export interface Knowledge {
  readonly state: TenantState | undefined;
  readonly declared: readonly DesiredObject[];
  readonly exemptionRules?: ExemptionRules;
  /** Where the request went. */
  readonly scope: string | undefined;
}

export function explanationsOf(denial: Denial, knowledge: Knowledge): Explanation[] {
  const { state } = knowledge;
  const candidates = state ? candidatesFor(denial, state, knowledge.scope) : [];
  return candidates.length > 0
    ? candidates.map((candidate) => explanationOf(denial, knowledge, candidate))
    : [explanationOf(denial, knowledge)];
}

/** An assignment that may have made the denial, with its rule if the error tells which. */
interface Candidate {
  readonly assignment: Assignment;
  readonly rule?: EffectiveRule;
}

/** Many tools print only the assignment's message, which then has to tell which it was. */
function candidatesFor(
  { assignmentId, definitionId, referenceId, message }: Denial,
  state: TenantState,
  scope: string | undefined,
): Candidate[] {
  const squeezed = (text: string): string => text.replace(/\s+/g, '').toLowerCase();
  const quoted = (message ?? '').split(/['’]\s*,\s*['‘]/).map(squeezed);
  const isQuoted = (text: string | undefined): boolean => !!text && quoted.includes(squeezed(text));
  const mayReach = ({ id }: Assignment): boolean =>
    scope === undefined || !state.tree.knows(scope) || state.tree.contains(scopeOf(id), scope);
  const assignments = state.assignments.filter((each) =>
    assignmentId ? sameId(each.id, assignmentId) : isSwitchedOn(each) && mayReach(each),
  );
  return assignments.flatMap((assignment): Candidate[] => {
    const rules = rulesAnywhere(assignment, state.findPolicy).rules.filter((rule) => {
      if (referenceId) return sameText(rule.referenceId, referenceId);
      if (definitionId) return sameId(rule.definition.id, definitionId.replace(/\/versions\/[^/]+$/i, ''));
      return (
        /^(deny|denyaction|modify|append)$/.test(rule.effect ?? '') &&
        (message === undefined ? !!assignmentId : isQuoted(nonComplianceMessage(assignment, rule.referenceId)))
      );
    });
    const [only, ...others] = rules;
    if (only === undefined && !assignmentId) return [];
    // A message that a whole set shares does not tell its members apart.
    return [{ assignment, rule: others.every((each) => each.referenceId === only?.referenceId) ? only : undefined }];
  });
}

function explanationOf(
  denial: Denial,
  { state, declared, scope, exemptionRules: rules = NO_EXEMPTION_RULES }: Knowledge,
  { assignment, rule }: Partial<Candidate> = {},
): Explanation {
  const assignmentId = assignment?.id ?? denial.assignmentId;
  const definitionId = rule?.definition.id ?? denial.definitionId;
  const referenceId = denial.referenceId ?? rule?.referenceId;
  const declarationOf = (id: string | undefined, field?: string) => {
    const origin = declared.find(({ object }) => sameId(object.id, id ?? ''))?.origin;
    const position = origin && positionOf(origin, field);
    return position && { file: position.file, line: position.line };
  };
  const set = assignment && state?.findPolicy(assignment.properties.policyDefinitionId)?.policy;
  const index = isSet(set)
    ? set.properties.policyDefinitions.findIndex((each) => sameText(each.policyDefinitionReferenceId, referenceId))
    : -1;
  const conditions = conditionsOf(denial.findings, (field) => field);
  const isExemptible = ![assignment, set, rule?.definition].some(
    (each) => each && isForbidden(each, rules, referenceId),
  );
  return {
    resource: denial.resource,
    assignmentId,
    referenceId,
    definitionId,
    policy: rule ? policyTitleOf(rule.definition) : (denial.policy ?? (definitionId && nameOf(definitionId))),
    message: (assignment && nonComplianceMessage(assignment, referenceId)) ?? denial.message,
    declared: {
      assignment: declarationOf(assignmentId),
      member: index < 0 ? undefined : declarationOf(set?.id, `policyDefinitions.${index}`),
      definition: declarationOf(definitionId, 'policyRule.if'),
    },
    conditions,
    ...(denial.isDeletion || rule?.effect === 'denyaction'
      ? { reason: 'It is protected from deletion.', remedy: DELETION_REMEDY }
      : conditions.length > 0
        ? { reason: reasonFrom(conditions), remedy: remedyFrom(conditions) }
        : rule && { rule: wordsOf(rule) }),
    exempt:
      assignmentId && isExemptible
        ? exemptCommand(assignmentId, referenceId === undefined ? undefined : definitionId, scope, rules)
        : undefined,
  };
}

function wordsOf(rule: EffectiveRule): string[] {
  const { definition } = rule;
  const { host } = new Rule(definition.properties, rule).environment;
  const values = Object.keys(definition.properties.parameters ?? {}).flatMap((name) => {
    const value = attempt(() => interpretValue(`[parameters('${name.replaceAll("'", "''")}')]`, host));
    const shown = name === effectParameterOf(definition) ? rule.effect : value.known ? value.value : undefined;
    return shown === undefined ? [] : `The parameter ${name} is ${textOf(shown)}`;
  });
  return [...ruleInWords(definition, []), ...values];
}

const USUAL_DAYS = 30;

/** A resource that was refused may not exist, and an exemption needs a scope that does. So it is for the resource group. */
function exemptCommand(
  assignmentId: string,
  memberId: string | undefined,
  scope: string | undefined,
  { maxDays, widestScope, require }: ExemptionRules,
): string {
  const group = scope && resourceGroupOf(scope);
  const place = group
    ? shellWord(group)
    : `${scope && subscriptionOf(scope) ? nameOf(scope) : 'SUBSCRIPTION'}/RESOURCE-GROUP`;
  const target = memberId
    ? `--policy ${shellWord(nameOf(memberId))}`
    : `--assignment ${shellWord(nameOf(assignmentId))}`;
  const metadata = require.flatMap((field) => /^metadata\.(.+)/i.exec(field)?.[1] ?? []);
  return [
    `edict exempt ${widestScope === 'resource' ? 'RESOURCE-ID' : place} ${target}`,
    `--for ${Math.min(USUAL_DAYS, maxDays.Waiver ?? USUAL_DAYS)}d --reason REASON`,
    ...metadata.map((key) => `--metadata ${shellWord(key)}=VALUE`),
  ].join(' ');
}
