// What `ConvertTo-Json` makes of the policy objects of Az.Resources, rewritten in the form of Azure's API. Up to version 6
// they have `Properties`. From 7 on they are flat, and their lists have names in the singular.

import type { Diagnostics } from '../../model/diagnostic-list.js';
import { isJsonObject, sameText } from '../../model/json.js';
import type { Field, Located } from '../documents/located.js';

const POLICY_TYPE = /(^|\/providers\/)Microsoft\.Authorization\/policy/i;
const SINGULAR =
  /^(GroupName|NonComplianceMessage|NotScope|Override|Parameter|PolicyDefinition(Group|ReferenceId)?|(Resource)?Selector)$/;
const ADDED_BY_POWERSHELL =
  /^(Extension\w+|Policy(Set)?DefinitionId|PolicyAssignmentId|Resource(Group)?Name|SubscriptionId|SystemData\w*)$/i;
const ENFORCEMENT_MODES = ['Default', 'DoNotEnforce'];
/** What stands in place of an object or a list that lay deeper than `-Depth`. */
const CUT_OFF =
  /^(@\{\w[^=]*=.*\}|System\.(Object\[\]|Collections\.\S+)|Microsoft\.Azure\.(PowerShell|Commands)\.\S+)$/s;

/** Any other entry is given back as it is. */
export function fromPowerShell(entry: Located): Located {
  if (!isJsonObject(entry.value)) return entry;
  const names = (...keys: string[]): boolean => keys.some((key) => POLICY_TYPE.test(entry.at(key).text));
  if (entry.has('properties') && names('resourceType', 'resourceId')) return fromNested(entry);
  const isFlat = !entry.has('properties') && ['Id', 'Type'].some((key) => key in (entry.value as object));
  return isFlat && names('id', 'type') ? fromFlat(entry) : entry;
}

function fromNested(entry: Located): Located {
  const identity = entry.at('identity');
  return entry.withFields([
    ...entry
      .without('resourceId', 'resourceType', 'properties', 'identity')
      .fields()
      .filter(([key]) => !ADDED_BY_POWERSHELL.test(key)),
    ['id', entry.at(entry.has('id') ? 'id' : 'resourceId')],
    ['type', entry.at(entry.has('type') ? 'type' : 'resourceType')],
    [
      'identity',
      identityOf(identity.at(identity.has('type') ? 'type' : 'identityType'), identity.at('userAssignedIdentities')),
    ],
    ['properties', withPlainValues(entry.at('properties'))],
  ]);
}

function fromFlat(entry: Located): Located {
  // A setting that Azure did not send is there all the same, as an empty object.
  const isUnset = ([key, { text }]: Field): boolean =>
    /^(SystemData|Identity)/.test(key) || (text === '{}' && key !== 'Metadata');
  const kept = entry.withFields(entry.fields().filter((field) => !isUnset(field)));
  const identity = identityOf(entry.at('IdentityType'), entry.at('IdentityUserAssignedIdentity'));
  return withPlainValues(entry.withFields([...inThePlural(kept).fields(), ['identity', identity]]));
}

function inThePlural(object: Located): Located {
  const renamed = object.fields().map(([key, field]): Field => {
    if (!SINGULAR.test(key)) return [key, field];
    const items = plainList(field);
    if (key === 'Parameter' || !Array.isArray(items.value)) return [`${key}s`, items];
    const named = key === 'PolicyDefinition' ? items.items().map(withReferenceId) : items.items();
    return [`${key}s`, items.withItems(named.map(inThePlural))];
  });
  return isJsonObject(object.value) ? object.withFields(renamed) : object;
}

function withReferenceId(member: Located): Located {
  if (!member.has('Id')) return member;
  return member.withFields([...member.without('Id').fields(), ['policyDefinitionReferenceId', member.at('Id')]]);
}

function identityOf(type: Located, shared: Located): Located {
  if (!type.value) return type.holding(undefined);
  return type.withFields([
    ['type', type],
    ['userAssignedIdentities', shared],
  ]);
}

function withPlainValues(properties: Located): Located {
  const plain = ([key, field]: Field): Field => {
    const [, time] = /^\/Date\((\d{1,14})\)\/$/.exec(sameText(key, 'expiresOn') ? field.text : '') ?? [];
    if (time) return [key, field.holding(new Date(Number(time)).toISOString())];
    const isNumbered = sameText(key, 'enforcementMode') && typeof field.value === 'number';
    return [key, isNumbered ? field.holding(ENFORCEMENT_MODES[Number(field.value)] ?? field.value) : plainList(field)];
  };
  return isJsonObject(properties.value) ? properties.withFields(properties.fields().map(plain)) : properties;
}

/** Windows PowerShell writes some lists as `{ "value": […], "Count": 2 }`. */
function plainList(field: Located): Located {
  return field.fields().length === 2 && field.has('Count') && Array.isArray(field.at('value').value)
    ? field.at('value')
    : field;
}

/** False, with an error, if the export has lost a part. */
export function isExportedWhole(entry: Located, diagnostics: Diagnostics): boolean {
  const cutIn = (part: Located): Located | undefined => {
    if (typeof part.value === 'string') return CUT_OFF.test(part.value) ? part : undefined;
    const parts = Array.isArray(part.value) ? part.items() : part.fields().map(([, field]) => field);
    return parts.map(cutIn).find(Boolean);
  };
  const isPowerShells = isJsonObject(entry.value) && 'Name' in entry.value;
  const cut = isPowerShells && cutIn(entry);
  if (!cut) return true;
  const message = 'PowerShell cut the export off here, and wrote a text in place of what lay deeper.';
  return diagnostics.error(cut, 'invalid-value', message, 'Export it again with ConvertTo-Json -Depth 100.') ?? false;
}
