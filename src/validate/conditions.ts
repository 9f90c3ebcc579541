// The grammar and the limits of a rule's conditions.
import { isJsonArray, isJsonObject } from '../model/json.js';
import type { Definition } from '../model/kinds/definition.js';
import { didYouMean } from '../model/nearest.js';
import { countFaults, countTotals } from './count-conditions.js';
import { error, type Fault, overLimit, show, showAll } from './fault.js';
import { fieldFaults, OPERATORS, operandFaults } from './operands.js';
import { childOf, itemsOf, keysOf, type Part } from './part.js';

const LOGIC = ['not', 'allof', 'anyof'];
/** `source` is documented as unsupported, yet Azure still accepts it. */
const SUBJECTS = ['field', 'value', 'count', 'source'];
const KEYWORDS = ['not', 'allOf', 'anyOf', ...SUBJECTS, ...OPERATORS];
const LOWER_CASE_KEYWORDS = new Set(KEYWORDS.map((keyword) => keyword.toLowerCase()));
const MAX_NESTING = 512;

interface Condition extends Part {
  readonly depth: number;
  /** The counts in whose `where` it stands, outermost first. */
  readonly counts: readonly Part[];
}

/** `main` is the rule's `if`, and `existence` its `existenceCondition`. */
export function conditionFaults(main: Part, existence: Part, definition: Definition): Fault[] {
  const inIf = isJsonObject(main.value) ? [...conditionsIn({ ...main, depth: 0, counts: [] })] : [];
  const inThen = existence.value ? [...conditionsIn({ ...existence, depth: 0, counts: [] })] : [];
  const all = [...inIf, ...inThen];
  const limit = {
    code: 'too-many-conditions',
    remedy: 'Fold comparisons into "in", or split the definition.',
  } as const;
  const deepest = all.reduce((most, { depth }) => Math.max(most, depth), 0);
  const leaves = (conditions: readonly Condition[]) => conditions.filter((one) => !isLogical(one)).length;
  return [
    ...all.flatMap((condition) => grammarFaults(condition, definition)),
    ...overLimit(leaves(inIf), main.field, { ...limit, most: 4096, of: 'conditions in "if"' }),
    ...overLimit(leaves(inThen), existence.field, { ...limit, most: 128, of: 'conditions in "then"' }),
    ...overLimit(deepest, 'policyRule', { ...limit, most: MAX_NESTING, of: 'or more levels of nested conditions' }),
    ...countTotals(all.map((condition) => childOf(condition, 'count'))),
  ];
}

function* conditionsIn(condition: Condition): Generator<Condition> {
  yield condition;
  if (condition.depth > MAX_NESTING) return;
  const { counts } = condition;
  const depth = condition.depth + 1;
  const count = childOf(condition, 'count');
  const [negated, where] = [childOf(condition, 'not'), childOf(count, 'where')];
  const listed = [...itemsOf(childOf(condition, 'allOf')), ...itemsOf(childOf(condition, 'anyOf'))];
  for (const part of listed) yield* conditionsIn({ ...part, depth, counts });
  if (negated.value !== undefined) yield* conditionsIn({ ...negated, depth, counts });
  if (where.value !== undefined) yield* conditionsIn({ ...where, depth, counts: [...counts, count] });
}

function isLogical(condition: Part): boolean {
  return keysOf(condition).some((key) => LOGIC.includes(key.toLowerCase()));
}

function malformed({ field }: Part, cause: string, remedy: string): Fault[] {
  return [error('invalid-condition', field, `has a condition ${cause}`, remedy)];
}

function grammarFaults(condition: Condition, definition: Definition): Fault[] {
  const shape = 'Write "not", "allOf" or "anyOf" alone, or one of "field", "value" and "count" with one operator.';
  if (!isJsonObject(condition.value)) return malformed(condition, 'that is not an object', shape);
  const keys = keysOf(condition);
  const unknown = keys.find((key) => !LOWER_CASE_KEYWORDS.has(key.toLowerCase()));
  if (unknown !== undefined) {
    const remedy = didYouMean(unknown, KEYWORDS, `${shape} The operators are ${OPERATORS.join(', ')}.`);
    return malformed(childOf(condition, unknown), `with the unknown key ${show(unknown)}`, remedy);
  }
  const [first = ''] = keys;
  if (keys.length === 1 && isLogical(condition)) return logicFaults(first, childOf(condition, first));
  const subject = keys.find((key) => SUBJECTS.includes(key.toLowerCase()));
  const operator = keys.find((key) => !SUBJECTS.includes(key.toLowerCase()));
  if (keys.length !== 2 || isLogical(condition) || subject === undefined || operator === undefined) {
    return malformed(condition, keys.length === 0 ? 'that is empty' : `with the keys ${showAll(keys)}`, shape);
  }
  const tested = childOf(condition, subject);
  return [
    ...(subject.toLowerCase() === 'field' ? fieldFaults(tested) : []),
    ...(subject.toLowerCase() === 'count' ? countFaults(tested, condition.counts) : []),
    ...operandFaults(operator, childOf(condition, operator), definition),
  ];
}

function logicFaults(key: string, part: Part): Fault[] {
  if (key.toLowerCase() === 'not' || isJsonArray(part.value)) return [];
  return malformed(part, `whose ${show(key)} is not a list`, 'Give it a list of conditions.');
}
