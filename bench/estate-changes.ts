// Changes to the large estate, from a small edit to ones that touch every assignment.
import type { Entries, Entry } from './large-estate.js';

type Change = (entries: Entries) => Entries;

/** One exemption and one assignment in a hundred are edited, and as many exemptions are removed. */
export const edited: Change = (entries) => {
  const edit = (entry: Entry, at: number) => (at % 100 === 50 ? { ...entry, description: 'Edited' } : entry);
  const exemptions = entries.exemptions.map(edit).filter((_, at) => at % 100 !== 7);
  return { ...entries, assignments: entries.assignments.map(edit), exemptions };
};

/** An assignment at the root, with exemptions in two subscriptions of five, is pointed at another set. */
export const replaced: Change = (entries) => {
  const sets = [...entries.sets, { ...entries.sets[1], name: 'successor' }];
  const assignments = entries.assignments.map((one) =>
    one.name === 'everywhere-1' ? { ...one, set: 'successor' } : one,
  );
  return { ...entries, sets, assignments };
};

/** Each set hands its last member to the next. */
export const membersMoved: Change = (entries) => {
  const membersAt = (at: number) => entries.sets.at(at).members as string[];
  const sets = entries.sets.map((set, at) => ({
    ...set,
    members: [...new Set([...membersAt(at).slice(0, -1), membersAt(at - 1).at(-1)])],
  }));
  return { ...entries, sets };
};

export const switchedOff: Change = (entries) => ({
  ...entries,
  assignments: entries.assignments.map((one) => ({ ...one, enforcementMode: 'DoNotEnforce' })),
});

export const renamed: Change = (entries) => ({
  ...entries,
  assignments: entries.assignments.map((one) => ({ ...one, name: `${one.name}-b` })),
  exemptions: entries.exemptions.map((one) => ({ ...one, assignment: `${one.assignment}-b` })),
});

/** Azure takes this only as a replacement of every definition. */
export const parameterRenamed: Change = (entries) => {
  const text = JSON.stringify(entries.definitions)
    .replaceAll('"parameters":{"effect"', '"parameters":{"outcome"')
    .replaceAll("parameters('effect')", "parameters('outcome')");
  return { ...entries, definitions: JSON.parse(text) };
};
