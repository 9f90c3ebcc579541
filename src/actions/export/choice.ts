// Sorts live objects into those that a project can take over unchanged, and those that it cannot.

import { type LeftOut, reasonToLeaveOut, withoutStaleExclusions } from '../../export/selection.js';
import { groupBy } from '../../model/collections.js';
import { desiredOf } from '../../model/desired.js';
import { EdictError } from '../../model/diagnostics.js';
import type { PolicyObject } from '../../model/kinds/index.js';
import type { Live } from '../../model/live.js';
import { claimantOf, type Owner, stampOf } from '../../model/stamp.js';
import { startOf } from '../../project/documents/located.js';
import { withoutTemplateEscaping } from '../../project/entries/escaping.js';
import { validate } from '../../validate/index.js';

export interface Choice {
  readonly taken: readonly PolicyObject[];
  readonly leftOut: readonly LeftOut[];
}

/** Adopting an object writes it again, so one that Azure holds but would now refuse is left where it is. */
export function chooseObjects(found: readonly PolicyObject[], owner: Owner, live: Live, now: number): Choice {
  refuseUnfinished(found);
  const candidates = found.map((object) => withoutStaleExclusions(object, live));
  const entries = candidates.map((object) => ({ object, origin: { file: object.id, line: 1, column: 1 } }));
  const errors = validate(desiredOf({ ...owner, adoptFrom: [] }, entries), live).filter(
    ({ severity }) => severity === 'error',
  );
  const faults = groupBy(errors, ({ file }) => file);
  const verdicts = candidates.map((object) => {
    const [fault] = faults.get(object.id) ?? [];
    const refusal = fault && `Azure would refuse it as it stands. ${fault.message}`;
    return { object, reason: reasonToLeaveOut(object, live, now) ?? misreading(object) ?? refusal };
  });
  return {
    taken: verdicts.flatMap(({ object, reason }) => (reason === undefined ? [object] : [])),
    leftOut: verdicts.flatMap(({ object: { id }, reason }) => (reason === undefined ? [] : [{ id, reason }])),
  };
}

function misreading({ kind, properties }: PolicyObject): string | undefined {
  if (kind !== 'definition' || withoutTemplateEscaping(startOf('').holding(properties)).value === properties)
    return undefined;
  return 'All of its expressions begin with [[, which in a file would be read as the escaping of a template.';
}

function refuseUnfinished(objects: readonly PolicyObject[]): void {
  const unfinished = objects.find((object) => stampOf(object)?.twinOf !== undefined || stampOf(object)?.staged);
  if (unfinished === undefined) return;
  const message = `${unfinished.id} is part of a run of ${claimantOf(unfinished)} that has not finished.`;
  throw new EdictError('unfinished-run', message, { remedy: 'Run `edict apply` in that project, then import.' });
}
