import type { PublishedPlan, PublishedStep } from '../../deploy/published-plan.js';
import { groupBy } from '../../model/collections.js';
import { idKey, nameOf, sameId, scopeOf } from '../../model/ids.js';
import { isGrant } from '../../model/kinds/index.js';
import { flatMapEach, QUICK, type Work } from '../../model/work.js';
import type { Change, FieldDiff, GrantChange, ObjectChange } from '../../plan/plan.js';
import { comparisonNotes, relationText } from '../comparison.js';
import type { Line, Mark } from '../document/blocks.js';
import type { Places } from '../places.js';
import { counted, listed } from '../wording.js';
import { bridgeNotes, stepsByChange } from './bridges.js';
import { type Detail, fitLines } from './detail.js';
import { diffLines } from './diff-lines.js';
import type { Entry } from './entry.js';
import { kindsText } from './tally.js';

export const ACTION_MARKS: Readonly<Record<Change['action'], Mark>> = {
  create: '+',
  update: '~',
  replace: '±',
  delete: '-',
};

/** What a new object's brief form leaves out: its heading, its consequences or its file say it better. */
const UNREMARKABLE = ['displayName', 'description', 'metadata', 'nonComplianceMessages', 'enforcementMode', 'location'];
const MAX_BRIEF_LINES = 20;
const GRAVITY: readonly Change['action'][] = ['delete', 'replace', 'update', 'create'];

export function objectChanges(plan: PublishedPlan): ObjectChange[] {
  return plan.changes.filter((change) => !isGrant(change));
}

export function* changeEntries(plan: PublishedPlan, places: Places, detail: Detail): Work<Entry[]> {
  const steps = stepsByChange(plan);
  const changes = objectChanges(plan);
  // In a long plan the gravest come first, so that they are neither buried nor cut.
  if (detail.creations === 'none') changes.sort((a, b) => GRAVITY.indexOf(a.action) - GRAVITY.indexOf(b.action));
  const left = new Set(changes.filter(({ action }) => action === 'create').slice(detail.newObjects));
  const tail = left.size > 0 ? [{ scopes: [], text: `… and ${kindsText([...left])} to create, not shown` }] : [];
  const entries = yield* flatMapEach(
    changes,
    (change) => (left.has(change) ? [] : [changeEntry(change, steps.get(idKey(change.id)) ?? [], places, detail)]),
    QUICK,
  );
  return [...entries, ...tail];
}

function changeEntry(change: ObjectChange, steps: readonly PublishedStep[], places: Places, detail: Detail): Entry {
  const { id, action, reasons, costs, adopts, displayName, name, comparison } = change;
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
      ...reasons.map((reason) => `${action === 'replace' ? 'Forced' : 'Needed'} because ${reason.replace(/\.$/, '')}.`),
      ...(comparison
        ? [
            `Compared with what is deployed: ${relationText(comparison).replace(/,$/, '')}.`,
            ...comparisonNotes(comparison),
          ]
        : []),
      ...(costs.length > 0 ? [`Cost: ${listed(costs)}.`] : []),
      ...bridgeNotes(id, steps, places, detail.names),
    ],
    lines: linesOf(change, places, detail),
  };
}

/** One entry for the roles that an identity gains or loses for the same policies, and for its like at other scopes. */
export function roleEntries(changes: readonly Change[], places: Places, { names, causes }: Detail): Entry[] {
  const grants = changes.filter(isGrant);
  const bundles = groupBy(grants, ({ action, assignmentId, scope, neededBy, condition }) =>
    JSON.stringify([action, assignmentId, scope, neededBy, condition]),
  );
  const alike = groupBy(bundles.values(), (bundle) =>
    JSON.stringify(
      bundle.map((each) => [
        each.action,
        each.role,
        each.neededBy,
        each.condition,
        nameOf(each.assignmentId),
        targetOf(each),
      ]),
    ),
  );
  return [...alike.values()].map((group) => {
    const all = group.flat();
    const change = all[0] as GrantChange;
    const { action, neededBy, parameters, condition } = change;
    const asker = neededBy.length > 0 ? `needed by ${places.policies(neededBy, names)}` : 'listed under its roles';
    const cause = parameters ? `${asker}, whose ${listed(parameters, names)} points there` : asker;
    return {
      change,
      scopes: all.flatMap(({ scope, assignmentId }) => [scope, scopeOf(assignmentId)]),
      assignments: [...new Set(all.map(({ assignmentId }) => assignmentId))],
      roles: [...new Set(all.map(({ roleName }) => roleName))],
      grants: all.length,
      mark: ACTION_MARKS[change.action],
      text: grantTitle(all, places, names) + (action === 'create' && causes ? `, ${cause}` : ''),
      ...(condition && { notes: [`Under the condition: ${condition}`] }),
    };
  });
}

export function changeTitle(change: Change, places: Places): string {
  return isGrant(change) ? grantTitle([change], places) : `${change.action} ${change.kind} ${places.object(change.id)}`;
}

/** The scope of a grant, where it is not the assignment's own. */
function targetOf({ scope, assignmentId }: GrantChange): string | undefined {
  return sameId(scope, scopeOf(assignmentId)) ? undefined : scope;
}

function grantTitle(grants: readonly GrantChange[], places: Places, names?: number): string {
  const first = grants[0] as GrantChange;
  const roles = listed([...new Set(grants.map(({ roleName }) => roleName))]);
  const homes = listed([...new Set(grants.map(({ assignmentId }) => places.name(scopeOf(assignmentId))))], names);
  const target = targetOf(first);
  const held = target === undefined ? roles : `${roles} on ${places.name(target)}`;
  const verbs = {
    create: `grants ${held} to`,
    update: `changes the condition on ${held} for`,
    delete: `revokes ${held} from`,
  };
  return `${verbs[first.action]} ${nameOf(first.assignmentId)} at ${homes}`;
}

function linesOf({ action, kind, diffs }: ObjectChange, places: Places, { creations, width }: Detail): Line[] {
  const saysWhatItDoes = ({ path: [field] }: FieldDiff): boolean =>
    kind === 'set' ? field === 'members' : kind !== 'definition' && !UNREMARKABLE.includes(String(field));
  const isShown = (diff: FieldDiff): boolean =>
    action !== 'create' || creations === 'all' || (creations === 'brief' && saysWhatItDoes(diff));
  const lines = diffs.filter(isShown).flatMap((diff) => diffLines(diff, places));
  return action === 'create' && creations === 'brief' ? fitLines(lines, MAX_BRIEF_LINES, width) : lines;
}
