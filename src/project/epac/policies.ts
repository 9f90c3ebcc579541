// Definitions and sets. Their keys may be in any case.

import type { DeclaredDefinition, DeclaredSet } from '../../model/declared.js';
import { isJsonArray, isJsonObject, type JsonObject, keyIgnoringCase, mapTexts, sameText } from '../../model/json.js';
import { EPAC_OWNER_KEY } from '../../model/stamp.js';
import type { Field, Located } from '../documents/located.js';
import { authored, unwrapValues } from '../entries/azure-entry.js';
import { conform, word, words } from '../shapes/conform.js';
import { azureDefinition, azureSet } from '../shapes/entries.js';
import type { EpacDocuments } from './documents.js';
import type { EpacSettings } from './settings.js';

const SHARED_KEYS = ['displayName', 'description', 'metadata', 'parameters'];
const SET_KEYS = ['policyDefinitions', 'policyDefinitionGroups', 'importPolicyDefinitionGroups'];
const MEMBER_KEYS = [
  'policyDefinitionId',
  'policyDefinitionName',
  'policyDefinitionReferenceId',
  'definitionVersion',
  'parameters',
  'groupNames',
];

const epacDefinition = azureDefinition.extend({ name: word });
const epacSet = azureSet.extend({ name: word, importPolicyDefinitionGroups: words.optional() });

export function readEpacDefinition(
  file: Located,
  settings: EpacSettings,
  documents: EpacDocuments,
): DeclaredDefinition | undefined {
  const { diagnostics } = documents;
  const written = sentPart(file, ['mode', 'policyRule'], documents);
  if (!isForCloud(written.at('metadata'), settings)) return undefined;
  const hasEscapes = JSON.stringify(written.value).includes('[[');
  const entry = hasEscapes ? written.holding(mapTexts(written.value, (text) => text.replaceAll('[[', '['))) : written;
  if (hasEscapes && JSON.stringify(entry.value) !== JSON.stringify(written.value)) {
    diagnostics.warn(file, 'epac-brackets', 'Every "[[" in this file is sent as "[", as EPAC sends it.', 'Write "[".');
  }
  const definition = conform(entry, epacDefinition, 'azure', diagnostics);
  if (definition === undefined) return undefined;
  const { name, id: _id, mode, ...rest } = authored(definition.value);
  const properties = { ...rest, mode: mode || 'All', metadata: marked(rest.metadata, settings) };
  return { name, origin: definition.origin(), properties };
}

export function readEpacSet(file: Located, settings: EpacSettings, documents: EpacDocuments): DeclaredSet | undefined {
  const written = sentPart(file, SET_KEYS, documents);
  if (!isForCloud(written.at('metadata'), settings)) return undefined;
  const listed = written.at('policyDefinitions');
  for (const member of listed.items()) documents.checkSpelling(member, MEMBER_KEYS);
  const members = listed.items().map((member) => (isJsonObject(member.value) ? member.only(...MEMBER_KEYS) : member));
  const fields: Field[] = written.without('policyDefinitions').fields();
  if (listed.value !== undefined) fields.push(['policyDefinitions', listed.withItems(members)]);
  const entry = written.withFields(fields);
  const set = conform(entry.holding(withoutNulls(entry.value)), epacSet, 'azure', documents.diagnostics);
  const conformed = set?.at('policyDefinitions').items() ?? [];
  if (set === undefined || conformed.filter((each) => !isWhole(each, documents)).length > 0) return undefined;
  const { name, id: _id, policyDefinitions, importPolicyDefinitionGroups, ...rest } = authored(set.value);
  const groups = rest.policyDefinitionGroups ?? [];
  return {
    name,
    origin: set.origin((path) => (path.at(-1) === 'policyDefinitionName' ? 'policyDefinitionId' : undefined)),
    properties: {
      ...rest,
      metadata: marked(rest.metadata, settings),
      ...(groups.length > 0 && {
        policyDefinitionGroups: groups.toSorted((a, b) => a.name.localeCompare(b.name, 'en')),
      }),
    },
    members: policyDefinitions.map((member) => ({
      policy: member.policyDefinitionId ?? member.policyDefinitionName ?? '',
      referenceId: member.policyDefinitionReferenceId,
      definitionVersion: member.definitionVersion,
      parameters: (unwrapValues(set.holding(member.parameters)).value ?? {}) as Record<string, never>,
      groupNames: member.groupNames,
    })),
    shared: [],
    liftsRequiredParameters: false,
    groupSources: groups.length > 0 ? undefined : importPolicyDefinitionGroups,
  };
}

/** Whether `epacCloudEnvironments`, where it lists any, lists the environment's cloud. */
export function isForCloud(holder: Located, { environment }: EpacSettings): boolean {
  const clouds = holder.at('epacCloudEnvironments').items();
  return clouds.length === 0 || clouds.some(({ text }) => sameText(text, environment.cloud));
}

/** The metadata of a definition, set or exemption with EPAC's marks. */
export function marked(metadata: JsonObject | undefined, { ownership, deployedBy }: EpacSettings): JsonObject {
  const own = Object.entries(metadata ?? {}).filter(([key]) => !sameText(key, EPAC_OWNER_KEY));
  return {
    ...Object.fromEntries(own),
    ...(keyIgnoringCase(metadata, 'deployedBy') === undefined && { deployedBy }),
    [EPAC_OWNER_KEY]: ownership.owner,
  };
}

/** The name, and the fields that EPAC sends: from `properties` if the file has that, and otherwise from its top. */
function sentPart(file: Located, keys: readonly string[], documents: EpacDocuments): Located {
  const body = isJsonObject(file.at('properties').value) ? file.at('properties') : file;
  documents.checkSpelling(body, ['parameters', ...keys]);
  return file.withFields([['name', file.at('name')], ...body.only(...SHARED_KEYS, ...keys).fields()]);
}

function isWhole(member: Located, { diagnostics }: EpacDocuments): boolean {
  const before = diagnostics.errorCount;
  if (member.has('policyDefinitionId') === member.has('policyDefinitionName')) {
    const message = 'A member needs exactly one of "policyDefinitionId" and "policyDefinitionName".';
    diagnostics.error(member, 'invalid-value', message, 'Give one of them.');
  }
  if (member.at('policyDefinitionReferenceId').text === '') {
    diagnostics.error(member, 'missing-key', '"policyDefinitionReferenceId" is missing.', 'Give the member a name.');
  }
  return diagnostics.errorCount === before;
}

function withoutNulls(value: unknown): unknown {
  if (isJsonArray(value)) return value.map(withoutNulls);
  if (!isJsonObject(value)) return value;
  const present = Object.entries(value).filter(([, part]) => part !== null);
  return Object.fromEntries(present.map(([key, part]) => [key, withoutNulls(part)]));
}
