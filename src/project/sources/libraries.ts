// Libraries are written for their own tools, which fill in placeholders and IDs. This does the same for the sources.

import { addTo } from '../../model/collections.js';
import type { DeclaredSet, Placeholder } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { type ObjectId, parseObjectId } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import { nearest } from '../../model/nearest.js';
import type { Located } from '../documents/located.js';
import type { AssignmentDraft } from '../entries/assignment.js';
import { overlay } from '../entries/overlay.js';

/** In a value's JSON: a template's variable, a pipeline's token, a GUID of zeros, or a word that libraries use. */
export const PLACEHOLDER =
  /\$\{\w+\}|^"(\{\{[\w .-]+\}\}|#\{[\w .-]+\}#?)"$|\b0{8}(-0{4}){3}-0{12}\b|\/placeholder\b|replace_me|<edict:missing /i;

export interface NeededValue {
  readonly name: string;
  readonly type?: string;
  readonly description?: string;
}

/** After the user's patches. Names each value that the source lacks, and leaves out the assignments that need one. */
export function withoutIncomplete(
  drafts: readonly AssignmentDraft[],
  missingFrom: (settings: Located) => readonly NeededValue[],
  values: Located,
  diagnostics: Diagnostics,
): AssignmentDraft[] {
  const needs = new Map<string, (NeededValue & { readonly assignment: string })[]>();
  const complete = drafts.filter(({ settings }) => {
    const missing = missingFrom(settings);
    for (const each of missing) addTo(needs, each.name, { ...each, assignment: settings.at('name').text });
    return missing.length === 0;
  });
  for (const [name, uses] of needs) {
    const [type, description] = [uses.find((use) => use.type)?.type, uses[0]?.description];
    const assignments = [...new Set(uses.map(({ assignment }) => assignment))].join(', ');
    const message = `The library needs a value for "${name}"${type ? ` (${type})` : ''}, for ${assignments}.${description ? ` ${description}` : ''}`;
    const remedy = `Add "${name}" under the source's "values", or remove those assignments with patches.`;
    diagnostics.error(values, 'missing-value', message, remedy);
  }
  return complete;
}

/** After the user's patches. Fills the placeholder that needs no value, and lists those that are left. */
export function withPlaceholdersListed(draft: AssignmentDraft): AssignmentDraft {
  return { ...withEnforcementWording(draft), placeholders: placeholdersIn(draft) };
}

/** Turns `{enforcementMode}` in non-compliance messages into "must" or "should". */
function withEnforcementWording(draft: AssignmentDraft): AssignmentDraft {
  const { settings } = draft;
  const verb = sameText(settings.at('enforcementMode').text || 'Default', 'Default') ? 'must' : 'should';
  const messages = settings.at('nonComplianceMessages').replacing('{enforcementMode}', verb);
  return { ...draft, settings: overlay(settings, settings.withFields([['nonComplianceMessages', messages]])) };
}

/** Whether one matters depends on the policies that it reaches, which only resolving can tell. */
function placeholdersIn({ settings }: AssignmentDraft): Placeholder[] {
  const found = ({ value, position }: Located, parameter?: string): Placeholder[] => {
    const [text] = PLACEHOLDER.exec(JSON.stringify(value) ?? '') ?? [];
    return text === undefined ? [] : [{ text, parameter, position }];
  };
  const parameters = settings.at('parameters').fields();
  return [...parameters.flatMap(([name, field]) => found(field, name)), ...found(settings.at('notScopes'))];
}

// Libraries refer to their own policies by IDs that hold only where their own tools deploy them. Names hold anywhere.

export type IsOwn = (id: ObjectId) => boolean;

export function withPlainMembers(set: DeclaredSet, isOwn: IsOwn): DeclaredSet {
  return { ...set, members: set.members.map((member) => ({ ...member, policy: plainName(member.policy, isOwn) })) };
}

/** `settings` is an assignment in the short form. */
export function withPlainPolicy(settings: Located, isOwn: IsOwn): Located {
  const key = settings.has('set') ? 'set' : 'policy';
  const id = settings.at(key);
  return overlay(settings, settings.withFields([[key, id.holding(plainName(id.text, isOwn))]]));
}

function plainName(id: string, isOwn: IsOwn): string {
  const parsed = parseObjectId(id);
  return parsed && isOwn(parsed) ? parsed.name : id;
}

/** For values given to an assignment that the library lacks, which are lost if one of nearly its name was meant. */
export function doubtAssignmentName(
  given: string,
  at: Located,
  known: Iterable<string>,
  diagnostics: Diagnostics,
): void {
  const meant = nearest(given, known);
  if (meant === undefined) return;
  const message = `The library has no assignment "${given}", so these values are not used.`;
  diagnostics.warn(at, 'unknown-key', message, `Did you mean "${meant}"?`, { kind: 'assignment', names: [meant] });
}
