import type { DeclaredMember, DeclaredSet } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Json } from '../../model/json.js';
import type { Field, Located, Path } from '../documents/located.js';
import { azureSet } from '../shapes/azure-form.js';
import { conform } from '../shapes/conform.js';
import { shortSet } from '../shapes/short-form.js';
import { authored, conformAzure, isAzureForm, unwrapValues } from './azure-entry.js';
import { reportNameless } from './definition.js';
import { withoutTemplateEscaping } from './escaping.js';

const MEMBER_NAMES = new Map<unknown, string>([
  ['policy', 'policyDefinitionId'],
  ['referenceId', 'policyDefinitionReferenceId'],
]);

export function readSet(
  entry: Located,
  fallbackName: string | undefined,
  diagnostics: Diagnostics,
): DeclaredSet | undefined {
  const isShort = !isAzureForm(entry) && !entry.has('policyDefinitions');
  const short = isShort ? entry : toShortForm(withoutTemplateEscaping(entry), diagnostics);
  const set = short && conform(short, shortSet, 'short', diagnostics);
  if (set === undefined) return undefined;
  const { name = fallbackName, members, shared = [], ...properties } = set.value;
  if (name === undefined) return reportNameless(entry, diagnostics);
  return {
    name,
    origin: set.origin(azureName),
    properties: authored(properties),
    members: members.map((member): DeclaredMember => {
      if (typeof member === 'string') return { policy: member, parameters: {} };
      const { parameters, referenceId, definitionVersion, ...rest } = member;
      return {
        ...rest,
        ...(referenceId && { referenceId }),
        ...(definitionVersion && { definitionVersion }),
        parameters: givenValues(parameters),
      };
    }),
    shared,
    liftsRequiredParameters: isShort,
  };
}

/** A parameter set to null has no value. */
export function givenValues(values: Readonly<Record<string, Json>> = {}): Record<string, Json> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));
}

function azureName(path: Path): string | undefined {
  if (path[0] !== 'members') return undefined;
  return path.length === 1 ? 'policyDefinitions' : MEMBER_NAMES.get(path.length === 3 && path[2]);
}

function toShortForm(entry: Located, diagnostics: Diagnostics): Located | undefined {
  const set = conformAzure('set', entry, azureSet, diagnostics);
  if (set === undefined) return undefined;
  const listed = set.at('policyDefinitions');
  const members = listed.items().flatMap((member) => {
    const policy = member.at(member.has('policyDefinitionId') ? 'policyDefinitionId' : 'policyDefinitionName');
    if (policy.value === undefined) {
      return (
        diagnostics.error(member, 'missing-key', '"policyDefinitionId" is missing.', "Add the definition's ID.") ?? []
      );
    }
    return member.withFields([
      ['policy', policy],
      ['referenceId', member.at('policyDefinitionReferenceId')],
      ['parameters', unwrapValues(member.at('parameters'))],
      ...['definitionVersion', 'groupNames'].map((key): Field => [key, member.at(key)]),
    ]);
  });
  return set.withFields([...set.without('id', 'policyDefinitions').fields(), ['members', listed.withItems(members)]]);
}
