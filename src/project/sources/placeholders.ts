// What libraries leave in their assignments for their own tools to fill in.
import type { Located } from '../documents/located.js';
import { overlay } from '../entries/overlay.js';
import type { Draft } from '../entries/placement.js';
import type { Findings } from '../findings.js';

const PLACEHOLDER = /\$\{\w+\}|\b0{8}(-0{4}){3}-0{12}\b|\/placeholder\b|replace_me/i;
const MOST_NAMED = 3;

/** Turns `{enforcementMode}` in non-compliance messages into "must" or "should". */
export function withEnforcementWording(draft: Draft): Draft {
  const { settings } = draft;
  const verb =
    String(settings.at('enforcementMode').value ?? 'Default').toLowerCase() === 'default' ? 'must' : 'should';
  const messages = replaceText(settings.at('nonComplianceMessages'), '{enforcementMode}', verb);
  return { ...draft, settings: overlay(settings, settings.withFields([['nonComplianceMessages', messages]])) };
}

/** Replaces a mark, which must need no escaping in JSON, in every text of a value. */
export function replaceText(entry: Located, mark: string, replacement: string): Located {
  const json = JSON.stringify(entry.value);
  if (!json?.includes(mark)) return entry;
  return entry.holding(JSON.parse(json.replaceAll(mark, () => JSON.stringify(replacement).slice(1, -1))));
}

export function warnOfPlaceholders({ settings }: Draft, findings: Findings): void {
  const fields = [...settings.at('parameters').fields(), ['notScopes', settings.at('notScopes')] as const];
  const left = fields.filter(([, field]) => PLACEHOLDER.test(JSON.stringify(field.value) ?? ''));
  const [first] = left;
  if (first === undefined) return;
  const names = left
    .slice(0, MOST_NAMED)
    .map(([name]) => name)
    .join(', ');
  const more = left.length > MOST_NAMED ? ` and ${left.length - MOST_NAMED} more` : '';
  const message = `The assignment ${settings.at('name').value} has a placeholder in ${names}${more}.`;
  findings.warn(first[1], 'placeholder', message, 'If its policies use the value, set it with a patch.');
}
