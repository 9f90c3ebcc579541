// Rules repeat one another: dozens hold the same lists of machine images, and hundreds the same test of the type. A
// condition without expressions means the same in any rule, so it is compiled once and asked once for each resource.

import type { AliasTable } from '../../model/aliases.js';
import { memoize } from '../../model/collections.js';
import { expressionsIn } from '../parameter-uses.js';
import { cachePerAliasTable } from './alias-cache.js';
import type { PreparedResource } from './resources.js';
import type { Check, Run } from './run.js';
import type { Condition } from './syntax.js';

class SharedAnswer {
  readonly #check: Check;
  #subject: PreparedResource | undefined;
  #holds: boolean | undefined;
  #assumptions: readonly string[] | undefined;

  constructor(check: Check) {
    this.#check = check;
  }

  /** Undefined where the rule has to find out for itself: for findings, within a count, or to place a fault. */
  ask(run: Run): boolean | undefined {
    if (run.findings || run.frame) return undefined;
    if (this.#subject !== run.subject) {
      const earlier = run.assumptions;
      run.assumptions = undefined;
      const truth = this.#check(run);
      this.#subject = run.subject;
      this.#holds = typeof truth === 'boolean' && !run.mayFail ? truth : undefined;
      this.#assumptions = run.assumptions;
      run.assumptions = earlier;
    }
    if (this.#assumptions) for (const assumption of this.#assumptions) run.assume(assumption);
    return this.#holds;
  }
}

const answerTo = cachePerAliasTable<SharedAnswer>();
const keys = new WeakMap<Condition, string>();

/** Undefined for a condition that may mean something else in another rule. */
export function sharedAnswerTo(condition: Condition, aliases: AliasTable | undefined, compile: () => Check) {
  const key = keyOf(condition);
  return key === '' ? undefined : answerTo(aliases, key, () => new SharedAnswer(compile()));
}

/** Empty unless the condition only compares named fields with literals. */
function keyOf(condition: Condition): string {
  return memoize(keys, condition, () => {
    if (condition.kind === 'comparison') {
      const terms = [condition.source.written, condition.operator, condition.operand];
      return condition.source.kind === 'field' && expressionsIn(terms).length === 0 ? JSON.stringify(terms) : '';
    }
    const parts = (condition.kind === 'not' ? [condition.part] : condition.parts).map(keyOf);
    return parts.includes('') ? '' : `${condition.kind}(${parts})`;
  });
}
