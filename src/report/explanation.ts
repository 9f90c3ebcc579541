// What `explain` prints.

import type { Explanation } from '../check/explain/index.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { assignmentName } from './check.js';
import { diagnosticsFor } from './diagnostics.js';
import type { Block, Format, Item } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import type { Style } from './terminal.js';
import { listed } from './wording.js';

interface ShownExplanation {
  readonly diagnostics: readonly Diagnostic[];
  readonly denials?: readonly Explanation[];
}

export function renderExplanation(result: ShownExplanation, format: Format, style: Style): string {
  if (format === 'json') return renderJson('explain', result);
  const blocks: Block[] = [
    ...diagnosticsFor(format, result.diagnostics),
    { type: 'list', items: (result.denials ?? []).map(denialItem) },
  ];
  return renderDocument({ title: 'Edict explain', blocks }, format, style);
}

function denialItem({
  resource,
  assignmentId,
  referenceId,
  policy,
  message,
  declared,
  reason,
  remedy,
  rule,
  exempt,
}: Explanation): Item {
  const by = assignmentId
    ? `${policy ? `"${policy}" in ` : ''}${assignmentName(assignmentId)}`
    : 'a policy that the error does not name';
  const places = Object.entries(declared).flatMap(([what, place]) =>
    place ? `the ${what} at ${place.file}:${place.line}` : [],
  );
  const notes = [
    reason,
    message && `Its owners say: ${message}`,
    remedy && `fix: ${remedy}`,
    places.length > 0 && `This project declares ${listed(places)}.`,
    !reason &&
      !rule &&
      'The error does not say which condition was met. Add --scope to read the policy, or run `edict check` on what you deploy.',
    exempt && `If it cannot change, those who keep the policy can run: ${exempt}`,
    rule && 'The error does not say which condition was met. Change the resource so that this no longer holds:',
  ];
  return {
    mark: '✗',
    text: `${resource ?? 'The request'} was denied by ${by}`,
    aside: referenceId && `member ${referenceId}`,
    notes: notes.flatMap((note) => note || []),
    lines: rule?.map((text) => ({ text })),
  };
}
