// Far above any real policy file: the largest known is 0.6 MB and the deepest has 23 levels.

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const MAX_DEPTH = 128;
/** How many values the aliases of one YAML file may stand for, in all. */
export const MAX_ALIASED_VALUES = 1_000_000;
