// A case judged on one definition's rule alone.

import { contextOf, outcomeOf } from '../../analysis/cases.js';
import { deployedFor } from '../../analysis/remediation.js';
import { ALTERING } from '../../effective/alterations.js';
import { possibleEffects } from '../../effective/binding.js';
import type { Outcome } from '../../language/evaluate.js';
import { type AliasTable, describeFinding, Rule } from '../../language/policy/index.js';
import type { DeclaredTestCase } from '../../model/declared.js';
import { getIgnoringCase, type JsonObject, sameText } from '../../model/json.js';
import type { Definition } from '../../model/kinds/definition.js';
import { didYouMean, nearest } from '../../model/nearest.js';
import { type CaseResult, resultOf, type TestSetting, type Warn, warningsOn } from './result.js';

export function runPolicyCase(testCase: DeclaredTestCase, definition: Definition, setting: TestSetting): CaseResult {
  const { parameters: values, resource } = testCase;
  const { aliases, now } = setting;
  const rule = new Rule({ ...definition.properties, mode: 'All' }, { values, aliases });
  const context = contextOf(testCase, rule, now);
  const verdict = rule.evaluate(resource, { ...context, explain: true });
  const actual = outcomeOf(verdict);
  const warn = warningsOn(testCase, setting.diagnostics);
  warnOfInputs(testCase, definition, aliases, warn);
  const altered = (): Outcome<JsonObject> => {
    const outcome = ALTERING.includes(actual) ? rule.alter(resource, context) : undefined;
    if (outcome?.known === false) return outcome;
    return outcome?.value.conflict
      ? { known: false, reason: outcome.value.conflict }
      : { known: true, value: outcome?.value.resource ?? resource };
  };
  const result = resultOf(
    testCase,
    {
      actual,
      reasons: [...(verdict.reason ? [verdict.reason] : []), ...verdict.findings.map(describeFinding)],
      assumptions: verdict.assumptions,
      // Azure denies a write when a rule fails on it, but never accepts a rule that is malformed.
      failure: rule.obstacle ? undefined : verdict.reason,
      skippedFailure: actual === 'disabled' ? undefined : rule.failureOfAnyComparison(resource, context),
      altered,
      deployed: () => (actual === 'deployifnotexists' ? deployedFor(rule, testCase, now) : { known: true, value: [] }),
    },
    warn,
  );
  const { passed, expected, reasons } = result;
  const meant = passed ? undefined : nearest(expected, ['compliant', ...possibleEffects(definition)]);
  const isTypo = meant !== undefined && meant !== expected && !/^(audit|deploy)ifnotexists$/.test(expected);
  return isTypo ? { ...result, reasons: [...reasons, `Did you mean to expect "${meant}"?`] } : result;
}

function warnOfInputs(
  { parameters, resource }: DeclaredTestCase,
  { properties }: Definition,
  aliases: AliasTable | undefined,
  warn: Warn,
): void {
  for (const [name, value] of Object.entries(parameters)) {
    const declaration = getIgnoringCase(properties.parameters, name);
    const { allowedValues } = declaration ?? {};
    if (declaration === undefined) {
      const remedy = didYouMean(name, Object.keys(properties.parameters ?? {}), 'Remove it, or declare it.');
      warn('unknown-parameter', `parameters.${name}`, `"${name}" is not a parameter of the policy.`, remedy);
    } else if (allowedValues && typeof value === 'string' && !allowedValues.includes(value)) {
      const remedy = `Azure would accept only ${allowedValues.map((each) => JSON.stringify(each)).join(', ')}.`;
      warn('value-not-allowed', `parameters.${name}`, `"${value}" is not an allowed value of "${name}".`, remedy);
    }
  }
  const { mode = 'Indexed' } = properties;
  // A case gives only what its rule reads, so the lack of a location says nothing about the type.
  const isTopLevel = String(getIgnoringCase(resource, 'type')).split('/').length <= 2;
  const typical = isTopLevel && sameText(mode, 'Indexed') ? { location: 'global', ...resource } : resource;
  const exclusion = /^(all|indexed)?$/i.test(mode ?? '')
    ? new Rule(properties, { aliases }).exclusion(typical)
    : `Rules of the mode ${mode} are evaluated by the resource provider.`;
  if (exclusion === undefined) return;
  warn(
    'not-evaluated-in-azure',
    'resource',
    `Azure Policy would not put the resource to this rule. ${exclusion}`,
    "Check the definition's mode, and the resource's type.",
  );
}
