// A case is a first deployment and then a few transitions. Each transition is some outside events, perhaps some runs
// that are killed or partial, and one last run that must finish the job. Some cases end with `destroy`.

import { Random } from '../random.js';
import { ASSIGNMENT_CHANGES } from './assignment-changes.js';
import { ATTACHMENT_CHANGES } from './attachment-changes.js';
import { drawProject } from './draw.js';
import { POLICY_CHANGES } from './policy-changes.js';
import { emptyProject, isEffect, KINDS, keyOf } from './project.js';
import { repair } from './repair.js';
import { SELECTOR_CHANGES } from './selector-changes.js';
import { VERSION_CHANGES } from './version-changes.js';

export const CHANGES = {
  ...POLICY_CHANGES,
  ...ASSIGNMENT_CHANGES,
  ...ATTACHMENT_CHANGES,
  ...SELECTOR_CHANGES,
  ...VERSION_CHANGES,
};
const TRANSITIONS = 5;

/** How likely each event is before a transition. running/outsiders.ts carries them out. */
export const EVENTS = {
  'foreign exemption': 0.3,
  'second foreign exemption': 0.1,
  'foreign exemption with selectors': 0.08,
  'expired foreign exemption': 0.05,
  suspension: 0.2,
  'expired suspension': 0.06,
  'foreign enrollment': 0.3,
  'foreign grant': 0.1,
  'foreign grant of a needed role': 0.04,
  "another owner's objects": 0.1,
  'foreign assignment on a shared identity': 0.04,
  'foreign assignment of our policy': 0.02,
  'portal edit': 0.1,
  'portal deletion': 0.06,
  'stamp removed': 0.03,
  'a month passes': 0.05,
  'resource group created': 0.06,
  'resource group deleted': 0.03,
  'subscription removed': 0.015,
  'subscription disabled': 0.015,
  'subscription moved away': 0.015,
};

const WEATHER = {
  lag: 0.75,
  latency: 0.85,
  throttling: 0.25,
  faults: 0.4,
  paging: 0.15,
  flapping: 0.15,
  cache: 0.3,
  'long lag': 0.25,
  'saved plans': 0.08,
  'no review': 0.1,
};
const SPLITS = [
  KINDS,
  ['roles'],
  ['exemptions'],
  ['enrollments'],
  ['definitions', 'sets'],
  ['assignments'],
  ['assignments', 'roles'],
];
const DETAILS = [
  'notScopes',
  'overrides',
  'roles',
  'identity',
  'selectors',
  'versionOverrides',
  'pin',
  'mode',
  'messageFor',
  'off',
  'enroll',
  'expiresOn',
  'terse',
];

/** Draws one case. Every part has a label, and a label in `without` leaves that part out and the others as they are. */
class Drawing {
  labels = new Set();
  #seed;
  #without;

  constructor(seed, without) {
    this.#seed = seed;
    this.#without = new Set(without);
  }

