import { ExpressionError } from '../expression.js';
import { asInteger, asText, type FunctionTable } from './arguments.js';

const DAY = 86_400_000;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i;

export const TIME_FUNCTIONS: FunctionTable = {
  addDays: [2, 2, ([time, days]) => policyTime(asTime(asText(time)) + asInteger(days) * DAY)],
};

/** Milliseconds since 1970 for ISO 8601 text. A time without a zone is in UTC. */
export function parseTime(text: string): number | undefined {
  const [, date, time = '00:00', zone = 'Z'] = ISO_TIME.exec(text) ?? [];
  const parsed = date === undefined ? Number.NaN : Date.parse(`${date}T${time}${zone}`);
  return Number.isNaN(parsed) ? undefined : parsed;
}

export function asTime(text: string): number {
  const time = parseTime(text);
  if (time === undefined) throw new ExpressionError(`${JSON.stringify(text)} is not an ISO 8601 time`);
  return time;
}

/** The form in which Policy writes a time, with seven decimals. */
export function policyTime(time: number): string {
  return new Date(time).toISOString().replace('Z', '0000Z');
}
