import type { Clock } from '../model/clock.js';
import type { Credential } from '../model/credential.js';
import type { EdictEvent } from '../model/events.js';
import type { Json } from '../model/json.js';
import type { Secrets } from '../model/secrets.js';

export interface CommonOptions {
  /** The project's folder. The default is the working directory. */
  readonly directory?: string;
  readonly environment?: string;
  /** A loopback URL that stands in for Resource Manager. */
  readonly endpoint?: string;
  readonly variables?: Readonly<Record<string, Json>>;
  readonly variableFiles?: readonly string[];
  /** Warnings fail. */
  readonly strict?: boolean;
  /** The codes of advice, doubts and findings to accept. */
  readonly ignore?: readonly string[];
  readonly auth?: 'managed-identity';
  /** In place of the usual ways of signing in. */
  readonly credential?: Credential;
  /** Read the built-ins anew, whatever is cached. */
  readonly refresh?: boolean;
  /** With `false`, nothing is cached. */
  readonly cacheDirectory?: string | false;
  /** Stops the command. Writes in flight finish first. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: EdictEvent) => void;
  /** Learns the project's sensitive values, for a caller that quotes its files. */
  readonly secrets?: Secrets;
  /** These three let a test stand in for time, chance and the network. */
  readonly clock?: Clock;
  readonly random?: () => number;
  readonly transport?: (request: Request) => Promise<Response>;
}
