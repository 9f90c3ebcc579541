import { Access } from './policy/access.js';
import { Compliance } from './policy/compliance.js';
import { Evaluation } from './policy/evaluation.js';
import type { World } from './state/world.js';

/** The state, and the parts of Azure that watch it. */
export interface Services {
  readonly world: World;
  readonly evaluation: Evaluation;
  readonly compliance: Compliance;
  readonly access: Access;
}

export function servicesOf(world: World): Services {
  const evaluation = new Evaluation(world);
  return { world, evaluation, compliance: new Compliance(world, evaluation), access: new Access(world) };
}
