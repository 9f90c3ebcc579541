// Rules as formulas over the slots of one type of resource. Counts and `[*]` are written out over a few items, and each
// comparison that remains is a test that the evaluator itself answers.

import { knownValue } from '../../language/evaluate.js';
import { compileCondition } from '../../language/policy/conditions.js';
import { countedArrayOf, fieldNamed, type RuleField } from '../../language/policy/fields.js';
import type { Rule } from '../../language/policy/index.js';
import { positiveOperator } from '../../language/policy/operators.js';
import { PreparedResource } from '../../language/policy/resources.js';
import { type Check, type CountFrame, Run } from '../../language/policy/run.js';
import {
  type Comparison,
  type Condition,
  type Count,
  conditionsIn,
  isComparison,
} from '../../language/policy/syntax.js';
import { memoize } from '../../model/collections.js';
import { getPath, isJsonArray, type Json, type JsonObject, sameText } from '../../model/json.js';
import { type Case, CONTEXT_KEYS } from '../cases.js';
import { FALSE, type Formula, Formulas, type Test, TRUE } from './formula.js';
import { type Hints, hintsFor, hintsOf, merged, NO_HINTS, samplesOf } from './hints.js';
import { constantOf, type Pass, type Place, Reads, type Selected, type Subject, selectedBy } from './reads.js';
import { type Focus, type Slot, SlotTree, type Value, type Values } from './slots.js';

export interface SlotTest extends Test<Slot, Value> {
  /** `values` are those of its other slots, as far as they are chosen. */
  hintsFor(slot: Slot, values: Values): readonly Hints[];
  /** Of a test on what an expression computes: the answers that it has given so far. */
  readonly answers?: ReadonlySet<boolean>;
}

const RELATED = 'related ';
/** More passes of a value count than this are left to the evaluator. */
const MAX_PASSES = 200;

export class Encoding {
  readonly formulas = new Formulas<Slot, Value, SlotTest>();
  readonly tree: SlotTree;
  readonly #resource: Subject;
  readonly #now: number;
  readonly #related = new Map<string, Subject>();

  constructor(type: string, usual: Readonly<Record<string, string>>, now: number, hasExtraItems: boolean) {
    this.tree = new SlotTree(hasExtraItems);
    this.#resource = { slot: this.tree.root('resource', usual), empty: new PreparedResource({ type }) };
    this.#now = now;
  }

