// The lines of the benchmark's table, and the targets that they are held to.
import { groupBy } from '../src/model/collections.js';
import { subscriptionOf } from '../src/model/ids.js';
import type { Measured } from './measure.js';
import type { Answer, Run } from './site.js';

export interface Check {
  readonly text: string;
  readonly holds: boolean;
}

export type Report = (work: string, run: Measured & Partial<Run>, ...checks: Check[]) => void;
export type Scenario = (report: Report) => Promise<void>;

const figure = (value: number | undefined): string =>
  !Number.isFinite(value)
    ? '–'
    : value.toLocaleString('en', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

export function atMost(most: number, value: number | undefined, unit: string): Check {
  return { text: `${figure(value)} ${unit} (at most ${figure(most)})`, holds: value <= most };
}

export function atLeast(least: number, value: number, unit: string): Check {
  return { text: `${figure(value)} ${unit} (at least ${figure(least)})`, holds: value >= least };
}

export const isWrite = ({ method, status }: Answer): boolean => ['PUT', 'DELETE'].includes(method) && status < 300;

/** Seconds that the busiest token bucket needs: it holds 200 writes or deletes, and gains 10 a second. */
export function bucketLimit({ answers }: Run): number {
  const buckets = groupBy(answers.filter(isWrite), ({ method, path }) => `${method} ${subscriptionOf(path)}`);
  return Math.max(0, ...[...buckets.values()].map((writes) => (writes.length - 200) / 10));
}

export function nearLimit(run: Run, limit: number, most = 1.2): Check {
  return atMost(most, run.seconds / limit, `× the limit of ${figure(limit)} s`);
}

export function seldomThrottled({ answers }: Run): Check {
  return atMost(2, (100 * answers.filter(({ status }) => status === 429).length) / answers.length, '% answered 429');
}

const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
const COLUMNS = ['Work', 'Time (s)', 'CPU (s)', 'Requests', 'Memory (MiB)', 'Targets'];

export const HEADING = `${line(COLUMNS)}\n${line(['---', '---:', '---:', '---:', '---:', '---'])}`;

export const rowOf: (...row: Parameters<Report>) => string = (work, run, ...checks) =>
  line([
    work,
    ...[run.seconds, run.cpuSeconds, run.answers?.length, run.mebibytes].map(figure),
    checks.map(({ text, holds }) => (holds ? text : `**missed:** ${text}`)).join('; '),
  ]);
