import { Access } from './policy/access.js';
import { Compliance } from './policy/compliance.js';
import { Evaluation } from './policy/evaluation.js';
import type { Backend } from './state/backend.js';

/** The state, and the parts of Azure that watch it. */
export interface Services {
  readonly backend: Backend;
  readonly evaluation: Evaluation;
  readonly compliance: Compliance;
  readonly access: Access;
}

export function servicesOf(backend: Backend): Services {
  const evaluation = new Evaluation(backend);
  return { backend, evaluation, compliance: new Compliance(backend, evaluation), access: new Access(backend) };
}
