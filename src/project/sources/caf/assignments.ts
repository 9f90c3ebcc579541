// A library's assignment with the values that its archetype, the source and its group give it.

import type { Diagnostics } from '../../../model/diagnostic-list.js';
import type { Field, Located } from '../../documents/located.js';
import { assignmentFromSource } from '../../entries/azure-assignment.js';
import { overlay, withParameters } from '../../entries/overlay.js';
import { truthOf } from '../../shapes/conform.js';
import { suggest } from '../../suggest.js';

/** Each level maps an assignment's name to its parameters, and to its enforcement. */
export interface Levels {
  readonly archetype: readonly Located[];
  readonly source: Located;
  readonly group: Located;
}

export function readAssignment(document: Located, levels: Levels, diagnostics: Diagnostics): Located | undefined {
  const written = assignmentFromSource(withAzureEnforcement(document), diagnostics);
  if (written === undefined) return undefined;
  const name = written.at('name').text;
  const given = (level: Located, key: string) => (level.at(key).has(name) ? [level.at(key).at(name)] : []);
  const inArchetype = (key: string) => levels.archetype.flatMap((level) => given(level, key));
  // The module does not merge an assignment's values across its own levels: the last level to have any wins.
  const atGroup = given(levels.group, 'parameters');
  const inherited = atGroup.length > 0 ? [] : inArchetype('parameters').slice(-1);
  const parameters = [...inherited, ...given(levels.source, 'parameters'), ...atGroup];
  const modes = [levels.source, levels.group].flatMap((level) => given(level, 'enforcementMode'));
  const mode = [...inArchetype('enforcement_mode'), ...modes].at(-1);
  const settings = parameters.reduce((current, values) => withParameters(current, values.fields()), written);
  const enforced = mode ? overlay(settings, settings.withFields([['enforcementMode', modeOf(mode)]])) : settings;
  // Every file has a location, which only an identity needs.
  return enforced.at('identity').value === 'none' ? enforced.without('location') : enforced;
}

/** Values that the settings give for an assignment that is not there would otherwise be lost in silence. */
export function checkNames(level: Located, assigned: readonly string[], diagnostics: Diagnostics): void {
  for (const [name, entry] of ['parameters', 'enforcementMode'].flatMap((key) => level.at(key).fields())) {
    if (assigned.some((known) => known.toLowerCase() === name.toLowerCase())) continue;
    diagnostics.error(
      entry,
      'unknown-assignment',
      `No archetype here assigns "${name}".`,
      suggest(name, new Set(assigned)),
    );
  }
}

/** Files written for the module may say true and false, as its Terraform resource does. */
function withAzureEnforcement(document: Located): Located {
  const properties = document.at('properties');
  const mode = properties.at('enforcementMode');
  if (truthOf(mode.value) === undefined) return document;
  const fields: Field[] = [...properties.without('enforcementMode').fields(), ['enforcementMode', modeOf(mode)]];
  return document.withFields([
    ...document.without('properties').fields(),
    ['properties', properties.withFields(fields)],
  ]);
}

function modeOf(mode: Located): Located {
  const isEnforced = truthOf(mode.value);
  return isEnforced === undefined ? mode : mode.holding(isEnforced ? 'Default' : 'DoNotEnforce');
}
