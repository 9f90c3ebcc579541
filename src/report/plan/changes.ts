import { groupBy } from '../../model/collections.js';
import { idKey, nameOf, sameId, scopeOf } from '../../model/ids.js';
import type { Change, FieldDiff, GrantChange, ObjectChange, Plan } from '../../plan/plan.js';
import type { Item, Line, Mark } from '../document/blocks.js';
import type { Places } from '../places.js';
import { counted, listed } from '../wording.js';
import { bridgeNotes, stepsByChange } from './bridges.js';
import type { Detail } from './detail.js';
import { diffLines } from './diff-lines.js';

/** An item with what a page's filters need to know of it. */
export interface Entry extends Item {
  readonly scopes: readonly string[];
  readonly change?: Change;
}

export const ACTION_MARKS: Readonly<Record<Change['action'], Mark>> = {
  create: '+',
  update: '~',
  replace: '±',
  delete: '-',
};

/** What a new object's brief form leaves out: its heading, its consequences or its file say it better. */
const UNREMARKABLE = ['displayName', 'description', 'metadata', 'nonComplianceMessages', 'enforcementMode', 'location'];

export function objectChanges(plan: Plan): ObjectChange[] {
  return plan.changes.filter((change) => change.kind !== 'grant');
}

export function changeEntries(plan: Plan, places: Places, detail: Detail): Entry[] {
  const steps = stepsByChange(plan);
  return objectChanges(plan).map((change) => {
    const { id, action, reasons, costs, adopts, displayName, name } = change;
    const members = change.diffs.filter(({ path }) => path[0] === 'members').length;
    const size = action === 'create' && change.kind === 'set' && counted(members, 'member');
    return {
      change,
      scopes: [change.scope],
      mark: ACTION_MARKS[action],
      text: changeTitle(change, places),
      aside: [displayName !== name && displayName, size].filter(Boolean).join(' · '),
      notes: [
        ...(adopts ? ['It exists already, and is adopted.'] : []),
        ...reasons.map(
          (reason) => `${action === 'replace' ? 'Forced' : 'Needed'} because ${reason.replace(/\.$/, '')}.`,
        ),
        ...(costs.length > 0 ? [`Cost: ${listed(costs)}.`] : []),
        ...bridgeNotes(id, steps.get(idKey(id)) ?? [], places, detail.names),
      ],
      lines: linesOf(change, detail),
    };
  });
}

/** One entry for the roles that an identity gains, or loses, at one scope for the same policies. */
export function roleEntries(changes: readonly Change[], places: Places, { names }: Detail): Entry[] {
  const grants = changes.filter((change) => change.kind === 'grant');
  const groups = groupBy(grants, ({ action, assignmentId, scope, neededBy }) =>
    JSON.stringify([action, assignmentId, scope, neededBy]),
  );
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map((change) => {
      const roles = listed(group.map(({ roleName }) => roleName));
      const cause =
        change.neededBy.length > 0 ? `needed by ${listed(change.neededBy, names)}` : 'listed under its roles';
      return {
        change,
        scopes: [change.scope, scopeOf(change.assignmentId)],
        mark: ACTION_MARKS[change.action],
        text: grantTitle(change, roles, places) + (change.action === 'create' ? `, ${cause}` : ''),
      };
    }),
  );
}

export function changeTitle(change: Change, places: Places): string {
  if (change.kind === 'grant') return grantTitle(change, change.roleName, places);
  return `${change.action} ${change.kind} ${places.object(change.id)}`;
}

function grantTitle({ action, assignmentId, scope }: GrantChange, roles: string, places: Places): string {
  const holder = sameId(scope, scopeOf(assignmentId)) ? nameOf(assignmentId) : `${places.object(assignmentId)},`;
  const deed = action === 'create' ? `grants ${roles} to` : `revokes ${roles} from`;
  return `${deed} ${holder} ${holder.endsWith(',') ? 'on' : 'at'} ${places.name(scope)}`;
}

function linesOf({ action, kind, diffs }: ObjectChange, { creations }: Detail): Line[] {
  if (action !== 'create' || creations === 'all') return diffs.flatMap(diffLines);
  const saysWhatItDoes = ({ path: [field] }: FieldDiff): boolean =>
    kind === 'set' ? field === 'members' : kind !== 'definition' && !UNREMARKABLE.includes(String(field));
  return creations === 'none' ? [] : diffs.filter(saysWhatItDoes).flatMap(diffLines);
}
