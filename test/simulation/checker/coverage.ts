// What a state enforces, by brute force: every assignment, member, scope, region and type.
import { attachmentsOf, byId, canonical, hasExpired, lower, scopeOf, targetOf, twinOf } from './objects.js';
import { distinctPairs, overrideOf, reaches } from './selectors.js';

const named = (record, name) => Object.entries(record ?? {}).find(([key]) => lower(key) === lower(name))?.[1];

/** An expression that is more than a parameter is kept as text with its inputs, so it differs whenever they do. */
function substituted(value, values) {
  if (typeof value !== 'string' || !value.startsWith('[')) return value;
  const whole = /^\[parameters\('([^']*)'\)\]$/i.exec(value);
  if (whole) return named(values, whole[1]);
  return value.replace(/parameters\('([^']*)'\)/gi, (_, name) => JSON.stringify(named(values, name)));
}

function valuesFor(policy, given, outer) {
  const entries = Object.entries(policy.properties.parameters ?? {}).map(([name, { defaultValue }]) => {
    const value = named(given, name)?.value;
    return [name, (outer ? substituted(value, outer) : value) ?? defaultValue];
  });
  return Object.fromEntries(entries);
}

/** Finds a definition or set in a state, or among the built-ins. */
export function policyFinder(state, tenant) {
  const policies = byId([...state.definitions, ...state.sets]);
  return (id, pin) => policies.get(lower(id)) ?? (scopeOf(id) === '' ? tenant.builtIn(id, pin) : undefined);
}

/** Each definition that an assignment applies, with the values that it ends up with. */
export function membersOf({ properties }, findPolicy, pin = properties.definitionVersion) {
  const policy = findPolicy(properties.policyDefinitionId, pin);
  if (!policy) return [];
  const values = valuesFor(policy, properties.parameters);
  if (!policy.properties.policyDefinitions) return [{ definition: policy, values }];
  return policy.properties.policyDefinitions.flatMap((member) => {
    const definition = findPolicy(member.policyDefinitionId, member.definitionVersion);
    const referenceId = lower(member.policyDefinitionReferenceId);
    return definition ? [{ definition, referenceId, values: valuesFor(definition, member.parameters, values) }] : [];
  });
}

export const pinAt = (assignment, pair) =>
  overrideOf(assignment, 'definitionVersion', pair) ?? assignment.properties.definitionVersion;

/** The assignment's own pin and those of its overrides, whether or not they apply anywhere. */
export function pinsNamedBy({ properties: { definitionVersion, overrides = [] } }) {
  return [definitionVersion, ...overrides.filter(({ kind }) => kind === 'definitionVersion').map(({ value }) => value)];
}

function effectOf(assignment, { definition, referenceId, values }, pair) {
  const override = overrideOf(assignment, 'policyEffect', { ...pair, policyDefinitionReferenceId: referenceId });
  return lower(override ?? substituted(definition.properties.policyRule.then.effect, values) ?? 'unresolved');
}

function coversMember({ properties: { policyDefinitionReferenceIds: members } }, referenceId) {
  return !members?.length || members.some((member) => lower(member) === referenceId);
}

const ruleTexts = new WeakMap();
export function ruleTextOf(definition) {
  if (!ruleTexts.has(definition)) ruleTexts.set(definition, canonical(definition.properties.policyRule));
  return ruleTexts.get(definition);
}

/**
 * A rule goes by the ID that it has at the end: its own, or that of the definition with the same `policyRule`. A twin
 * counts as its original only if it holds a `policyRule` that the run began or ends with.
 */
export function ruleNamer(first, last) {
  const lasting = last.definitions.filter((definition) => !twinOf(definition));
  const ids = new Set(lasting.map(({ id }) => lower(id)));
  const heirs = new Map(lasting.map((definition) => [ruleTextOf(definition), lower(definition.id)]));
  const originals = byId(first.definitions);
  const known = new Set([...first.definitions, ...lasting].map(ruleTextOf));
  return (definition) => {
    if (scopeOf(definition.id) === '') return lower(definition.id);
    const id = (known.has(ruleTextOf(definition)) && twinOf(definition)) || lower(definition.id);
    return ids.has(id) ? id : (heirs.get(ruleTextOf(originals.get(id) ?? definition)) ?? id);
  };
}

/** Looks at a series of states through the same rules, scopes, regions and types. */
export class Coverage {
  #tenant;
  #now;
  #ruleOf;
  #chains;
  #pairsByRule;

