// Notes on what belongs to others and bears on what this run changes.

import type { Code } from '../model/codes.js';
import { groupBy } from '../model/collections.js';
import { type Diagnostic, subjectOf } from '../model/diagnostics.js';
import { idKey, nameOf } from '../model/ids.js';
import { grantKey } from '../model/kinds/grant.js';
import { referencesOf } from '../model/kinds/index.js';
import { roleName } from '../model/roles.js';
import { claimOf, grantMadeFor } from '../model/stamp.js';
import { isSuspension } from '../model/suspension.js';
import { someOf } from '../model/wording.js';
import type { PlanContext } from './context.js';
import { othersAttachments } from './others-attachments.js';
import { changesSubstance, lastingPrincipal, ofKind } from './transitions.js';

const MAX_NAMED = 10;

export function describeNeighbours(context: PlanContext): Diagnostic[] {
  return [...attachmentsOnOurs(context), ...grantsToOurs(context), ...usersOfOurs(context)];
}

function note(id: string, code: Code, lead: string, items: readonly string[]): Diagnostic[] {
  const message = `${lead}: ${someOf(items.toSorted(), MAX_NAMED)}.`;
  return items.length === 0 ? [] : [{ severity: 'note', code, message, subject: subjectOf(id) }];
}

function attachmentsOnOurs(context: PlanContext): Diagnostic[] {
  const others = othersAttachments(context);
  return ofKind(context.transitions, 'assignment').flatMap(({ key, id, desired }) => {
    const attachments = ((desired && others.get(key)) || []).filter((each) => !isSuspension(each));
    const byKind = groupBy(attachments, ({ kind }) => kind);
    return [...byKind].flatMap(([kind, some]) =>
      note(
        id,
        `others-${kind}s`,
        `The assignment ${nameOf(id)} has ${kind}s that are not ours`,
        some.map((each) => each.id),
      ),
    );
  });
}

function grantsToOurs({ live, desired, transitions }: PlanContext): Diagnostic[] {
  const others = [...live.grants.values()].filter((grant) => grantMadeFor(grant, desired.ownership) === undefined);
  const byPrincipal = groupBy(others, (grant) => grant.principalId);
  const needed = new Set(desired.grants.map(({ scope, assignmentId, role }) => grantKey(scope, assignmentId, role)));
  return ofKind(transitions, 'assignment').flatMap((transition) => {
    const held = byPrincipal.get(lastingPrincipal(transition) ?? '') ?? [];
    const grants = held.filter(({ scope, role }) => !needed.has(grantKey(scope, transition.id, role)));
    const lead = `The identity of ${nameOf(transition.id)} keeps roles that others granted`;
    return note(
      transition.id,
      'others-grants',
      lead,
      grants.map(({ role, scope }) => `${roleName(role)} at ${scope}`),
    );
  });
}

function usersOfOurs({ live, desired, transitions }: PlanContext): Diagnostic[] {
  const others = [...live.objects].filter(
    ([key, object]) => !transitions.has(key) && claimOf(object, desired.ownership) !== 'ours',
  );
  const uses = others.flatMap(([, object]) => referencesOf(object).map((id) => ({ key: idKey(id), user: object.id })));
  const users = groupBy(uses, (use) => use.key);
  return [...ofKind(transitions, 'definition'), ...ofKind(transitions, 'set')].flatMap((transition): Diagnostic[] => {
    const { key, id, kind } = transition;
    if (!transition.live || !changesSubstance(transition)) return [];
    return note(
      id,
      'others-references',
      `The change to the ${kind} ${nameOf(id)} also reaches`,
      users.get(key)?.map(({ user }) => user) ?? [],
    );
  });
}
