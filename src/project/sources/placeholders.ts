// What libraries leave in their assignments for their own tools to fill in.

import { addTo } from '../../model/collections.js';
import type { Placeholder } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { sameText } from '../../model/json.js';
import type { Located } from '../documents/located.js';
import { overlay } from '../entries/overlay.js';
import type { Draft } from '../entries/placement.js';

const PLACEHOLDER = /\$\{\w+\}|\b0{8}(-0{4}){3}-0{12}\b|\/placeholder\b|replace_me|<edict:missing /i;

/** The last step for a library's assignments, after the user's patches. */
export function settlePlaceholders(
  drafts: readonly Draft[],
  missingFrom: (settings: Located) => readonly string[],
  values: Located,
  diagnostics: Diagnostics,
): Draft[] {
  const complete = withoutIncomplete(drafts, missingFrom, values, diagnostics);
  return complete.map((draft) => ({ ...withEnforcementWording(draft), placeholders: placeholdersIn(draft) }));
}

/** Turns `{enforcementMode}` in non-compliance messages into "must" or "should". */
function withEnforcementWording(draft: Draft): Draft {
  const { settings } = draft;
  const verb = sameText(settings.at('enforcementMode').text || 'Default', 'Default') ? 'must' : 'should';
  const messages = settings.at('nonComplianceMessages').replacing('{enforcementMode}', verb);
  return { ...draft, settings: overlay(settings, settings.withFields([['nonComplianceMessages', messages]])) };
}

/** Names, once each, the values that the source lacks, and leaves out the assignments that need one. */
function withoutIncomplete(
  drafts: readonly Draft[],
  missingFrom: (settings: Located) => readonly string[],
  values: Located,
  diagnostics: Diagnostics,
): Draft[] {
  const needs = new Map<string, string[]>();
  const complete = drafts.filter(({ settings }) => {
    const missing = missingFrom(settings);
    for (const name of missing) addTo(needs, name, settings.at('name').text);
    return missing.length === 0;
  });
  for (const [name, assignments] of needs) {
    const message = `The library needs a value for "${name}", for ${[...new Set(assignments)].join(', ')}.`;
    const remedy = `Add "${name}" under the source's "values", or remove those assignments with patches.`;
    diagnostics.error(values, 'missing-value', message, remedy);
  }
  return complete;
}

/** Whether one matters depends on the policies that it reaches, which only resolving can tell. */
function placeholdersIn({ settings }: Draft): Placeholder[] {
  const found = ({ value, position }: Located, parameter?: string): Placeholder[] => {
    const [text] = PLACEHOLDER.exec(JSON.stringify(value) ?? '') ?? [];
    return text === undefined ? [] : [{ text, parameter, position }];
  };
  const parameters = settings.at('parameters').fields();
  return [...parameters.flatMap(([name, field]) => found(field, name)), ...found(settings.at('notScopes'))];
}
