import type { Diagnostic } from '../model/diagnostics.js';
import { diagnosticsFor } from './diagnostics.js';
import type { Block, Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import { Places } from './places.js';
import type { ShownPlan } from './plan/result.js';
import { planTitle } from './plan/sections.js';
import type { Style } from './terminal.js';
import { counted } from './wording.js';

interface Shown extends Pick<ShownPlan, 'ok' | 'environment' | 'scopes'> {
  readonly diagnostics: readonly Diagnostic[];
  readonly status?: 'planned' | 'declined' | 'released';
  readonly objects?: readonly { readonly kind: string; readonly id: string; readonly displayName?: string }[];
  readonly grants?: readonly string[];
}

const OUTCOMES = {
  planned: undefined,
  declined: 'Nothing was written.',
  released: 'Released. Another project takes them over with `edict apply --allow adopt`.',
};

/** With `isShown`, the details were printed before the prompt, so text gives only the outcome. */
export function renderRelease(result: Shown, format: Format, style: Style, isShown = false): string {
  if (format === 'json') return renderJson('release', result);
  const { status, objects = [], grants = [] } = result;
  const places = new Places(result.scopes);
  const title = planTitle(result, 'Release');
  const outcome = status && OUTCOMES[status];
  const items = [
    ...objects.map(({ kind, id, displayName }) => ({ text: `${kind} ${places.object(id)}`, aside: displayName })),
    ...(grants.length > 0 ? [{ text: counted(grants.length, 'role grant') }] : []),
  ];
  const details: Block[] = [
    ...(format === 'text' ? [{ type: 'heading', text: title } as const] : []),
    { type: 'list', title: 'These stay in force, and are no longer ours', items },
  ];
  const blocks: Block[] = [
    ...(status && !(isShown && format === 'text') ? details : []),
    ...(outcome ? [{ type: 'paragraph', tone: 'strong', text: outcome } as const] : []),
    ...diagnosticsFor(format, result.diagnostics),
  ];
  return renderDocument({ title, blocks }, format, style);
}
