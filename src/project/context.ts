import type { Budget } from '../model/budget.js';
import type { Environment } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import type { Secrets } from '../model/secrets.js';
import type { Files } from './documents/files.js';
import type { FileReaders } from './file-readers.js';
import type { Variables } from './variables.js';

/** What every reader needs, once the environment is chosen. */
export interface ReaderContext {
  readonly files: Files;
  readonly readers: FileReaders;
  readonly diagnostics: Diagnostics;
  readonly variables: Variables;
  readonly budget: Budget;
  readonly secrets: Secrets;
  readonly environment: Environment;
  /** Of every environment in the settings. */
  readonly environmentNames: readonly string[];
}
