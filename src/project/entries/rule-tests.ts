import type { DeclaredTestCase } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Located } from '../documents/located.js';
import { conform } from '../shapes/conform.js';
import { ruleTests } from '../shapes/short-form.js';
import { givenValues } from './set.js';

export function readRuleTests(entry: Located, diagnostics: Diagnostics): DeclaredTestCase[] {
  const tests = conform(entry, ruleTests, 'short', diagnostics);
  if (tests === undefined) return [];
  return tests.value.cases.map(({ parameters, related = [], context = {}, ...rest }, index) => {
    const written = tests.at('cases').at(index);
    const origin = written.withFields([...written.fields(), ['policy', tests.at('policy')]]).origin();
    return { ...rest, origin, policy: tests.value.policy, parameters: givenValues(parameters), related, context };
  });
}
