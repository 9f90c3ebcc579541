// What a new project's first plan would do other than stamping what is there.

import type { Code } from '../model/codes.js';
import { groupBy } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { idKey, nameOf, scopeOf } from '../model/ids.js';
import type { Live } from '../model/live.js';
import type { GrantChange, ObjectChange, Plan } from '../plan/plan.js';

interface FirstPlan {
  readonly plan?: Plan;
  readonly desired: Desired;
  readonly live: Live;
}

const READ_THE_PLAN = 'Read the plan before you apply it.';

/** `marks` are the metadata keys by which a former owner knew its objects. */
export function beyondStamps({ plan, desired, live }: FirstPlan, marks: readonly string[]): Diagnostic[] {
  const files = new Map(desired.objects.map(({ object, origin }) => [idKey(object.id), origin.file]));
  const warning = (code: Code, id: string, message: string, remedy: string): Diagnostic => {
    const file = files.get(idKey(id));
    return { severity: 'warning', code, message, remedy, ...(file && { file }) };
  };
  const changes = plan?.changes ?? [];
  const objects = changes.filter((change) => change.kind !== 'grant');
  const created = objects.filter(({ action }) => action === 'create');
  const grants = changes
    .filter((change) => change.kind === 'grant')
    .filter(({ action, assignmentId }) => action === 'create' && live.objects.has(idKey(assignmentId)));
  const creations = `Azure lacks ${created.length} of the objects of ${desired.ownership.environment}, so the first apply would create them.`;
  return [
    ...(created.length > 0 ? [warning('not-deployed', '', creations, READ_THE_PLAN)] : []),
    ...objects.flatMap((change) => {
      const message = changeText(change, marks);
      return message ? [warning('more-than-stamps', change.id, message, READ_THE_PLAN)] : [];
    }),
    ...[...groupBy(grants, ({ assignmentId }) => assignmentId)].map(([id, lacking]) =>
      warning(
        'role-lacking',
        id,
        lackingRolesText(id, lacking),
        'To put that off, apply with --only definitions,sets,assignments,exemptions,enrollments.',
      ),
    ),
  ];
}

function changeText({ action, id, diffs }: ObjectChange, marks: readonly string[]): string | undefined {
  if (action === 'create') return undefined;
  if (action !== 'update') return `The first apply would ${action} ${id}.`;
  const edited = diffs.filter(({ path: [top, key] }) => top !== 'metadata' || !marks.includes(String(key)));
  const fields = [...new Set(edited.map(({ path }) => path.filter((step) => typeof step === 'string').join('.')))].join(
    ', ',
  );
  return edited.length > 0 ? `The first apply would change ${fields} in ${id}.` : undefined;
}

function lackingRolesText(assignmentId: string, grants: readonly GrantChange[]): string {
  const [{ roleName, scope }, ...others] = grants as [GrantChange, ...GrantChange[]];
  const more = others.length > 0 ? `, and ${others.length} more` : '';
  const holder = `${nameOf(assignmentId)} at ${nameOf(scopeOf(assignmentId))}`;
  return `The first apply would give ${holder} a role that its identity lacks: ${roleName} at ${scope}${more}.`;
}
