// Consequences that no effect or value shows: where assignments reach, what is exempt, and what rules say.
import { nameOf } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import type { FieldDiff, ObjectChange, Plan } from '../../plan/plan.js';
import type { Item } from '../document/blocks.js';
import type { Places } from '../places.js';
import { listed, moment } from '../wording.js';
import { type Entry, objectChanges } from './changes.js';
import type { Detail } from './detail.js';

export function coverageEntries(plan: Plan, places: Places, detail: Detail): Entry[] {
  return objectChanges(plan).flatMap((change) =>
    itemsOf(change, places, detail).map((item) => ({ ...item, scopes: [change.scope] })),
  );
}

function itemsOf(change: ObjectChange, places: Places, detail: Detail): Item[] {
  if (change.kind === 'exemption') return exemptionItems(change, places, detail);
  if (change.action === 'create' || change.action === 'delete') return [];
  if (change.kind === 'assignment') return assignmentItems(change, places, detail);
  const rewritten = diffsAt(change, 'policyRule').length + diffsAt(change, 'mode').length > 0;
  return rewritten ? [{ mark: '~', text: `the rule of ${change.name} changes, wherever it is assigned` }] : [];
}

function assignmentItems(change: ObjectChange, places: Places, { names }: Detail): Item[] {
  const { added, removed } = listEdits(change, 'notScopes');
  const named = (scopes: readonly string[]): string =>
    listed(
      scopes.map((scope) => places.name(scope)),
      names,
    );
  const subject = places.object(change.id);
  const selects =
    diffsAt(change, 'resourceSelectors').length > 0 ||
    diffsAt(change, 'overrides').some((diff) => JSON.stringify(diff).toLowerCase().includes('resourcelocation'));
  return [
    added.length > 0 && ({ mark: '-', text: `${subject} now leaves out ${named(added)}` } as const),
    removed.length > 0 && ({ mark: '+', text: `${subject} no longer leaves out ${named(removed)}` } as const),
    selects && ({ mark: '~', text: `${subject} selects other regions or kinds of resource` } as const),
  ].flatMap((item) => item || []);
}

function exemptionItems(change: ObjectChange, places: Places, { names }: Detail): Item[] {
  const subject = `${places.object(change.id)}`;
  if (change.action === 'delete') return [{ mark: '-', text: `exemption ends: ${subject}` }];
  const [assignment] = diffsAt(change, 'policyAssignmentId');
  const [expiry] = diffsAt(change, 'expiresOn');
  const term = (value: Json | undefined): string => (value ? `until ${moment(String(value))}` : 'with no end date');
  const members = listEdits(change, 'members');
  if (change.action === 'create') {
    const part = members.added.length > 0 ? `${listed(members.added, names)} in ` : '';
    const waived = `${part}${nameOf(String(assignment?.after))}`;
    const text = `${places.name(change.scope)} becomes exempt from ${waived}, ${term(expiry?.after)}`;
    return [{ mark: '+', text, aside: `by ${change.name}` }];
  }
  const [whole] = diffsAt(change, 'members').filter(({ path }) => path.length === 1);
  const edits = [
    assignment &&
      `moves from ${places.object(String(assignment.before))} to ${places.object(String(assignment.after))}`,
    expiry && `runs ${term(expiry.after)} rather than ${term(expiry.before)}`,
    members.added.length > 0 &&
      `${whole && !whole.before ? 'covers only' : 'also covers'} ${listed(members.added, names)}`,
    members.removed.length > 0 &&
      (whole && !whole.after ? 'covers every member' : `no longer covers ${listed(members.removed, names)}`),
  ].flatMap((edit) => edit || []);
  return edits.length > 0 ? [{ mark: '~', text: `exemption ${subject} ${listed(edits)}` }] : [];
}

function diffsAt({ diffs }: ObjectChange, field: string): FieldDiff[] {
  return diffs.filter(({ path }) => path[0] === field);
}

/** A list differs item by item, or as a whole where one side has none. */
function listEdits(change: ObjectChange, field: string): { added: string[]; removed: string[] } {
  const side = (which: 'before' | 'after'): Set<string> =>
    new Set(diffsAt(change, field).flatMap((diff) => [diff[which] ?? []].flat().map(String)));
  const [before, after] = [side('before'), side('after')];
  return {
    added: [...after].filter((item) => !before.has(item)),
    removed: [...before].filter((item) => !after.has(item)),
  };
}
