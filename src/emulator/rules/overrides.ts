import { getPath, sameText } from '../../model/json.js';
import type { Binding } from '../bindings.js';
import type { AssignmentProperties, Override, Policy } from '../bodies.js';
import { refuse } from '../errors.js';
import type { View } from '../state/view.js';
import { byNewest } from '../versions.js';
import { checkLimit, required } from './limits.js';
import { pinnedOrRefuse } from './pins.js';
import { plainParameter, supportsEffect } from './policy-rule.js';
import { checkSelectors } from './selectors.js';

// The rules are documented (docs: assignment-structure). The code is assumed.
const INVALID = 'InvalidPolicyOverride';

/** The first of the reference IDs that no member has. */
export function unknownReferenceId(set: Policy, referenceIds: readonly string[]): string | undefined {
  if (referenceIds.length === 0) return undefined;
  const known = new Set(set.properties.policyDefinitions?.map((one) => one.policyDefinitionReferenceId?.toLowerCase()));
  return referenceIds.find((referenceId) => !known.has(referenceId.toLowerCase()));
}

/** Whether the override's selectors of one kind let a value through. */
function overrideSelects({ selectors = [] }: Override, kind: string, value: string | undefined): boolean {
  const isListed = (list: readonly string[] = []): boolean => list.some((item) => sameText(item, value));
  return selectors.every((one) => one.kind !== kind || (one.in ? isListed(one.in) : !isListed(one.notIn)));
}

function allowsEffect({ properties: { policyRule, parameters } }: Policy, effect: string): boolean {
  const allowed = plainParameter(getPath(policyRule, 'then', 'effect'), parameters)?.allowedValues;
  return allowed?.length ? allowed.some((one) => sameText(String(one), effect)) : supportsEffect(policyRule, effect);
}

function checkEffectOverride(override: Override, assigned: Policy, bindings: readonly Binding[]): void {
  const { selectors = [], value = '' } = override;
  checkSelectors(selectors, ['policyDefinitionReferenceId', 'resourceLocation'], INVALID);
  const byMember = selectors.find((selector) => selector.kind === 'policyDefinitionReferenceId');
  const unknown = unknownReferenceId(assigned, byMember?.in ?? byMember?.notIn ?? []);
  if (unknown !== undefined) {
    refuse(
      INVALID,
      `The reference ID '${unknown}' used in overrides does not exist in the assigned policy set definition.`,
    );
  }
  for (const { referenceId, definition } of bindings) {
    const selected = overrideSelects(override, 'policyDefinitionReferenceId', referenceId);
    if (selected && definition.exact && !allowsEffect(definition.policy, value)) {
      refuse(INVALID, `The effect '${value}' is not allowed by the policy definition '${definition.policy.id}'.`);
    }
  }
}

export function checkOverrides(view: View, assignment: AssignmentProperties, bindings: readonly Binding[]): void {
  const { overrides = [], policyDefinitionId = '', definitionVersion } = assignment;
  checkLimit('overrides', overrides.length, 10);
  const assigned = pinnedOrRefuse(view, policyDefinitionId, definitionVersion);
  for (const override of overrides) {
    const value = required(override.value, 'value');
    if (required(override.kind, 'kind') === 'policyEffect') {
      checkEffectOverride(override, assigned.policy, bindings);
      continue;
    }
    checkSelectors(override.selectors ?? [], ['resourceLocation'], INVALID);
    if (byNewest(pinnedOrRefuse(view, policyDefinitionId, value).version, assigned.version) > 0) {
      refuse(INVALID, `The version override '${value}' is lower than the assignment's definition version.`);
    }
  }
}
