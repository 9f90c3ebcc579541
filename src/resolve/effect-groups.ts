// In `effects`, a pattern or a control stands for many members, and reaches those among them that allow its effect.

import { possibleEffects } from '../effective/binding.js';
import type { EffectiveRule } from '../effective/rules.js';
import type { DeclaredEffect } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { nameOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { isSet, type Policy } from '../model/kinds/index.js';
import { fitsPattern, hasWildcard } from '../model/wildcard.js';
import { someOf } from '../model/wording.js';

interface Candidate {
  readonly referenceId: string;
  /** What it goes by. */
  readonly names: readonly string[];
  readonly controls: readonly string[];
  /** In lower case. Absent where its definition is not at hand. */
  readonly effects?: readonly string[];
}

export class EffectGroups {
  readonly #policy: Policy;
  readonly #candidates: readonly Candidate[];

  /** `rules` are those that an assignment makes of the policy. */
  constructor(policy: Policy, rules: readonly EffectiveRule[]) {
    const definitions = new Map(rules.map(({ referenceId = '', definition }) => [referenceId, definition]));
    const members = isSet(policy)
      ? policy.properties.policyDefinitions
      : [{ policyDefinitionReferenceId: '', policyDefinitionId: policy.id, groupNames: [] }];
    this.#policy = policy;
    this.#candidates = members.map(({ policyDefinitionReferenceId: referenceId, policyDefinitionId, groupNames }) => {
      const definition = definitions.get(referenceId);
      const names = [referenceId, nameOf(policyDefinitionId), definition?.properties.displayName ?? ''].filter(Boolean);
      return { referenceId, names, controls: groupNames ?? [], effects: definition && possibleEffects(definition) };
    });
  }

  /** A member's own name comes before a control's. */
  isGroup(name: string): boolean {
    const has = (part: 'names' | 'controls'): boolean =>
      this.#candidates.some((each) => each[part].some((own) => sameText(own, name)));
    return (hasWildcard(name) || has('controls')) && !has('names');
  }

  /** The reference IDs that get the effect. Undefined, with an error, if none can. */
  membersOf({ member, effect, position }: DeclaredEffect, diagnostics: Diagnostics): string[] | undefined {
    const matches = this.#candidates.filter(({ names, controls }) =>
      [...names, ...controls].some((own) => fitsPattern(member, own)),
    );
    const allowing = matches.filter(({ effects }) => effects?.includes(effect.toLowerCase()));
    const others = matches.filter(({ effects }) => effects && !effects.includes(effect.toLowerCase()));
    if (allowing.length === 0 && this.#candidates.every(({ effects }) => effects)) {
      const [code, cause] =
        matches.length === 0
          ? (['unknown-member', `No member or control of "${nameOf(this.#policy.id)}" fits "${member}"`] as const)
          : (['effect-not-allowed', `No member that "${member}" stands for allows the effect "${effect}"`] as const);
      const remedy = `\`edict show ${nameOf(this.#policy.id)}\` lists the members, with their effects and controls.`;
      return diagnostics.error(position, code, `${cause}.`, remedy);
    }
    if (others.length > 0) {
      const kept = someOf(others.map(({ names }) => `"${names[0]}"`));
      const message = `"${member}" gives ${effect} to ${allowing.length} of its ${matches.length} members. The rest do not allow it: ${kept}.`;
      diagnostics.note(position, 'effect-kept', message);
    }
    return allowing.map(({ referenceId }) => referenceId);
  }
}
