/** Everything that waits or reads the time is handed one of these, so tests can run on virtual time. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Rejects with the signal's reason if it aborts first. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

const MILLISECONDS_IN: Readonly<Record<string, number>> = {
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

/** Reads `50ms`, `20s`, `5m`, `1h`, `7d`, `2w` or `0` as milliseconds. */
export function parseDuration(text: string): number | undefined {
  if (text.trim() === '0') return 0;
  const [, amount, unit] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d|w)$/.exec(text.trim()) ?? [];
  const factor = unit === undefined ? undefined : MILLISECONDS_IN[unit];
  return factor === undefined ? undefined : Number(amount) * factor;
}

/** To the second, rounded up. */
export function timeAfter(now: number, milliseconds: number): string {
  return new Date(Math.ceil((now + milliseconds) / 1000) * 1000).toISOString().replace('.000', '');
}
