// What a plan takes away. Every format puts it first.

import { groupBy } from '../../model/collections.js';
import { nameOf, scopeLevel } from '../../model/ids.js';
import { getPath } from '../../model/json.js';
import { effectName, effectRank } from '../../model/kinds/definition.js';
import type { Hazard, Loss } from '../../plan/plan.js';
import { exampleLine } from '../comparison.js';
import type { Places } from '../places.js';
import { counted, listed } from '../wording.js';
import type { Entry } from './entry.js';
import { answerTo, isWeakening } from './hazards.js';

const MAX_NAMED = 3;

/** Assignments of one name that lose alike are told once. Those still to be answered come first, and then the gravest. */
export function weakeningEntries(hazards: readonly Hazard[], places: Places, mostScopes: number): Entry[] {
  const alike = groupBy(hazards.filter(isWeakening), (hazard) =>
    JSON.stringify([
      nameOf(hazard.objectId ?? ''),
      hazard.accepted,
      lossesOf(hazard).map(({ scopes: _scopes, subscriptions: _subscriptions, ...loss }) => loss),
    ]),
  );
  return [...alike.values()]
    .map((group) => ({ hazard: group[0] as Hazard, group, losses: joinedLosses(group) }))
    .sort((a, b) => Number(a.hazard.accepted) - Number(b.hazard.accepted) || byGravity(a.losses[0], b.losses[0]))
    .map(({ hazard, group, losses }) => {
      const [first = '', ...notes] = losses.flatMap((loss, at) => lossLines(loss, at > 0, places, mostScopes));
      return {
        ...answerTo(hazard),
        text: `weaken: The assignment ${nameOf(hazard.objectId ?? '')} would no longer enforce ${first}`,
        notes,
        examples: losses.flatMap(({ example }) => (example ? exampleLine(example) : [])),
        scopes: losses.flatMap(({ scopes }) => scopes),
        assignments: group.flatMap(({ objectId }) => objectId ?? []),
        effects: losses.map(({ effect }) => effect),
        enforced: true,
      };
    });
}

function lossesOf({ details }: Hazard): readonly Loss[] {
  return getPath(details, 'losses') as readonly Loss[];
}

function joinedLosses(hazards: readonly Hazard[]): Loss[] {
  const all = hazards.map(lossesOf);
  const joined = (all[0] ?? []).map((loss, at) => {
    const same = all.flatMap((losses) => losses[at] ?? []);
    const subscriptions = same.reduce((sum, each) => sum + each.subscriptions, 0);
    return { ...loss, scopes: same.flatMap(({ scopes }) => scopes), subscriptions };
  });
  return joined.sort(byGravity);
}

function byGravity(a: Loss | undefined, b: Loss | undefined): number {
  return effectRank(a?.effect) - effectRank(b?.effect) || (b?.subscriptions ?? 0) - (a?.subscriptions ?? 0);
}

/** A sentence, and after it the policies that it has no room for. */
function lossLines(loss: Loss, isFurther: boolean, places: Places, mostScopes: number): string[] {
  const { effect, policies, scopes, subscriptions, partial, loosened, cause } = loss;
  const fits = policies.length === 1 || (policies.length <= MAX_NAMED && places.policyLines(policies).length === 1);
  const whom = fits ? places.policies(policies, Infinity) : counted(policies.length, 'policy');
  const what = `${effect === 'unknown' ? 'whatever effect is set' : effectName(effect)} for ${whom}`;
  const part = loosened ? ' on some resources' : partial ? ' in some regions or types' : '';
  const where = listed(
    scopes.map((scope) => places.name(scope)),
    mostScopes,
  );
  const isWide = subscriptions > 1 || scopes.some((scope) => scopeLevel(scope) === 'managementGroup');
  const reach = isWide ? `, in ${counted(subscriptions, 'subscription')}` : '';
  const sentence = `${isFurther ? 'Nor ' : ''}${what}${part} at ${where} (${cause})${reach}${fits ? '.' : ':'}`;
  return [sentence, ...(fits ? [] : places.policyLines(policies))];
}
