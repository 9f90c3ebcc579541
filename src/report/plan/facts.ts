// What a page's filters know of each part of a plan. A part takes what it does not say itself from its assignments.

import type { Impact } from '../../compliance/impact/result.js';
import type { PublishedPlan } from '../../deploy/published-plan.js';
import { addTo, memoize } from '../../model/collections.js';
import { idKey, nameOf } from '../../model/ids.js';
import { effectName } from '../../model/kinds/definition.js';
import type { Facts } from '../../model/page.js';
import type { Change } from '../../plan/plan.js';
import { IMPACT_PHRASES } from '../compliance/impact.js';
import { memberLabel } from '../compliance/remediation.js';
import type { Places } from '../places.js';
import type { Entry } from './entry.js';

export class PlanFacts {
  /** By the key of an assignment, and then by filter. */
  readonly #byAssignment = new Map<string, Map<string, Set<string>>>();
  /** The assignments that use a set or definition, by its lower-case name. */
  readonly #users = new Map<string, string[]>();
  readonly #effectsOfPolicy = new Map<string, string[]>();

  /** `statements` are the plan's consequences. */
  constructor(
    { changes, consequences }: PublishedPlan,
    statements: readonly Entry[],
    impact: Impact | undefined,
    places: Places,
  ) {
    for (const statement of statements)
      for (const id of statement.assignments ?? []) this.#note(id, ownFacts(statement));
    for (const change of changes) {
      if (change.kind === 'grant') this.#note(change.assignmentId, { role: [change.roleName] });
      if (change.kind === 'assignment') this.#note(change.id, { action: [change.action], kind: [change.kind] });
    }
    const types = impact?.members.map(() => new Set<string>()) ?? [];
    for (const { type, findings } of impact?.resources ?? [])
      for (const each of findings) types[each.member]?.add(type.toLowerCase());
    for (const [at, member] of impact?.members.entries() ?? []) {
      const kinds = IMPACT_PHRASES.flatMap(([kind]) => (member[kind] ? kind : []));
      const policy = [memberLabel(member, places)];
      this.#note(member.assignmentId, { type: [...(types[at] ?? [])], impact: kinds, policy });
    }
    for (const { assignmentId, policyId, effects, rules = [] } of consequences) {
      addTo(this.#users, nameOf(idKey(policyId)), assignmentId);
      const uses = [
        ...effects.flatMap(({ policies, before, after }) =>
          policies.map((policy) => ({ policy, effect: after ?? before })),
        ),
        ...rules,
      ];
      for (const { policy, effect } of uses) {
        addTo(this.#users, policy.toLowerCase(), assignmentId);
        addTo(this.#effectsOfPolicy, policy.toLowerCase(), effectName(effect));
      }
    }
  }

  of(entry: Partial<Entry>): Facts {
    const { change } = entry;
    const known = [...new Set(entry.assignments ?? (change ? this.#assignmentsOf(change) : []))].map((id) =>
      this.#byAssignment.get(idKey(id)),
    );
    const names = new Set(known.flatMap((facts) => [...(facts?.keys() ?? [])]));
    const inherited = [...names].map((name) => [
      name,
      [...new Set(known.flatMap((facts) => [...(facts?.get(name) ?? [])]))],
    ]);
    const effects = change?.kind === 'definition' && this.#effectsOfPolicy.get(change.name.toLowerCase());
    return {
      ...Object.fromEntries(inherited),
      ...(change && { action: [change.action], kind: [change.kind] }),
      ...(effects && { effect: [...new Set(effects)] }),
      ...ownFacts(entry),
    };
  }

  #assignmentsOf(change: Change): readonly string[] {
    if (change.kind === 'grant') return [change.assignmentId];
    if (change.kind === 'assignment') return [change.id];
    const terms = change.terms?.after ?? change.terms?.before;
    return terms ? [terms.assignmentId] : (this.#users.get(change.name.toLowerCase()) ?? []);
  }

  #note(assignmentId: string, facts: Facts): void {
    const known = memoize(this.#byAssignment, idKey(assignmentId), () => new Map<string, Set<string>>());
    for (const [name, values = []] of Object.entries(facts))
      for (const value of values) memoize(known, name, () => new Set<string>()).add(value);
  }
}

function ownFacts({ effects, enforced, roles }: Partial<Entry>): Facts {
  return {
    ...(effects && { effect: [...new Set(effects.map(effectName))] }),
    ...(enforced !== undefined && { enforced: [enforced ? 'yes' : 'no'] }),
    ...(roles && { role: roles }),
  };
}