  /** When a rule's effect takes hold. With `condition`, that stands for its `if` and its existence check. */
  triggers(rule: Rule, condition?: Condition): Formula {
    const [{ tree }, resource] = [this, this.#resource];
    const place = {
      tree,
      environment: rule.environment,
      now: this.#now,
      resource,
      subject: resource,
      passes: [],
      focus: new Map(),
    };
    const matches = this.#condition(condition ?? (rule.condition as Condition), place);
    return condition || matches === FALSE || !rule.checksExistence
      ? matches
      : this.formulas.all([matches, -this.#exists(rule, place)]);
  }

  caseOf(values: Values): Case {
    const related = [...this.#related.values()].flatMap((subject) =>
      values.get(this.#presenceOf(subject)) ? [bodyOf(subject, values)] : [],
    );
    const context = this.#contextOf(values);
    return {
      resource: bodyOf(this.#resource, values),
      ...(related.length > 0 && { related }),
      ...(Object.keys(context).length > 0 && { context }),
    };
  }

  /** One related resource is enough to tell two existence checks apart. */
  #exists(rule: Rule, place: Place): Formula {
    const type = constantOf(getPath(rule.details, 'type') ?? null, place);
    const isOwn = typeof type !== 'string' || sameText(type, place.resource.empty.type);
    const subject = isOwn
      ? place.resource
      : memoize(this.#related, type.toLowerCase(), () => ({
          slot: this.tree.root(RELATED + type),
          empty: new PreparedResource({ type }),
        }));
    const presence = this.#presenceOf(subject);
    const checks = [
      ...namedAs(getPath(rule.details, 'name'), place),
      ...(rule.existenceCondition ? [rule.existenceCondition] : []),
    ];
    // The case must hold whatever this reads, though any group will do.
    new Reads(place).value(getPath(rule.details, 'resourceGroupName'), NO_HINTS);
    return this.formulas.all([
      isOwn ? TRUE : this.#direct(presence, 'is there', (value) => value === true, hintsOf([true])),
      ...checks.map((each) => this.#condition(each, { ...place, subject })),
    ]);
  }

  #presenceOf({ slot }: Subject): Slot {
    return this.tree.root(`has ${slot.key}`);
  }

  #condition(condition: Condition, place: Place): Formula {
    if (condition.kind === 'comparison') return this.#comparison(condition, place);
    if (condition.kind === 'not') return -this.#condition(condition.part, place);
    const sign = condition.kind === 'allOf' ? 1 : -1;
    const parts: Formula[] = [];
    for (const part of condition.parts) if (!parts.includes(FALSE)) parts.push(sign * this.#condition(part, place));
    return sign * this.formulas.all(parts);
  }

  #comparison(comparison: Comparison, place: Place): Formula {
    const { source } = comparison;
    if (source.kind === 'count') return this.#count(comparison, source, place);
    const field = source.kind === 'field' ? fieldAt(source.written, place) : undefined;
    if (field === undefined || (field.wildcards === 0 && !/^(exists|(not)?containskey)$/i.test(comparison.operator)))
      return this.#test(comparison, place);
    const selected = selectedBy(field, place.subject, place.focus);
    if (selected.length === 0) return this.#test(comparison, place);
    noteQuantifier(selected, comparison, place);
    return this.formulas.all(
      selected.map((each) =>
        this.formulas.any([
          -this.#isThere(each),
          this.#presence(comparison, each, place) ?? this.#test(comparison, { ...place, focus: each.focus }),
        ]),
      ),
    );
  }

  /** Whether an object is there depends on each of its parts alone, which is much quicker to search than on all at once. */
  #presence({ operator, operand }: Comparison, { slot, focus }: Selected, place: Place): Formula | undefined {
    const wanted = constantOf(operand, place);
    if (typeof wanted === 'object' || wanted === undefined) return undefined;
    if (/containskey/i.test(operator))
      return (/^not/i.test(operator) ? -1 : 1) * this.#hasValue(slot.child(String(wanted)), focus);
    return sameText(operator, 'exists')
      ? (sameText(String(wanted), 'true') ? 1 : -1) * this.#hasValue(slot, focus)
      : undefined;
  }

