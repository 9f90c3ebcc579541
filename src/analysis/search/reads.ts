// Which slots a comparison reads, and the values worth trying in each.

import { attempt, knownValue } from '../../language/evaluate.js';
import { type Call, type Expression, isExpression, parseExpression, UnknownValue } from '../../language/expression.js';
import { policyTime } from '../../language/functions/dates.js';
import { type Host, interpret, nameArgument } from '../../language/interpreter.js';
import { fieldNamed, type RuleField } from '../../language/policy/fields.js';
import { EACH, ENVELOPE } from '../../language/policy/paths.js';
import type { PreparedResource } from '../../language/policy/resources.js';
import type { RuleEnvironment } from '../../language/policy/run.js';
import { addTo } from '../../model/collections.js';
import { isJsonArray, type Json } from '../../model/json.js';
import { SOME_GROUP, SOME_SUBSCRIPTION, someIdFor } from '../cases.js';
import { type Hints, hintsOf, NO_HINTS, samplesOf } from './hints.js';
import { argumentHints, membersOf, targetHints } from './inverses.js';
import type { Focus, Slot, SlotTree } from './slots.js';

/** A resource of a case. `empty` has only its type, which decides where aliases point. */
export interface Subject {
  readonly slot: Slot;
  readonly empty: PreparedResource;
}

/** One pass of a count: over an item that the search chooses, or over a value that the rule gives. */
export interface Pass {
  readonly key: string;
  readonly wildcards: number;
  readonly subject?: Subject;
  readonly item?: Slot;
  readonly value?: Json;
}

/** Where in a rule a comparison stands. */
export interface Place {
  readonly tree: SlotTree;
  readonly environment: RuleEnvironment;
  readonly now: number;
  readonly resource: Subject;
  /** What `field` conditions read: the resource, or a related one. */
  readonly subject: Subject;
  /** The outermost first. */
  readonly passes: readonly Pass[];
  readonly focus: Focus;
}

/** One of the slots that a field selects, with the items that lead to it. */
export interface Selected {
  readonly slot: Slot;
  readonly focus: Focus;
  /** The arrays on the way that have no current item, each with the index taken. */
  readonly through: readonly (readonly [array: Slot, index: number])[];
}

const CONTEXTS = new Map<string, readonly [string, Record<string, string>]>([
  ['resourcegroup', ['resourceGroup', { name: 'example', location: 'westeurope' }]],
  ['subscription', ['subscription', { subscriptionId: SOME_SUBSCRIPTION }]],
  ['requestcontext', ['requestContext', {}]],
  ['policy', ['policy', { assignmentId: `${SOME_GROUP}/providers/Microsoft.Authorization/policyAssignments/example` }]],
]);

/** None if the subject's type has no such field. `items` is how many the last array needs room for. */
export function selectedBy(field: RuleField, subject: Subject, focus: Focus, items = 0): Selected[] {
  const steps = stepsTo(field, subject);
  let found: Selected[] = steps.length === 0 ? [] : [{ slot: subject.slot, focus, through: [] }];
  for (const [at, step] of steps.entries()) {
    found = found.flatMap((each): Selected[] => {
      if (typeof step === 'string') return [{ ...each, slot: each.slot.child(step) }];
      const current = each.focus.get(each.slot);
      if (current) return [{ ...each, slot: current }];
      const all = each.slot.withItems(step === EACH ? (at === steps.lastIndexOf(EACH) ? items : 0) : step + 1);
      if (step !== EACH)
        return all
          .slice(step, step + 1)
          .map((slot) => ({ ...each, slot, through: [...each.through, [each.slot, step]] }));
      return all.map((slot, index) => ({
        slot,
        focus: new Map(each.focus).set(each.slot, slot),
        through: [...each.through, [each.slot, index]],
      }));
    });
  }
  if (field.key === 'id') for (const { slot } of found) slot.usual ??= someIdFor(subject.empty.type ?? '');
  if (/^(full)?name$/.test(field.key)) for (const { slot } of found) slot.usual ??= 'example';
  return found;
}

function stepsTo(field: RuleField, { empty }: Subject): readonly (string | number | typeof EACH)[] {
  if (field.key === 'type') return [];
  if (field.key === 'fullname') return [empty.typeKey.split('/').length > 2 ? 'fullName' : 'name'];
  const { steps = [], inferred = false } = field.locationIn(empty).path ?? {};
  return inferred && !ENVELOPE.test(String(steps[0])) ? ['properties', ...steps] : steps;
}

/** Evaluates what depends on no resource. */
function constantHost({ environment, passes, now }: Place): Host {
  return (call, host) => {
    if (call.name === 'utcnow') return policyTime(now);
    if (call.name !== 'current') return environment.host(call, host);
    const pass = passOf(call, passes, host);
    if (pass?.value === undefined) throw new UnknownValue('It is an item of the resource.');
    return pass.value;
  };
}

export function constantOf(written: Json, place: Place): Json | undefined {
  return knownValue(written, constantHost(place));
}

function passOf(call: Call, passes: readonly Pass[], host: Host): Pass | undefined {
  const key = call.args.length === 0 ? undefined : nameArgument(call, host).toLowerCase();
  return passes.findLast((pass) => key === undefined || key === pass.key || (pass.subject && key.startsWith(pass.key)));
}

