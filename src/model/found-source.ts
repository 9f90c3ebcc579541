/** A source that `init` finds in a repository. */
export interface FoundSource {
  /** Its entry under `sources`. */
  readonly entry: Readonly<Record<string, string | readonly string[]>>;
  /** What it is, in a few words. */
  readonly layout: string;
  /** It seems to be an example, a test or an alternative, or cannot be read without more settings. */
  readonly isAside: boolean;
  /** Of a template with several files of parameters: those. */
  readonly choices?: readonly string[];
}
