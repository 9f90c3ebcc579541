// With `target`, a fault in an object that the run leaves out stops nothing. Whatever the faults may concern is held as
// it is in Azure, so that none can become a deletion, and a fault stops the run again if it concerns what the run needs.

import type { Desired, DesiredObject } from '../model/desired.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { concerns, type Diagnostic, isOfKind, type Origin, type Subject, type Write } from '../model/diagnostics.js';
import { idKey, parseObjectId } from '../model/ids.js';
import { isAssignment, isAttachment, type PolicyObject, withoutReadOnly } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { claimOf, isTwin, originalIdOf } from '../model/stamp.js';
import { isSuspension } from '../model/suspension.js';
import type { Work } from '../model/work.js';
import type { Plan } from '../plan/plan.js';
import { withFullIds } from '../plan/selected-objects.js';
import { asLeftOut, type Selection } from '../plan/selection.js';
import { validate } from '../validate/index.js';

export interface Held {
  readonly desired: Desired;
  /** The errors that were set aside. */
  readonly faults: readonly Diagnostic[];
  /** The keys of the live objects that stand in for what the files say. */
  readonly keys: ReadonlySet<string>;
}

/** An error about some objects, or about a file that could not be read, and not about the project or the tenant. */
export function canBeLeftOut({ severity, code, subject }: Diagnostic): boolean {
  return severity === 'error' && subject?.names !== undefined && code !== 'read-failed';
}

function isAbout({ subject }: Diagnostic, { kind, id }: PolicyObject): boolean {
  return concerns(subject as Subject, { action: 'update', kind, id });
}

/** To take an object out can leave what refers to it at fault, so that goes on until the rest is sound. */
export function* holdingFaulty(
  resolved: Desired,
  live: Live,
  errors: readonly Diagnostic[],
  origin: Origin,
): Work<Held> {
  const faults = [...errors];
  for (let sound = resolved.objects; ; ) {
    sound = sound.filter(({ object }) => !faults.some((fault) => isAbout(fault, object)));
    const held = holding(resolved, sound, live, origin);
    const isSound = (fault: Diagnostic): boolean => sound.some(({ object }) => isAbout(fault, object));
    const more = (yield* validate(held.desired, live)).filter(canBeLeftOut).filter(isSound);
    if (more.length === 0) return { ...held, faults };
    faults.push(...more);
  }
}

function holding(resolved: Desired, sound: readonly DesiredObject[], live: Live, origin: Origin): Omit<Held, 'faults'> {
  const declared = new Set(sound.map(({ object }) => idKey(object.id)));
  const kept = new Set(resolved.kept.ids.map(idKey));
  const others = [...live.objects.values()].filter(
    (each) => claimOf(each, resolved.ownership) === 'ours' && !declared.has(idKey(each.id)) && !isSuspension(each),
  );
  // A twin is all that is left of an object whose replacement was cut short.
  const twins = others.filter(isTwin);
  const idle = twins.filter((each) => !declared.has(idKey(originalIdOf(each))) && !isAttachment(each));
  const held = others.filter((each) => !isTwin(each) && (isAttachment(each) || !kept.has(idKey(each.id))));
  const desired: Desired = {
    ...resolved,
    objects: [...sound, ...held.map((each) => ({ object: withoutReadOnly(each), origin }))],
    grants: resolved.grants.filter(({ assignmentId }) => declared.has(idKey(assignmentId))),
    kept: {
      ...resolved.kept,
      ids: [...resolved.kept.ids, ...idle.map(({ id }) => id)],
      grantsOf: [...resolved.kept.grantsOf, ...[...held, ...idle].filter(isAssignment).map(({ id }) => id)],
    },
  };
  return { desired, keys: new Set(held.map(({ id }) => idKey(id))) };
}

/** Each fault as an error if it concerns the run, and otherwise as a warning. With no plan there is no telling. */
export function judgeFaults(
  { desired, faults, keys }: Held,
  live: Live,
  selection: Selection,
  plan: Plan | undefined,
): Diagnostic[] {
  if (plan === undefined) return [...faults];
  const { target = [] } = withFullIds(selection, desired, live, new Diagnostics());
  const changed = plan.changes.flatMap((change) => (change.kind === 'grant' ? change.assignmentId : change.id));
  const writes = [...target, ...changed].flatMap((id): Write[] => {
    const kind = parseObjectId(id)?.kind;
    // What is held may be declared in a file that was not read. An attachment among them can follow its assignment as it is.
    const isUnknown = keys.has(idKey(id)) && (target.includes(id) || !isAttachment({ kind: kind ?? 'grant' }));
    const isAside = keys.has(idKey(id)) && !isUnknown;
    return kind === undefined || kind === 'grant' || isAside
      ? []
      : [{ kind, id, action: isUnknown ? 'delete' : 'update' }];
  });
  const enforcesAnew = plan.changes.some(({ kind, action }) => kind === 'assignment' && action === 'create');
  return faults.map((fault): Diagnostic => {
    const subject = fault.subject as Subject;
    // A new assignment does not enforce before its exemptions exist, and some may be in that file.
    const mayExempt = enforcesAnew && subject.undeclared && isOfKind(subject, 'exemption');
    if (mayExempt || writes.some((write) => concerns(subject, write))) return fault;
    return asLeftOut(fault);
  });
}
