// A case and its outcome as text.
import { memberValues } from './generator/bodies.js';
import { emptyProject } from './generator/project.js';
import { abbreviated } from './generator/tenant.js';

const MOST_BREACHES = 6;

function compact(value) {
  if (Array.isArray(value)) return `[${value.map(compact).join(', ')}]`;
  if (typeof value !== 'object') return String(value);
  const isShown = ([, inner]) => inner !== undefined && (typeof inner !== 'object' || Object.keys(inner).length > 0);
  const entries = Object.entries(value).filter(isShown);
  return `{${entries.map(([key, inner]) => `${key}: ${compact(inner)}`).join(', ')}}`;
}

function linesOf({ definitions, sets, assignments, exemptions, enrollments }) {
  const line =
    (noun) =>
    ({ name, ...rest }) =>
      `${noun} ${name} ${compact(rest)}`;
  const member = (set) => (one) =>
    `${set.terse ? '' : `${one.referenceId}=`}${one.policy}${one.second ? '#2' : ''}${one.pin ? `@${one.pin}` : ''}${compact(memberValues(one))}`;
  return [
    ...definitions.map(line('definition')),
    ...sets.map((set) => ({ ...set, members: set.members.map(member(set)) })).map(line('set')),
    ...assignments.map(line('assignment')),
    ...exemptions.map(line('exemption')),
    ...enrollments.map(line('enrollment')),
  ];
}

function projectLines({ transitions }, reached) {
  let earlier = linesOf(emptyProject());
  return transitions.slice(0, transitions.indexOf(reached) + 1).flatMap(({ number, runs }) =>
    runs.flatMap(({ project }, index) => {
      const [before, after] = [earlier, linesOf(project)];
      earlier = after;
      const differences = [
        ...before.filter((line) => !after.includes(line)).map((line) => `  - ${line}`),
        ...after.filter((line) => !before.includes(line)).map((line) => `  + ${line}`),
      ];
      return differences.length > 0 ? [`Files for run ${index + 1} of transition ${number}`, ...differences] : [];
    }),
  );
}

export function replayCommand({ seed, without }) {
  return `npm run simulate -- --seed ${seed}${without.length > 0 ? ` --without ${without.join(',')}` : ''}`;
}

export function describeCase({ simulated, breaches, trace, reached }) {
  const lines = [
    `Seed ${simulated.seed}, with ${simulated.weather.join(', ') || 'a calm network'}`,
    ...projectLines(simulated, reached),
    ...trace,
    ...breaches.slice(0, MOST_BREACHES).map(({ kind, message }) => `BREACH ${kind}\n  ${message}`),
    ...(breaches.length > MOST_BREACHES ? [`and ${breaches.length - MOST_BREACHES} more`] : []),
    ...(breaches.length === 0 ? ['Every guarantee held.'] : []),
  ];
  return `${abbreviated(lines.join('\n'))}\nReplay: ${replayCommand(simulated)}`;
}