  #hasValue(slot: Slot, focus: Focus): Formula {
    slot.whole(focus);
    if (focus.has(slot) || [...focus.values()].includes(slot)) return TRUE;
    const own = this.#direct(
      slot,
      'exists',
      (value) => value !== undefined && value !== null,
      slot.children.size > 0 ? hintsOf([{}]) : NO_HINTS,
    );
    return this.formulas.any([
      own,
      ...(slot.items.length > 0 ? [] : [...slot.children.values()]).map((child) => this.#hasValue(child, focus)),
    ]);
  }

  #isThere({ through }: Selected): Formula {
    return this.formulas.all(
      through.map(([array, index]) =>
        this.#direct(array, `holds ${index}`, (length) => Number(length) > index, NO_HINTS),
      ),
    );
  }

  #count(comparison: Comparison, count: Count, place: Place): Formula {
    const { formulas } = this;
    const bound = constantOf(comparison.operand, place);
    const passes = this.#passesOf(
      comparison,
      count,
      place,
      Math.max(0, ...[bound].flat().map(Number).filter(Number.isFinite)) + 1,
    );
    if (passes === undefined) return this.#test(comparison, place);
    const passed = passes.map(({ isThere, inner }) =>
      formulas.all([isThere, count.where ? this.#condition(count.where, inner) : TRUE]),
    );
    const open = passed.filter((each) => each !== TRUE && each !== FALSE);
    const sure = passed.filter((each) => each === TRUE).length;
    const accepts = Array.from({ length: open.length + 1 }, (_, more) =>
      this.#test({ ...comparison, source: { kind: 'value', written: sure + more } }, place),
    );
    // Each run of totals that fare alike is one range.
    const starts = [...accepts.keys()].filter((at) => accepts[at] !== accepts[at - 1]);
    return formulas.any(
      starts.map((from, at) =>
        accepts[from] === FALSE
          ? FALSE
          : formulas.all([
              accepts[from] ?? FALSE,
              formulas.atLeast(from, open),
              -formulas.atLeast(starts[at + 1] ?? accepts.length, open),
            ]),
      ),
    );
  }

  #passesOf(
    comparison: Comparison,
    { over, written, name }: Count,
    place: Place,
    items: number,
  ): { isThere: Formula; inner: Place }[] | undefined {
    const within = (pass: Pass, focus = place.focus): Place => ({ ...place, focus, passes: [...place.passes, pass] });
    const given = constantOf(written, place);
    if (over === 'value') {
      if (!isJsonArray(given) || given.length > MAX_PASSES) return undefined;
      return given.map((value) => ({ isThere: TRUE, inner: within({ key: name, wildcards: 0, value }) }));
    }
    const array = typeof given === 'string' ? countedArrayOf(given) : undefined;
    if (array === undefined) return undefined;
    const field = fieldNamed(array, place.environment.aliases);
    const { subject } = place;
    const selected = selectedBy(field, subject, place.focus, items);
    noteQuantifier(selected, comparison, place);
    return selected.map((each) => ({
      isThere: this.#isThere(each),
      inner: within({ key: field.key, wildcards: field.wildcards, subject, item: each.slot }, each.focus),
    }));
  }

  #direct(slot: Slot, name: string, holds: (value: Value) => boolean, hints: Hints): Formula {
    const key = `${slot.id} ${name}`;
    return this.formulas.test({
      key,
      variables: [slot],
      holds: (values) => holds(values.get(slot)),
      hintsFor: () => [hints],
    });
  }

  /** A negated operator is the negation of its positive one, so that both are one test. */
  #test(written: Comparison, place: Place): Formula {
    const operator = positiveOperator(written.operator);
    const field = written.source.kind === 'field' ? fieldAt(written.source.written, place) : undefined;
    const isVacuous = field && field.wildcards > 0 && selectedBy(field, place.subject, place.focus).length === 0;
    if (isVacuous) return TRUE;
    const comparison = { ...written, operator };
    const operand = constantOf(comparison.operand, place);
    const reads = readsOf(comparison, place, operand);
    const variables = [...reads.hints.keys()];
    const { source } = comparison;
    const subject = field ? [field.key, place.subject.slot.id] : source.kind === 'count' ? source : source.written;
    const key = JSON.stringify([
      operator,
      subject,
      operand ?? [comparison.operand],
      reads.constants,
      variables.map(({ id }) => id),
    ]);
    let check: Check | undefined;
    const answers = source.kind === 'value' && variables.length > 0 ? new Set<boolean>() : undefined;
    const formula = this.formulas.test({
      key,
      variables,
      answers,
      holds: (values) => {
        check ??= compileCondition(comparison, place.environment);
        const truth = check(this.#run(place, values));
        if (typeof truth !== 'boolean') return undefined;
        answers?.add(truth);
        return truth;
      },
      hintsFor: (slot, values) => {
        const chosen =
          operand === undefined ? knownValue(comparison.operand, this.#run(place, values).host) : undefined;
        return (chosen === undefined ? reads : readsOf(comparison, place, chosen)).hints.get(slot) ?? [];
      },
    });
    return /^not/i.test(written.operator) ? -formula : formula;
  }

  #run({ environment, resource, subject, passes, focus }: Place, values: Values): Run {
    const prepared = new PreparedResource(bodyOf(resource, values, focus));
    const run = new Run(environment, prepared, { ...this.#contextOf(values), now: this.#now });
    if (subject !== resource) run.subject = new PreparedResource(bodyOf(subject, values, focus));
    run.frame = passes.reduce<CountFrame | undefined>(
      (outer, { key, wildcards, item, value, subject: counted }) => ({
        key,
        wildcards,
        outer,
        item: item ? (item.valueIn(values, focus) ?? (item.children.size > 0 ? {} : 'example')) : value,
        subject: counted && (counted === resource ? prepared : run.subject),
      }),
      undefined,
    );
    return run;
  }

  #contextOf(values: Values): JsonObject {
    return Object.fromEntries(
      CONTEXT_KEYS.flatMap((key) => (this.tree.roots.has(key) ? [[key, this.tree.root(key).valueIn(values)]] : [])),
    );
  }
}

