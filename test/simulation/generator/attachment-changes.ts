// Edits to exemptions and enrollments, in the manner of policy-changes.ts.
import { reaches } from './assignment-changes.js';
import { addEnrollment, addExemption, EXPIRIES, restateByPolicy } from './draw.js';
import { onOne, removing, reword } from './policy-changes.js';
import { assignmentNamed, assignmentsApplying, memberKeysIn, policyOfKey } from './project.js';
import { atOrBeneath } from './tenant.js';

/** Runs an edit on one that names an assignment. */
const onPlain = (kind, edit) => onOne(kind, (attachment, draw) => !attachment.policy && edit(attachment, draw));

function changesOf(noun, add) {
  const kind = `${noun}s`;
  return {
    [`${noun} added`]: (draw) => add(draw)?.name,
    [`${noun} removed`]: removing(kind),
    [`${noun} reworded`]: onOne(kind, reword),
    [`${noun} renamed`]: onOne(kind, (attachment, { fresh }) => {
      attachment.name = fresh('e');
      return `to ${attachment.name}`;
    }),
    [`${noun} moved`]: onOne(kind, (attachment, { project, random }) => {
      const { assignment, policy, scope } = attachment;
      const [{ scopes }] = policy
        ? assignmentsApplying(project, policy, scope)
        : [assignmentNamed(project, assignment)];
      attachment.scope = random.pick(scopes.flatMap(atOrBeneath));
      return `to ${attachment.scope}`;
    }),
    [`${noun} given another assignment`]: onPlain(kind, (attachment, { project, random }) => {
      const isOther = (one) => one.name !== attachment.assignment && reaches(one, attachment.scope);
      const other = random.pick(project.assignments.filter(isOther));
      if (!other) return false;
      attachment.assignment = other.name;
      if (noun === 'enrollment') other.enroll = true;
      delete attachment.members;
      return `now ${other.name}`;
    }),
    [`${noun} members changed`]: onPlain(kind, (attachment, { project, random }) => {
      const members = memberKeysIn(project, assignmentNamed(project, attachment.assignment).target);
      if (members.length < 2) return false;
      attachment.members = random.chance(0.3) ? undefined : random.some(members, 1, 2);
      return `to ${attachment.members ?? 'all'}`;
    }),
    [`${kind} trade members`]: onPlain(kind, (attachment, { project, random }) => {
      const others = project[kind].filter(({ assignment }) => assignment === attachment.assignment);
      const other = random.pick(others.filter(({ members }) => `${members}` !== `${attachment.members}`));
      if (!other) return false;
      [attachment.members, other.members] = [other.members, attachment.members];
      return `with ${other.name}`;
    }),
  };
}

export const ATTACHMENT_CHANGES = {
  ...changesOf('exemption', addExemption),
  ...changesOf('enrollment', addEnrollment),
  'enrollment traded for an assignment': onOne('enrollments', (enrollment, { project, fresh }) => {
    const assignment = structuredClone(assignmentNamed(project, enrollment.assignment));
    const name = fresh('a');
    project.assignments.push({
      ...assignment,
      name,
      scopes: [enrollment.scope],
      enroll: undefined,
      previously: undefined,
    });
    project.enrollments = project.enrollments.filter((other) => other !== enrollment);
    return `named ${name}`;
  }),
  'notScopes traded for an exemption': onOne('assignments', (assignment, { project, fresh }) => {
    const scope = assignment.notScopes.pop();
    if (!scope) return false;
    project.exemptions.push({ name: fresh('e'), scope, assignment: assignment.name, category: 'Waiver' });
    return `at ${scope}`;
  }),
  'exemption traded for notScopes': onPlain('exemptions', (exemption, { project }) => {
    const assignment = assignmentNamed(project, exemption.assignment);
    if (assignment.scopes.includes(exemption.scope)) return false;
    assignment.notScopes.push(exemption.scope);
    project.exemptions = project.exemptions.filter((other) => other !== exemption);
    return `of ${assignment.name}`;
  }),
  'exemption of a policy added': (draw) => {
    const exemption = addExemption(draw);
    return exemption && restateByPolicy(exemption, draw).name;
  },
  'exemption restated by policy': onPlain('exemptions', (exemption, draw) => restateByPolicy(exemption, draw).policy),
  'exemption restated by assignment': onOne('exemptions', (exemption, { project, random }) => {
    const { policy, scope } = exemption;
    if (!policy) return false;
    const { name, target } = random.pick(assignmentsApplying(project, policy, scope));
    exemption.assignment = name;
    if (target !== policy)
      exemption.members = memberKeysIn(project, target).filter((key) => policyOfKey(key) === policy);
    delete exemption.policy;
    return name;
  }),
  'exemption expiry changed': onOne('exemptions', (exemption, { random }) => {
    const choices = [undefined, ...Object.values(EXPIRIES)];
    exemption.expiresOn = random.pick(choices.filter((choice) => choice !== exemption.expiresOn));
    return `to ${exemption.expiresOn ?? 'never'}`;
  }),
};
