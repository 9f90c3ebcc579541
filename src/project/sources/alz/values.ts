// A library's default values: names that the user gives a value once, for the parameters of several assignments.

import * as z from 'zod';
import { addTo } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import type { Field, Located } from '../../documents/located.js';
import { conform } from '../../shapes/conform.js';
import { text, word, words } from '../../shapes/parts.js';
import { suggest } from '../../suggest.js';
import { doubtAssignmentName } from '../plain-names.js';

/** Stands in for a value that was not given, until it is known whether a patch makes it needless. */
class Missing {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }
}

const defaultsShape = z.object({
  defaults: z.array(
    z.object({
      default_name: word,
      description: text.optional(),
      policy_assignments: z.array(z.object({ policy_assignment_name: word, parameter_names: words })),
    }),
  ),
});

export function defaultsIn(document: Located, diagnostics: Diagnostics): Located[] {
  return conform(document, defaultsShape, 'azure', diagnostics)?.at('defaults').items() ?? [];
}

/** The parameters that the defaults fill, by assignment name. */
export function defaultParameters(
  defaults: readonly Located[],
  values: Located,
  assignments: readonly string[],
  diagnostics: Diagnostics,
): Map<string, Field[]> {
  const names = defaults.map((entry) => entry.at('default_name').text);
  for (const [name, value] of values.fields()) {
    if (names.some((known) => known.toLowerCase() === name.toLowerCase())) continue;
    diagnostics.error(value, 'unknown-value', `The library has no default value "${name}".`, suggest(name, names));
  }
  const parameters = new Map<string, Field[]>();
  for (const entry of defaults) {
    const name = entry.at('default_name').text;
    const given = values.at(name);
    const filled = entry
      .at('policy_assignments')
      .items()
      .map((use) => use.at('policy_assignment_name').text);
    const unfilled = assignments.filter((each) => !filled.includes(each));
    const value = given.holding(given.value ?? new Missing(name));
    for (const use of entry.at('policy_assignments').items()) {
      const assignment = use.at('policy_assignment_name').text;
      if (!assignments.includes(assignment)) doubtAssignmentName(assignment, use, unfilled, diagnostics);
      for (const parameter of use.at('parameter_names').items()) addTo(parameters, assignment, [parameter.text, value]);
    }
  }
  return parameters;
}

/** The names of the values that an assignment still needs. */
export function missingValues(settings: Located): string[] {
  const parameters = settings.at('parameters').fields();
  return parameters.flatMap(([, { value }]) => (value instanceof Missing ? [value.name] : []));
}
