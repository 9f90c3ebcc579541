// Consequences that no effect or value shows: where assignments reach, what is exempt, and what rules say.
import { nameOf } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import type { FieldDiff, ObjectChange, Plan } from '../../plan/plan.js';
import type { Item } from '../document/blocks.js';
import type { Places } from '../places.js';
import { listed, moment } from '../wording.js';
import { type Entry, objectChanges } from './changes.js';
import type { Detail } from './detail.js';
import { ringItems } from './rings.js';

export function coverageEntries(plan: Plan, places: Places, detail: Detail): Entry[] {
  const changes = objectChanges(plan);
  const bodies = new Map(
    plan.steps.flatMap((step) => (step.action === 'write' ? [[step.objectId, step.body] as const] : [])),
  );
  const reach = changes.flatMap((change) => {
    const body = bodies.get(change.id);
    const rings = body?.kind === 'assignment' ? ringItems(change, body, places, detail.names) : [];
    return [...rings, ...itemsOf(change, places, detail)].map((item) => ({ ...item, scopes: [change.scope] }));
  });
  const rewritten = changes.filter(
    (change) => isEdit(change) && ['policyRule', 'mode'].some((field) => diffsAt(change, field).length > 0),
  );
  const named = listed(
    rewritten.map(({ name }) => name),
    detail.names,
  );
  const text =
    rewritten.length > 1
      ? `the rules of ${named} change, wherever they are assigned`
      : `the rule of ${named} changes, wherever it is assigned`;
  return rewritten.length === 0 ? reach : [...reach, { mark: '~', text, scopes: rewritten.map(({ scope }) => scope) }];
}

function isEdit({ action }: ObjectChange): boolean {
  return action === 'update' || action === 'replace';
}

function itemsOf(change: ObjectChange, places: Places, detail: Detail): Item[] {
  if (change.kind === 'exemption') return exemptionItems(change, places, detail);
  return change.kind === 'assignment' && isEdit(change) ? assignmentItems(change, places, detail) : [];
}

function assignmentItems(change: ObjectChange, places: Places, { names }: Detail): Item[] {
  const { added, removed } = listEdits(change, 'notScopes');
  const named = (scopes: readonly string[]): string =>
    listed(
      scopes.map((scope) => places.name(scope)),
      names,
    );
  const subject = places.object(change.id);
  return [
    added.length > 0 && ({ mark: '-', text: `${subject} now leaves out ${named(added)}` } as const),
    removed.length > 0 && ({ mark: '+', text: `${subject} no longer leaves out ${named(removed)}` } as const),
  ].flatMap((item) => item || []);
}

function exemptionItems(change: ObjectChange, places: Places, { names }: Detail): Item[] {
  const subject = places.object(change.id);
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
  const { added, removed } = members;
  // Under another assignment the same policies may have other reference IDs.
  const isRenaming = assignment !== undefined && added.length > 0 && added.length === removed.length;
  const [more, fewer] = [listed(added, names), listed(removed, names)];
  const edits = [
    assignment &&
      `moves from ${places.object(String(assignment.before))} to ${places.object(String(assignment.after))}`,
    expiry && `runs ${term(expiry.after)} rather than ${term(expiry.before)}`,
    isRenaming && `names ${more} in place of ${fewer}`,
    !isRenaming && more && `${whole && !whole.before ? 'covers only' : 'also covers'} ${more}`,
    !isRenaming && fewer && (whole && !whole.after ? 'covers every member' : `no longer covers ${fewer}`),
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
