// Edits to resource selectors, in the manner of policy-changes.ts.

import { onOne } from './policy-changes.js';
import { addCopy, attachmentsOf } from './project.js';
import { commonValues, DIMENSIONS, drawManySelectors, drawSelector, drawSelectors, opposite } from './selectors.js';

function redraw(object, { random }) {
  object.selectors = object.selectors && random.chance(0.5) ? undefined : drawSelectors(random);
}

function addOrRemoveValue({ selectors }, { random }) {
  if (!selectors) return false;
  const [dimension, selector] = random.pick(Object.entries(random.pick(selectors)));
  const [[operator, values]] = Object.entries(selector);
  const value = random.pick(commonValues(dimension).filter((one) => `${values}` !== one));
  selector[operator] = values.includes(value) ? values.filter((one) => one !== value) : [...values, value];
  return `${operator} ${selector[operator]}`;
}

/** Narrows an object, and gives a copy that selects the rest of what it did. */
function splitOff(object, random, name) {
  const entries = object.selectors ?? [{}];
  const dimension = random.pick(DIMENSIONS.filter((one) => entries.every((entry) => !entry[one])));
  if (!dimension) return undefined;
  const selector = drawSelector(random, dimension);
  const narrowed = (by) => entries.map((entry) => structuredClone({ ...entry, [dimension]: by }));
  object.selectors = narrowed(selector);
  return { ...structuredClone(object), name, selectors: narrowed(opposite(selector)) };
}

/** With another object that has the same value for `key`, if there is one. */
function trade(kind, key) {
  return onOne(kind, (object, { project, random }) => {
    const others = project[kind].filter(
      ({ selectors }) => JSON.stringify(selectors) !== JSON.stringify(object.selectors),
    );
    const other = random.pick(others.filter((one) => one[key] === object[key])) ?? random.pick(others);
    if (!other) return false;
    [object.selectors, other.selectors] = [other.selectors, object.selectors];
    return `with ${other.name}`;
  });
}

const attachmentChanges = (noun, kind = `${noun}s`) => ({
  [`${noun} selectors changed`]: onOne(kind, redraw),
  [`${noun} selector value added or removed`]: onOne(kind, addOrRemoveValue),
  [`${noun} split by region or type`]: onOne(kind, (attachment, { project, random, fresh }) => {
    const part = splitOff(attachment, random, fresh('e'));
    if (!part) return false;
    project[kind].push(part);
    return `leaves the rest to ${part.name}`;
  }),
  [`${kind} trade selectors`]: trade(kind, 'assignment'),
});

export const SELECTOR_CHANGES = {
  'assignment selectors changed': onOne('assignments', redraw),
  'assignment selector value added or removed': onOne('assignments', addOrRemoveValue),
  'assignment split by region or type': onOne('assignments', (assignment, { project, random, fresh }) => {
    const part = splitOff(assignment, random, fresh('a'));
    if (!part) return false;
    project.assignments.push({ ...part, previously: undefined });
    for (const attachment of attachmentsOf(project, assignment)) {
      addCopy(project, attachment, { name: fresh('e'), assignment: part.name });
    }
    return `leaves the rest to ${part.name}`;
  }),
  'assignments trade selectors': trade('assignments', 'target'),
  ...attachmentChanges('exemption'),
  ...attachmentChanges('enrollment'),
  'many selectors given': (draw) =>
    onOne(draw.random.pick(['assignments', 'exemptions']), (object) => {
      object.selectors = drawManySelectors(draw.random);
    })(draw),
};
