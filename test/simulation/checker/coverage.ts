// What a state enforces, by brute force: every assignment, member, scope and region.
import { byId, canonical, hasExpired, lower, scopeOf, targetOf, twinOf } from './objects.js';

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
export function policyFinder(state, emulator) {
  const policies = byId([...state.definitions, ...state.sets]);
  return (id) => policies.get(lower(id)) ?? (scopeOf(id) === '' ? emulator.get(id) : undefined);
}

/** Each definition that an assignment applies, with the values that it ends up with. */
export function membersOf({ properties }, findPolicy) {
  const policy = findPolicy(properties.policyDefinitionId);
  if (!policy) return [];
  const values = valuesFor(policy, properties.parameters);
  if (!policy.properties.policyDefinitions) return [{ definition: policy, values }];
  return policy.properties.policyDefinitions.flatMap((member) => {
    const definition = findPolicy(member.policyDefinitionId);
    const referenceId = lower(member.policyDefinitionReferenceId);
    return definition ? [{ definition, referenceId, values: valuesFor(definition, member.parameters, values) }] : [];
  });
}

function selects(selectors = [], facts) {
  return selectors.every((selector) => {
    const isListed = (list) => list.some((item) => lower(item) === facts[selector.kind]);
    return !(selector.kind in facts) || (selector.in ? isListed(selector.in) : !isListed(selector.notIn ?? []));
  });
}

function reachesRegion({ properties: { resourceSelectors } }, resourceLocation) {
  return (
    !resourceSelectors?.length || resourceSelectors.some(({ selectors }) => selects(selectors, { resourceLocation }))
  );
}

function effectOf(assignment, { definition, referenceId, values }, resourceLocation) {
  const facts = { resourceLocation, policyDefinitionReferenceId: referenceId };
  const override = assignment.properties.overrides?.findLast(
    ({ kind, selectors }) => kind === 'policyEffect' && selects(selectors, facts),
  );
  return lower(override?.value ?? substituted(definition.properties.policyRule.then.effect, values) ?? 'unresolved');
}

function exempts(exemption, referenceId, region, chain) {
  const members = exemption.properties.policyDefinitionReferenceIds;
  const coversMember = !members?.length || members.some((member) => lower(member) === referenceId);
  return coversMember && chain.includes(scopeOf(exemption.id)) && reachesRegion(exemption, region);
}

function regionsNamedIn(bodies) {
  const selectors = bodies
    .flatMap(({ properties }) => [...(properties.overrides ?? []), ...(properties.resourceSelectors ?? [])])
    .flatMap((holder) => holder.selectors ?? []);
  return selectors.filter(({ kind }) => kind === 'resourceLocation').flatMap((one) => one.in ?? one.notIn ?? []);
}

const ruleTexts = new WeakMap();
function ruleTextOf(definition) {
  if (!ruleTexts.has(definition)) ruleTexts.set(definition, canonical(definition.properties.policyRule));
  return ruleTexts.get(definition);
}

/**
 * A rule goes by the ID that it has at the end: its own, or that of the definition with the same `policyRule`. A twin
 * counts as its original only if it holds a `policyRule` that the run began or ends with.
 */
function ruleNamer(first, last) {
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

/** Looks at a series of states through the same rules, scopes and regions. */
export class Survey {
  #emulator;
  #now;
  #ruleOf;
  #chains;
  #regions;

  /** A scope that no object names fares as the nearest above it that one does, so only named scopes are looked at. */
  constructor(states, { emulator, now, ignored }) {
    const bodies = [...new Set(states.flatMap((state) => [...state.assignments, ...state.exemptions]))];
    const scopes = new Set(
      bodies.flatMap(({ id, properties }) => [scopeOf(id), ...(properties.notScopes ?? []).map(lower)]),
    );
    const chains = [...scopes].map((scope) => emulator.chain(scope));
    this.#chains = chains.filter((chain) => !ignored.some((scope) => chain.includes(scope)));
    this.#regions = [...new Set(regionsNamedIn(bodies).map(lower)), 'any region'];
    this.#ruleOf = ruleNamer(states[0], states.at(-1));
    this.#emulator = emulator;
    this.#now = now;
  }

  /** By "RULE at SCOPE in REGION": each enforcing assignment that has the rule and lies above, and what it does there. */
  cells(state) {
    const cells = new Map();
    const findPolicy = policyFinder(state, this.#emulator);
    const inForce = state.exemptions.filter((one) => one.attached && !hasExpired(one, this.#now));
    for (const assignment of state.assignments) {
      if (assignment.properties.enforcementMode === 'DoNotEnforce') continue;
      const id = lower(assignment.id);
      const exemptions = inForce.filter((exemption) => targetOf(exemption) === id);
      const notScopes = (assignment.properties.notScopes ?? []).map(lower);
      const chains = this.#chains.filter((chain) => chain.includes(scopeOf(id)));
      for (const member of membersOf(assignment, findPolicy)) {
        const rule = this.#ruleOf(member.definition);
        for (const region of this.#regions.filter((one) => reachesRegion(assignment, one))) {
          const effect = effectOf(assignment, member, region);
          for (const chain of effect === 'disabled' ? [] : chains) {
            const by = exemptions.filter((exemption) => exempts(exemption, member.referenceId, region, chain));
            const isExcluded = notScopes.some((scope) => chain.includes(scope));
            const standing = isExcluded ? 'excluded' : by.length > 0 ? 'exempt' : 'enforced';
            const key = `${rule} at ${chain[0]} in ${region}`;
            if (!cells.has(key)) cells.set(key, []);
            cells.get(key).push({ id, assignment, rule, chain, effect, standing, by });
          }
        }
      }
    }
    return cells;
  }
}

export const having = (standing, cell = []) => cell.filter((application) => application.standing === standing);
export const isEnforced = (cell) => having('enforced', cell).length > 0;
export const isExempt = (cell) => !isEnforced(cell) && having('exempt', cell).length > 0;
