import { idKey, isBuiltIn } from '../ids.js';
import type { JsonObject } from '../json.js';
import { VERSIONED, type Versioned } from './definition.js';
import type { ParameterValues, Spelling, Stored } from './kind.js';
import { AUDIT_KEYS, compact, type Kind, listOf, PIN, typed, unordered, VALUES } from './kind.js';

export type Member = {
  readonly policyDefinitionId: string;
  readonly policyDefinitionReferenceId: string;
  readonly definitionVersion?: string;
  readonly parameters?: ParameterValues;
  readonly groupNames?: readonly string[];
};

export type MemberGroup = JsonObject & { readonly name: string };

export type SetProperties = Versioned & {
  readonly policyDefinitions: readonly Member[];
  readonly policyDefinitionGroups?: readonly MemberGroup[];
};

export type PolicySet = Stored<'set', SetProperties>;

const MEMBER_KEYS = ['policyDefinitionId', 'policyDefinitionReferenceId', 'definitionVersion', 'groupNames'];

export const SET: Kind<PolicySet> = {
  properties: {
    ...VERSIONED,
    policyDefinitions: {
      read: listOf(typed(MEMBER_KEYS, { parameters: VALUES.read })),
      compare: (members: readonly Member[], spell) =>
        Object.fromEntries(
          members.map((member) => [spell(member.policyDefinitionReferenceId), memberForm(member, spell)]),
        ),
      comparedAs: 'members',
      items: {
        knownBy: ['policyDefinitionReferenceId', 'policyDefinitionId'],
        members: [...MEMBER_KEYS, 'parameters', 'latestDefinitionVersion', 'effectiveDefinitionVersion'],
      },
    },
    policyDefinitionGroups: {
      read: listOf(typed(['name', 'displayName', 'category', 'description', 'additionalMetadataId'])),
      compare: (groups: readonly MemberGroup[] | undefined, spell) =>
        Object.fromEntries((groups ?? []).map(({ name, ...rest }) => [spell(name), compact(rest)])),
    },
  },
  required: { policyDefinitions: [] },
  auditKeys: AUDIT_KEYS,
  references: ({ properties }) =>
    properties.policyDefinitions.map((member) => ({ id: member.policyDefinitionId, pin: member.definitionVersion })),
};

function memberForm(member: Member, spell: Spelling): JsonObject {
  return compact({
    policyDefinitionId: spell(member.policyDefinitionId),
    definitionVersion: PIN.compare(member.definitionVersion, spell),
    parameters: VALUES.compare(member.parameters, spell),
    groupNames: unordered(member.groupNames, spell),
  });
}

const referenceKey = (member: Member): string => member.policyDefinitionReferenceId.toLowerCase();

/** The live members whose reference IDs the desired set does not use. */
export function departingMembers(live: PolicySet, desired: PolicySet): Member[] {
  const staying = new Set(desired.properties.policyDefinitions.map(referenceKey));
  return live.properties.policyDefinitions.filter((member) => !staying.has(referenceKey(member)));
}

/** Whether Azure will choose the pin of some member, as that is a built-in and has none. */
export function leavesPinsToAzure({ properties }: PolicySet): boolean {
  return properties.policyDefinitions.some((each) => !each.definitionVersion && isBuiltIn(each.policyDefinitionId));
}

export function withoutPins(set: PolicySet): PolicySet {
  const policyDefinitions = set.properties.policyDefinitions.map((each) => ({ ...each, definitionVersion: undefined }));
  return { ...set, properties: { ...set.properties, policyDefinitions } };
}

/** Tells a control, which is one of a set's `policyDefinitionGroups`, from every other. */
export function controlKey(setId: string, name: string): string {
  return `${idKey(setId)} ${name.toLowerCase()}`;
}
