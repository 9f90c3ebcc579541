// What Azure refuses of a rule's aliases. A tenant file may list only some providers, so the others are not judged.

import type { AliasTable } from '../../language/policy/index.js';
import { getPath, isJsonObject, itemsIn, type Json, type JsonObject, textIn } from '../../model/json.js';
import { refuse } from '../errors.js';

export function checkAliases(name: string, rule: JsonObject, aliases: AliasTable | undefined): void {
  const details = getPath(rule, 'then', 'details');
  const written = itemsIn(getPath(details, 'operations')).flatMap((operation) => textIn(operation, 'field') ?? []);
  const used = [getPath(rule, 'if'), getPath(details, 'existenceCondition')].flatMap(fieldsIn);
  // Seen in Azure/azure-policy#363.
  const unknown = [...used, ...written].find(
    (field) => aliases?.hasProviderOf(field) && aliases.typesWith(field.toLowerCase()).length === 0,
  );
  if (unknown) {
    const fault = `The 'field' property '${unknown}' of the policy rule doesn't exist as an alias under its provider.`;
    refuse('InvalidPolicyAlias', `The policy definition '${name}' rule is invalid. ${fault}`);
  }
  // Seen in Azure/azure-rest-api-specs#26759.
  const fixed = written.filter((field) => aliases?.isModifiable(field.toLowerCase()) === false);
  if (fixed.length > 0) {
    const fault = `has operations referring to aliases that are not modifiable: '${fixed.join(',')}'`;
    refuse('InvalidPolicyRuleModifyDetails', `The policy definition '${name}' ${fault}.`);
  }
}

function fieldsIn(condition: Json | undefined): string[] {
  if (!isJsonObject(condition)) return itemsIn(condition).flatMap(fieldsIn);
  const inner = ['allOf', 'anyOf', 'not', 'count', 'where'].flatMap((key) => fieldsIn(getPath(condition, key)));
  return [textIn(condition, 'field') ?? [], inner].flat();
}
