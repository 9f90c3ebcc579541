/** Everything that waits or reads the time is handed one of these, so tests can run on virtual time. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Rejects with the signal's reason if it aborts first. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

const MILLISECONDS_IN: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Reads `50ms`, `20s`, `5m`, `1h` or `0` as milliseconds. */
export function parseDuration(text: string): number | undefined {
  if (text.trim() === '0') return 0;
  const [, amount, unit] = /^(\d+(?:\.\d+)?)(ms|s|m|h)$/.exec(text.trim()) ?? [];
  const factor = unit === undefined ? undefined : MILLISECONDS_IN[unit];
  return factor === undefined ? undefined : Number(amount) * factor;
}