  random(label) {
    return new Random(this.#seed, label);
  }

  keeps(label) {
    if (!this.#without.has(label)) this.labels.add(label);
    return !this.#without.has(label);
  }

  chosen(prefix, chances) {
    const random = this.random(prefix);
    const drawn = Object.keys(chances).filter((name) => random.chance(chances[name]));
    return drawn.filter((name) => this.keeps(`${prefix}.${name.replace(/\W+/g, '-')}`));
  }

  /** Kinds are drawn evenly. One that finds no place, or changes nothing, gives way to another. */
  changed(original, prefix, tag) {
    let project = original;
    const changes = [];
    for (let index = this.random(prefix).pick([1, 1, 1, 2, 2, 3, 4, 6]); index > 0; index--) {
      if (!this.keeps(`${prefix}.change${index}`)) continue;
      const random = this.random(`${prefix}.change${index}`);
      for (const kind of random.shuffled(Object.keys(CHANGES))) {
        const draw = { project: structuredClone(project), random, fresh: namer(`-${tag}${index}`) };
        const detail = CHANGES[kind](draw);
        if (!detail || JSON.stringify(repair(draw.project)) === JSON.stringify(project)) continue;
        project = draw.project;
        changes.push({ kind, detail: detail.trim() });
        break;
      }
    }
    return { project, changes };
  }

  /** The project less the objects, members and details that are left out. */
  pruned(original) {
    const project = structuredClone(original);
    for (const kind of KINDS) {
      project[kind] = project[kind].filter(({ name }) => this.keeps(name));
      for (const object of project[kind]) {
        const keeps = (part) => this.keeps(`${object.name}.${part}`);
        if (kind === 'sets') object.members = object.members.filter((member) => keeps(keyOf(member).replace('#', '-')));
        for (const name of Object.keys(object.parameters ?? {})) {
          if (!isEffect(object.parameters[name]) && !keeps(name)) delete object.parameters[name];
        }
        for (const key of kind === 'definitions' ? ['mode'] : DETAILS) {
          if (!object[key] || object[key].length === 0 || keeps(key)) continue;
          object[key] = ['notScopes', 'overrides', 'roles'].includes(key) ? [] : undefined;
        }
      }
    }
    return repair(project);
  }
}

function namer(suffix) {
  const counts = {};
  return (prefix) => {
    counts[prefix] = (counts[prefix] ?? 0) + 1;
    return `${prefix}${counts[prefix]}${suffix}`.replace(prefix.length > 1 || prefix === 'p' ? '-' : '', '');
  };
}

function interruptions(drawing, prefix, from, to) {
  const random = drawing.random(`${prefix}.runs`);
  const kill = () => ({ at: random.next(), afterEffect: random.chance(0.5) });
  const names = [from, to].flatMap((project) => KINDS.flatMap((kind) => project[kind].map(({ name }) => name)));
  const style = random.next();
  const runs = [];
  if (style < 0.4) runs.push({ kill: kill() }, ...(random.chance(0.2) ? [{ kill: kill() }] : []));
  else if (style < 0.47) runs.push(...random.some(SPLITS, 1, 2).map((only) => ({ only })));
  else if (style < 0.52) runs.push({ skip: random.some([...new Set(names)], 1, 2) });
  else if (style < 0.54) runs.push({ only: KINDS, alternates: true });
  else if (style < 0.64) runs.push({ target: random.some([...new Set(names)], 1, 3) });
  return runs.filter((_, index) => drawing.keeps(`${prefix}.run${index + 1}`));
}

function drawTransition(drawing, number, from, { project, changes }) {
  const prefix = `t${number}`;
  const random = drawing.random(`${prefix}.ending`);
  const runs = interruptions(drawing, prefix, from, project).map((run) => ({ ...run, project }));
  let last = { project, changes: [], ending: 'same' };
  const ending = random.pick(['same', 'same', 'reverted', 'third']);
  if (runs.some(({ kill }) => kill) && ending !== 'same' && drawing.keeps(`${prefix}.${ending}`)) {
    const third = () => drawing.changed(project, `${prefix}.third`, `${number}x`);
    last = ending === 'third' ? { ...third(), ending } : { project: from, changes: [], ending };
  }
  const settle = random.chance(0.15) && drawing.keeps(`${prefix}.settle`) ? 600_000 : undefined;
  return {
    number,
    events: number === 0 ? [] : drawing.chosen(prefix, EVENTS),
    changes: [...changes, ...last.changes],
    ending: last.ending,
    runs: [...runs, { project: last.project }].map((run) => ({ ...run, settle })),
  };
}

/** A `destroy` that is killed is finished, or else undone by an `apply`. */
function drawDestruction(drawing, number, project) {
  const prefix = `t${number}`;
  const random = drawing.random(`${prefix}.runs`);
  const kill = { at: random.next(), afterEffect: random.chance(0.5) };
  const [isKilled, isReverted] = [random.chance(0.5), random.chance(0.25)];
  const killed = isKilled && drawing.keeps(`${prefix}.run1`) ? [{ project, destroys: true, kill }] : [];
  const reverts = killed.length > 0 && isReverted && drawing.keeps(`${prefix}.reverted`);
  return {
    number,
    events: drawing.chosen(prefix, EVENTS),
    changes: [],
    ending: reverts ? 'reverted' : 'same',
    runs: [...killed, { project, destroys: !reverts }],
  };
}

export function generateCase(seed, without = []) {
  const drawing = new Drawing(seed, without);
  const weather = drawing.chosen('weather', WEATHER);
  const first = drawProject(drawing.random('project'), namer(''));
  const transitions = [];
  let project = emptyProject();
  for (let number = 0; number <= TRANSITIONS; number++) {
    const next = number === 0 ? { project: first, changes: [] } : drawing.changed(project, `t${number}`, number);
    const transition = drawTransition(drawing, number, project, next);
    // The first deployment is never undone, so that there is something to change.
    if (number === 0) transition.runs.at(-1).project = first;
    if (number === 0) Object.assign(transition, { changes: [], ending: 'same' });
    project = transition.runs.at(-1).project;
    // A transition that is left out still leaves its mark on the files: the next one starts from what it made.
    if (drawing.keeps(`t${number}`)) transitions.push(transition);
  }
  if (drawing.random('destroy').chance(0.15) && drawing.keeps(`t${TRANSITIONS + 1}`)) {
    transitions.push(drawDestruction(drawing, TRANSITIONS + 1, transitions.at(-1)?.runs.at(-1).project ?? project));
  }
  const pruned = new Map();
  for (const run of transitions.flatMap(({ runs }) => runs)) {
    if (!pruned.has(run.project)) pruned.set(run.project, drawing.pruned(run.project));
    run.project = pruned.get(run.project);
  }
  return { seed, without, weather, transitions, labels: [...drawing.labels] };
}
