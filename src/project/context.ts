import type { Budget } from '../model/budget.js';
import type { Environment } from '../model/declared.js';
import type { Secrets } from '../model/secrets.js';
import type { Files } from './documents/files.js';
import type { Findings } from './findings.js';
import type { Variables } from './variables.js';

/** What every reader needs, once the environment is chosen. */
export interface Context {
  readonly files: Files;
  readonly findings: Findings;
  readonly variables: Variables;
  readonly budget: Budget;
  readonly secrets: Secrets;
  readonly environment: Environment;
  /** Of every environment in the settings. */
  readonly environmentNames: readonly string[];
}
