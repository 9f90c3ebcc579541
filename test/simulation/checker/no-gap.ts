// The No gap guarantee, judged after every write of a run against the states before and after it.
import { Coverage, having, isEnforced, isExempt } from './coverage.js';
import { byId, kindOf, lower, nameOf, twinOf } from './objects.js';

/** Tells an assignment from an earlier one with the same ID. */
const instanceOf = (assignment) => `${lower(assignment.id)} ${assignment.properties.instanceId}`;
const namesOf = (applications) => applications.map(({ id }) => nameOf(id)).join(', ');

function isTraded(before, after) {
  const trades = (one, other) =>
    having('excluded', one).some(({ id }) => having('exempt', other).some((application) => application.id === id));
  return trades(before, after) || trades(after, before);
}

function* enforcementFaults({ before, during, after }) {
  if (!isEnforced(before) || !isEnforced(after)) return;
  const effects = new Set(having('enforced', [...before, ...after]).map(({ effect }) => effect));
  const enforcing = having('enforced', during);
  const strange = enforcing.filter(({ effect }) => !effects.has(effect));
  if (enforcing.length === 0) yield ['gap: rule not enforced', 'is enforced before and after, but not now'];
  if (strange.length === 0) return;
  yield [
    strange.length === enforcing.length ? 'gap: wrong effect' : 'gap: extra effect',
    `has the effect ${strange[0].effect} from ${namesOf(strange)}, but ${[...effects].join(' or ')} before and after`,
  ];
}

function* exemptionFaults({ before, during, after }, isNew) {
  const enforcing = having('enforced', during);
  if (enforcing.length === 0) return;
  const neverEnforced = !isEnforced(before) && !isEnforced(after);
  if (isExempt(before) && isExempt(after)) {
    yield ['gap: exempt scope enforced', `is exempt before and after, but ${namesOf(enforcing)} enforces it`];
  } else if (neverEnforced && isTraded(before, after)) {
    yield [
      'gap: traded scope enforced',
      `is exempt or excluded before and after, but ${namesOf(enforcing)} enforces it`,
    ];
  } else {
    // A twin may do as its original did, and is otherwise held to the exemptions that its original will have.
    const early = enforcing.filter(({ id, assignment }) => {
      const original = twinOf(assignment);
      if (!isNew(assignment) || (original && isEnforced(before))) return false;
      const own = after.filter((application) => application.id === (original ?? id));
      return isExempt(own);
    });
    if (early.length > 0) {
      yield [
        'gap: enforced before its exemptions',
        `is enforced by the new ${namesOf(early)}, whose exemption is to come`,
      ];
    }
  }
}

/** Keeps, for one cell, the time since which each assignment has enforced it. */
function* settleFaults({ before, during, after }, since, at, settle) {
  if (!isEnforced(before) || !isEnforced(after) || !isEnforced(during)) return;
  const instances = new Set(having('enforced', during).map(({ assignment }) => instanceOf(assignment)));
  for (const instance of since.keys()) if (!instances.has(instance)) since.delete(instance);
  for (const instance of instances) if (!since.has(instance)) since.set(instance, at);
  const age = at - Math.min(...since.values());
  if (age < settle) yield ['gap: settle cut short', `rests on protection that is ${Math.round(age / 1000)} s old`];
}

/** The first breach of each kind in each cell. `writes` are `{ number, id, at, state }`. */
export function noGapBreaches({ before, writes, after, settle }, context) {
  const steps = writes.filter(({ id }) => kindOf(id) !== 'roles');
  if (steps.length === 0) return [];
  const coverage = new Coverage([before, ...steps.map(({ state }) => state), after], context);
  const [first, last] = [coverage.cells(before), coverage.cells(after)];
  const earlier = byId(before.assignments);
  const isNew = (assignment) => {
    const old = earlier.get(lower(assignment.id));
    return !old || instanceOf(old) !== instanceOf(assignment) || old.properties.enforcementMode === 'DoNotEnforce';
  };
  const ages = new Map(
    [...first].map(([key, cell]) => [
      key,
      new Map(having('enforced', cell).map(({ assignment }) => [instanceOf(assignment), Number.NEGATIVE_INFINITY])),
    ]),
  );
  const found = new Map();
  for (const { number, at, state } of steps) {
    const current = coverage.cells(state);
    for (const [key, afterCell] of last) {
      const cell = { before: first.get(key) ?? [], during: current.get(key) ?? [], after: afterCell };
      const faults = [
        ...enforcementFaults(cell),
        ...exemptionFaults(cell, isNew),
        ...(settle ? settleFaults(cell, ages.get(key), at, settle) : []),
      ];
      for (const [kind, fault] of faults.filter(([kind]) => !found.has(kind + key))) {
        const { rule, chain } = afterCell[0];
        found.set(kind + key, { kind, message: `After write ${number}, ${key} ${fault}.`, rule, chain });
      }
    }
  }
  return [...found.values()];
}
