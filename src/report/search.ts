import type { Diagnostic } from '../model/diagnostics.js';
import { effectName } from '../model/kinds/definition.js';
import type { BuiltInMatch } from '../resolve/built-in-search.js';
import type { Block, Format, Item } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import type { Style } from './terminal.js';
import { counted, figure, listed } from './wording.js';

export interface SearchResult {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  /** The best first. */
  readonly matches?: readonly BuiltInMatch[];
  /** How many built-ins match, whatever the limit. */
  readonly total?: number;
}

export function renderSearch(result: SearchResult, format: Format, style: Style): string {
  if (format === 'json') return renderJson('search', result);
  const { matches, total = 0 } = result;
  if (matches === undefined) return '';
  const count =
    matches.length < total
      ? `${figure(matches.length)} of ${counted(total, 'built-in')}; --limit shows more`
      : counted(total, 'built-in');
  const closing =
    total === 0
      ? 'No built-in matches. Try fewer or shorter words.'
      : `${count}. Name one after policy: or set:, by its GUID or its exact display name.`;
  const blocks: Block[] = [
    { type: 'list', items: matches.map((match) => itemOf(match, style)) },
    { type: 'paragraph', tone: 'quiet', text: closing },
  ];
  return renderDocument({ title: 'Built-in policies', blocks }, format, style);
}

function itemOf(match: BuiltInMatch, { verbose }: Style): Item {
  const { kind, name, displayName, description, category, version, deprecated, effects, members, required } = match;
  const facts = [
    `${kind === 'set' ? 'set' : 'policy'}: ${name}`,
    members === undefined ? effects?.map(effectName).join(', ') : counted(members, 'member'),
    required.length > 0 && `needs ${listed(required, 4)}`,
  ];
  return {
    text: displayName || name,
    aside: [category, version, deprecated && !/deprecated/i.test(version) && 'deprecated'].filter(Boolean).join(' · '),
    notes: [facts.filter(Boolean).join(' · '), ...(verbose && description ? [description] : [])],
  };
}
