// A library's default values: names that the user gives a value once, for the parameters of several assignments.
import { addTo } from '../../../model/collections.js';
import type { Field, Located } from '../../documents/located.js';
import { overlay } from '../../entries/overlay.js';
import type { Draft } from '../../entries/placement.js';
import type { Findings } from '../../findings.js';
import { suggest } from '../../suggest.js';

/** Stands in for a value that was not given, until it is known whether a patch makes it needless. */
class Missing {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }
}

/** The parameters that the defaults fill, by assignment name. */
export function defaultParameters(
  defaults: readonly Located[],
  values: Located,
  findings: Findings,
): Map<string, Field[]> {
  const names = defaults.map((entry) => String(entry.at('default_name').value));
  for (const [name, value] of values.fields()) {
    if (names.some((known) => known.toLowerCase() === name.toLowerCase())) continue;
    findings.error(value, 'unknown-value', `The library has no default value "${name}".`, suggest(name, names));
  }
  const parameters = new Map<string, Field[]>();
  for (const entry of defaults) {
    const name = String(entry.at('default_name').value);
    const given = values.at(name);
    const value = given.holding(given.value ?? new Missing(name));
    for (const use of entry.at('policy_assignments').items()) {
      const assignment = String(use.at('policy_assignment_name').value);
      for (const parameter of use.at('parameter_names').items())
        addTo(parameters, assignment, [String(parameter.value), value]);
    }
  }
  return parameters;
}

export function withParameters(settings: Located, parameters: readonly Field[]): Located {
  if (parameters.length === 0) return settings;
  return overlay(settings, settings.withFields([['parameters', settings.at('parameters').withFields(parameters)]]));
}

/** Reports each value that is still needed, once, and leaves out the assignments that need one. */
export function withoutIncomplete(drafts: readonly Draft[], values: Located, findings: Findings): Draft[] {
  const needs = new Map<string, string[]>();
  const complete = drafts.filter(({ settings }) => {
    const missing = settings
      .at('parameters')
      .fields()
      .flatMap(([, { value }]) => (value instanceof Missing ? [value] : []));
    for (const { name } of missing) addTo(needs, name, String(settings.at('name').value));
    return missing.length === 0;
  });
  for (const [name, assignments] of needs) {
    const message = `The library needs a value for "${name}", for ${[...new Set(assignments)].join(', ')}.`;
    findings.error(
      values,
      'missing-value',
      message,
      `Add "${name}" under the source's "values", or remove those assignments with patches.`,
    );
  }
  return complete;
}