  /** A scope that no object names fares as the nearest above it that one does, so only named scopes are looked at. */
  constructor(states, { tenant, now, ignored }, ruleOf = ruleNamer(states[0], states.at(-1))) {
    const bodies = [...new Set(states.flatMap((state) => [...state.assignments, ...attachmentsOf(state)]))];
    const scopes = new Set(
      bodies.flatMap(({ id, properties }) => [scopeOf(id), ...(properties.notScopes ?? []).map(lower)]),
    );
    const chains = [...scopes].map((scope) => tenant.chain(scope));
    this.#chains = chains.filter((chain) => !ignored.some((scope) => chain.includes(scope)));
    this.#ruleOf = ruleOf;
    this.#tenant = tenant;
    this.#now = now;
    this.#pairsByRule = this.#findPairs(states);
  }

  /** Only the assignments that ever have a rule, and their attachments, can tell regions and types apart for it. */
  #findPairs(states) {
    const concerned = new Map();
    for (const state of states) {
      const findPolicy = policyFinder(state, this.#tenant);
      for (const assignment of state.assignments) {
        const bodies = [assignment, ...attachmentsOf(state).filter((one) => targetOf(one) === lower(assignment.id))];
        for (const { definition } of pinsNamedBy(assignment).flatMap((pin) => membersOf(assignment, findPolicy, pin))) {
          const rule = this.#ruleOf(definition);
          if (!concerned.has(rule)) concerned.set(rule, new Set());
          for (const body of bodies) concerned.get(rule).add(body);
        }
      }
    }
    return new Map([...concerned].map(([rule, bodies]) => [rule, distinctPairs([...bodies])]));
  }

  /** Each member of an assignment, once for each pair of a region and a type where that version of it is not disabled. */
  *#membersByPair(assignment, findPolicy) {
    for (const pin of new Set(pinsNamedBy(assignment))) {
      for (const member of membersOf(assignment, findPolicy, pin)) {
        const rule = this.#ruleOf(member.definition);
        for (const pair of this.#pairsByRule.get(rule)) {
          if (!reaches(assignment, pair) || pinAt(assignment, pair) !== pin) continue;
          const effect = effectOf(assignment, member, pair);
          if (effect !== 'disabled') yield { member, rule, pair, effect };
        }
      }
    }
  }

  /**
   * By "RULE at SCOPE in REGION for TYPE": each enforcing assignment that has the rule and lies above, and what it does
   * there. One with the mode Enroll counts only where an enrollment covers the cell.
   */
  cells(state) {
    const cells = new Map();
    const findPolicy = policyFinder(state, this.#tenant);
    const inForce = state.exemptions.filter((one) => one.attached && !hasExpired(one, this.#now));
    for (const assignment of state.assignments) {
      if (assignment.properties.enforcementMode === 'DoNotEnforce') continue;
      const [id, scope] = [lower(assignment.id), scopeOf(assignment.id)];
      const exemptions = inForce.filter((exemption) => targetOf(exemption) === id);
      const isEnrolling = assignment.properties.enforcementMode === 'Enroll';
      const enrollments = state.enrollments.filter((one) => one.attached && targetOf(one) === id);
      const notScopes = (assignment.properties.notScopes ?? []).map(lower);
      const chains = this.#chains.filter((chain) => chain.includes(scope));
      for (const { member, rule, pair, effect } of this.#membersByPair(assignment, findPolicy)) {
        const [concerned, enrolled] = [exemptions, enrollments].map((some) =>
          some.filter((one) => coversMember(one, member.referenceId) && reaches(one, pair)),
        );
        for (const chain of chains) {
          if (isEnrolling && !enrolled.some((enrollment) => chain.includes(scopeOf(enrollment.id)))) continue;
          const by = concerned.filter((exemption) => chain.includes(scopeOf(exemption.id)));
          const isExcluded = notScopes.some((excluded) => chain.includes(excluded));
          const standing = isExcluded ? 'excluded' : by.length > 0 ? 'exempt' : 'enforced';
          const key = `${rule} at ${chain[0]} in ${pair.resourceLocation} for ${pair.resourceType}`;
          if (!cells.has(key)) cells.set(key, []);
          cells.get(key).push({ id, assignment, member, rule, chain, effect, standing, by });
        }
      }
    }
    return cells;
  }
}

export const having = (standing, cell = []) => cell.filter((application) => application.standing === standing);
export const isEnforced = (cell) => having('enforced', cell).length > 0;
export const isExempt = (cell) => !isEnforced(cell) && having('exempt', cell).length > 0;
