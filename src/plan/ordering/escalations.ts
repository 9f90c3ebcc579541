import { uniqueBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import type { Breach, Guard } from '../coverage/guard.js';
import { departingMembers } from '../scripts/interim-bodies.js';
import type { Situation } from '../situation.js';
import type { Escalation, Strategy } from '../strategy.js';
import type { Obstacle } from './schedule.js';

interface Context {
  readonly situation: Situation;
  readonly guard: Guard;
  readonly strategy: Strategy;
}

type Remedy = (obstacle: Obstacle, context: Context) => Escalation[];

/** From the cheapest to the most costly. */
const REMEDIES: readonly Remedy[] = [
  writeSetTwice,
  avoidRefusedDetour,
  dropHarmfulTwin,
  coverStrays,
  coverHeirs,
  doWithoutTwin,
];

/** The untried uses of the cheapest remedy that has any. */
export function escalationsFor(obstacles: readonly Obstacle[], context: Context): Escalation[] {
  for (const remedy of REMEDIES) {
    const proposed = obstacles.flatMap((obstacle) => remedy(obstacle, context));
    const untried = proposed.filter(({ means, key }) => !context.strategy[means].has(key));
    if (untried.length > 0) return uniqueBy(untried, ({ means, key }) => `${means} ${key}`);
  }
  return [];
}

function breachesOf(obstacle: Obstacle, fault: Breach['fault']): Breach[] {
  return obstacle.kind === 'unsafe' ? obstacle.breaches.filter((breach) => breach.fault === fault) : [];
}

function writeSetTwice(obstacle: Obstacle): Escalation[] {
  const { key, live, desired, action } = obstacle.draft.transition;
  if (action !== 'update' || live?.kind !== 'set' || desired?.kind !== 'set') return [];
  const helps = breachesOf(obstacle, 'lapse').length > 0 && departingMembers(live, desired).length > 0;
  return helps ? [{ means: 'widened', key }] : [];
}

function avoidRefusedDetour({ kind, draft }: Obstacle, { strategy }: Context): Escalation[] {
  const { key } = draft.transition;
  if (kind !== 'refused') return [];
  if (draft.write?.purpose === 'switch-off') return [{ means: 'recreated', key }];
  return draft.write?.purpose === 'interim' && strategy.widened.has(key) ? [{ means: 'unwidened', key }] : [];
}

/** An exemption's twin may waive what the original's deletion is meant to keep enforced. */
function dropHarmfulTwin(obstacle: Obstacle): Escalation[] {
  const { kind, twin } = obstacle.draft.transition;
  const standsAlone = kind === 'exemption' && twin !== undefined && twin.serves === twin.twinOf && !twin.moving;
  return standsAlone && breachesOf(obstacle, 'lapse').length > 0
    ? [{ means: 'twinless', key: idKey(twin.serves) }]
    : [];
}

function coverStrays(obstacle: Obstacle, context: Context): Escalation[] {
  return cover(
    breachesOf(obstacle, 'stray').map((breach) => breach.assignment),
    context,
  );
}

function coverHeirs(obstacle: Obstacle, context: Context): Escalation[] {
  return cover(
    breachesOf(obstacle, 'lapse').flatMap((breach) => context.guard.finalHolders(breach)),
    context,
  );
}

function cover(keys: readonly string[], { situation, strategy }: Context): Escalation[] {
  const canBeCovered = (key: string): boolean => {
    const transition = situation.transitions.get(key);
    return (
      transition?.desired !== undefined &&
      !transition.twin &&
      transition.action !== 'replace' &&
      !strategy.twinless.has(key)
    );
  };
  return keys.filter(canBeCovered).map((key) => ({ means: 'covered', key }));
}

function doWithoutTwin({ kind, draft }: Obstacle): Escalation[] {
  const { twin } = draft.transition;
  return kind === 'full' && twin ? [{ means: 'twinless', key: idKey(twin.serves) }] : [];
}
