import { groupBy } from '../../model/collections.js';
import { nameOf, scopeOf } from '../../model/ids.js';
import { readKey } from '../../model/live.js';
import { someOf } from '../../model/wording.js';
import { attachmentReads, needingAllAttachments } from '../reads.js';
import type { PlannedRun, RaisedHazard } from './hazard.js';

const MAX_NAMED = 10;

/** One hazard for each object and topmost scope: a gap at a group is also one at everything below it. */
export function provenGaps({ context, gaps }: PlannedRun): RaisedHazard[] {
  const { tree } = context.live;
  const opened = new Set(gaps.map(({ rule, scope }) => `${rule} ${tree.lineage(scope)[0]}`));
  const topmost = gaps.filter(
    ({ rule, scope }) =>
      !tree
        .lineage(scope)
        .slice(1)
        .some((above) => opened.has(`${rule} ${above}`)),
  );
  const groups = groupBy(topmost, ({ objectId, scope, state, stray }) => `${objectId} ${scope} ${state} ${stray}`);
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ objectId, scope, state, stray }): RaisedHazard => {
      const rules = group.map(({ rule }) => rule);
      const named = someOf(rules, MAX_NAMED);
      const strayFate =
        state === 'exempt'
          ? 'be enforced despite its exemption'
          : 'have an effect that it has neither before nor after';
      return {
        kind: 'gap',
        objectId,
        message: `While ${nameOf(objectId)} changes, ${named} would for a moment ${stray ? strayFate : 'not apply'} at ${scope}.`,
        remedy: "Make the change in smaller parts or, if that scope is at one of Azure's limits, free some room.",
        details: { scope, rules },
      };
    }),
  );
}

export function unlistedAttachments({ context, successors, written }: PlannedRun): RaisedHazard[] {
  const assignments = needingAllAttachments(context, successors).filter(({ key }) => written.has(key));
  return assignments.flatMap(({ id }) =>
    attachmentReads(id, context).flatMap((read): RaisedHazard[] => {
      const outcome = context.live.outcomes.get(readKey(read));
      if (outcome?.status !== 'failed') return [];
      const kind = read.what === 'exemptionsBeneath' ? 'exemption' : 'enrollment';
      const message = `Not every ${kind} beneath ${scopeOf(id)} could be listed, so some on ${nameOf(id)} may lapse: ${outcome.message}`;
      return [{ kind: 'gap', objectId: id, message, remedy: `Run with the right to read policy ${kind}s there.` }];
    }),
  );
}