/** The name of a related resource may follow those of its parents, and `?` is any name. */
function namedAs(written: Json | undefined, place: Place): Comparison[] {
  const name = constantOf(written ?? '', place);
  if (typeof written !== 'string' || name === '' || /\?'?\)?\]?$/.test(written)) return [];
  const operand =
    name === undefined ? `[last(split(${written.slice(1, -1)}, '/'))]` : (String(name).split('/').at(-1) ?? '');
  return [{ kind: 'comparison', path: '', source: { kind: 'field', written: 'name' }, operator: 'equals', operand }];
}

function noteQuantifier([first]: readonly Selected[], { source, operand }: Comparison, { passes }: Place): void {
  const [array] = first?.through.at(-1) ?? [];
  const tested = source.kind === 'count' ? source.where : [source.written, operand];
  array?.quantifiedBy(
    JSON.stringify([tested, passes.map(({ value }) => value)], (key, part) => (key === 'path' ? undefined : part)),
  );
}

function bodyOf({ slot, empty }: Subject, values: Values, focus?: Focus): JsonObject {
  return { type: empty.type, ...(slot.valueIn(values, focus) as JsonObject | undefined) };
}

function fieldAt(written: Json, place: Place): RuleField | undefined {
  const text = constantOf(written, place);
  return typeof text === 'string' ? fieldNamed(text, place.environment.aliases) : undefined;
}

/** The operand's slots come first, so that the other side can be chosen to fit it. */
function readsOf(comparison: Comparison, place: Place, operand: Json | undefined): Reads {
  const reads = new Reads(place);
  const { source, operator } = comparison;
  const known = source.kind === 'value' ? constantOf(source.written, place) : undefined;
  reads.value(comparison.operand, known === undefined ? NO_HINTS : hintsOf([known, [known]]));
  if (source.kind !== 'count')
    return readSide(reads, comparison, place, operand === undefined ? NO_HINTS : hintsFor(operator, operand));
  // The items of this count are known only to the evaluator, so whatever it compares may be one.
  const inner = conditionsIn(source.where ?? { kind: 'allOf', parts: [] }).filter(isComparison);
  const hints = inner.map((each) => {
    const constant = constantOf(each.operand, place);
    const own = constant === undefined ? NO_HINTS : hintsFor(positiveOperator(each.operator), constant);
    reads.value(each.operand, NO_HINTS);
    readSide(reads, each, place, own);
    return own;
  });
  reads.value(source.written, hintsOf([[], ...samplesOf(merged(hints)).flatMap((item) => [[item], [item, item]])]));
  return reads;
}

function readSide(reads: Reads, { source }: Comparison, place: Place, hints: Hints): Reads {
  const isField = source.kind === 'field' || (source.kind === 'count' && source.over === 'field');
  const field = isField ? fieldAt(source.written, place) : undefined;
  if (field) reads.field(field, place.subject, hints);
  else reads.value(source.written, hints);
  return reads;
}