/** Gathers what one comparison reads. */
export class Reads {
  /** In the order in which they are read. */
  readonly hints = new Map<Slot, Hints[]>();
  /** The parts of its expressions that depend on no resource, which tell it from another with the same text. */
  readonly constants: Json[] = [];
  readonly #place: Place;
  readonly #host: Host;

  constructor(place: Place) {
    this.#place = place;
    this.#host = constantHost(place);
  }

  field(field: RuleField, subject: Subject, wanted: Hints): void {
    this.#select(selectedBy(field, subject, this.#place.focus), wanted);
  }

  value(written: Json | undefined, wanted: Hints): void {
    if (typeof written === 'string' && isExpression(written)) this.#expression(parseExpression(written), wanted);
    else if (typeof written === 'object' && written !== null)
      for (const part of Object.values(written)) this.value(part, NO_HINTS);
  }

  #select(selected: readonly Selected[], wanted: Hints): void {
    for (const { slot, through } of selected) {
      for (const [array] of through) addTo(this.hints, array, NO_HINTS);
      const isList = through.length > 0 || slot.items.length > 0;
      const hints = isList
        ? hintsOf(
            wanted.values.flatMap((each) => (isJsonArray(each) ? each : [each])),
            wanted.patterns,
          )
        : wanted;
      for (const part of slot.whole(this.#place.focus))
        addTo(this.hints, part, part === slot || slot.items.includes(part) ? hints : NO_HINTS);
    }
  }

  #constant(node: Expression): Json | undefined {
    const outcome = attempt(() => interpret(node, this.#host));
    return outcome.known ? outcome.value : undefined;
  }

  #expression(node: Expression, wanted: Hints): void {
    const constant = this.#constant(node);
    if (constant !== undefined) this.constants.push(constant);
    else if (node.type !== 'literal') this.#varying(node, wanted);
  }

  #varying(node: Exclude<Expression, { type: 'literal' }>, wanted: Hints): void {
    const selected = this.#selectedBy(node);
    if (selected) this.#select(selected, wanted);
    else if (node.type === 'member') {
      const key = this.#constant(node.key);
      this.#expression(node.target, key === undefined ? NO_HINTS : targetHints(wanted, key));
      this.#expression(node.key, hintsOf(membersOf(this.#constant(node.target))));
    } else if (!this.#measures(node, wanted)) {
      const args = node.args.map((arg) => this.#constant(arg));
      for (const [at, arg] of node.args.entries())
        this.#expression(arg, args[at] === undefined ? argumentHints(node.name, wanted, args, at) : NO_HINTS);
    }
  }

  /** The length of an array does not depend on what its items hold. */
  #measures({ name, args: [arg] }: Call, wanted: Hints): boolean {
    if (arg === undefined || (name !== 'length' && name !== 'empty')) return false;
    const most = Math.max(0, ...samplesOf(wanted).filter((size) => typeof size === 'number'));
    const selected = this.#selectedBy(arg, most) ?? [];
    const arrays = selected.flatMap(({ slot, through }) =>
      through.length > 0 ? through.map(([array]) => array) : slot.items.length > 0 && slot.withItems(most) ? slot : [],
    );
    for (const array of arrays) addTo(this.hints, array, NO_HINTS);
    return arrays.length > 0;
  }

  /** For `field()`, `current()`, `resourceGroup()` and the like, and their members. */
  #selectedBy(node: Expression, items = 0): Selected[] | undefined {
    if (node.type === 'literal') return undefined;
    if (node.type === 'member') return this.#memberOf(node.target, node.key);
    const { tree, focus, passes, resource, environment } = this.#place;
    const [first, second] = node.args;
    if (node.name === 'tryget' && first && second && node.args.length === 2) return this.#memberOf(first, second);
    const context = CONTEXTS.get(node.name);
    if (context) return [{ slot: Object.assign(tree.root(...context), { isAlwaysThere: true }), focus, through: [] }];
    if (node.name !== 'field' && node.name !== 'current') return undefined;
    const name = first && this.#constant(first);
    if (first && typeof name !== 'string') return undefined;
    const pass = node.name === 'current' ? passOf(node, passes, this.#host) : undefined;
    if (node.name === 'current' && !pass?.item) return [];
    this.constants.push(name ?? '');
    if (typeof name !== 'string') return pass?.item && [{ slot: pass.item, focus, through: [] }];
    return selectedBy(fieldNamed(name, environment.aliases), pass?.subject ?? resource, focus, items);
  }

  #memberOf(target: Expression, written: Expression): Selected[] | undefined {
    const key = this.#constant(written);
    const [only, ...others] = (typeof key === 'string' && this.#selectedBy(target)) || [];
    if (only === undefined || others.length + only.through.length > 0) return undefined;
    this.constants.push(String(key));
    // What the context's functions return has all its objects, such as the caller's identity.
    const isInContext =
      only.slot.isAlwaysThere ||
      [...this.#place.tree.roots.values()].some(
        (root) => root.isAlwaysThere && [...root.children.values()].includes(only.slot),
      );
    only.slot.isAlwaysThere = isInContext;
    return [{ ...only, slot: only.slot.child(String(key)) }];
  }
}
