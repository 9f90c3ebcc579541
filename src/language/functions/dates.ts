// The functions of dates and times: `addDays` for policy rules, and the rest for templates.

import { ExpressionError, UnknownValue } from '../expression.js';
import { type Arguments, asInteger, asText, type FunctionTable } from './arguments.js';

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

function asTime(text: string): number {
  const time = parseTime(text);
  if (time === undefined) throw new ExpressionError(`${JSON.stringify(text)} is not an ISO 8601 time`);
  return time;
}

/** The form in which Policy writes a time, with seven decimals. */
export function policyTime(time: number): string {
  return new Date(time).toISOString().replace('Z', '0000Z');
}

const COMPACT = 'yyyyMMddTHHmmssZ';
const ISO = 'yyyy-MM-ddTHH:mm:ssZ';
const STANDARD_FORMATS = new Map([
  ['d', 'MM/dd/yyyy'],
  ['s', 'yyyy-MM-ddTHH:mm:ss'],
  ['u', 'yyyy-MM-dd HH:mm:ssZ'],
]);
const DURATION = /^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$/;
const COMPACT_TIME = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/;

export function dateFunctions(now: number | undefined): FunctionTable {
  const utcNow = ([format = COMPACT]: Arguments) => {
    if (now === undefined) throw new UnknownValue('utcNow() is known only during a real deployment.');
    return formatTime(now, asText(format));
  };
  return {
    utcNow: [0, 1, utcNow],
    dateTimeAdd: [2, 3, dateTimeAdd],
    dateTimeFromEpoch: [1, 1, ([seconds]) => formatTime(asInteger(seconds) * 1000, ISO)],
    dateTimeToEpoch: [1, 1, ([time]) => Math.floor(readTime(asText(time)) / 1000)],
  };
}

function readTime(text: string): number {
  return asTime(text.replace(COMPACT_TIME, '$1-$2-$3T$4:$5:$6Z'));
}

function dateTimeAdd([base, duration, format]: Arguments): string {
  const [, sign, ...parts] = DURATION.exec(asText(duration)) ?? [];
  if (sign === undefined) throw new ExpressionError('the duration is not in ISO 8601 form');
  const amounts = parts.map((part) => Number(part ?? 0) * (sign ? -1 : 1));
  const [years = 0, months = 0, weeks = 0, days = 0, hours = 0, minutes = 0, seconds = 0] = amounts;
  // Resource Manager adds a length of time, which knows no calendar.
  const allDays = (years + Math.trunc(months / 12)) * 365 + (months % 12) * 30 + weeks * 7 + days;
  const time = readTime(asText(base)) + (((allDays * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
  return format === 'o' ? policyTime(time).replace('Z', '+00:00') : formatTime(time, asText(format ?? ISO));
}

/** The numeric parts of .NET's date formats. */
function formatTime(time: number, format: string): string {
  const text = policyTime(time);
  if (/^o$/i.test(format)) return text;
  const [y = '', M = '', d = '', H = '', m = '', s = '', f = ''] = text.split(/\D/);
  const parts: Record<string, string> = { y, M, d, H, m, s, h: String(Number(H) % 12 || 12).padStart(2, '0') };
  const pattern = STANDARD_FORMATS.get(format) ?? format;
  if (pattern.length === 1 || /MMM|ddd/.test(pattern))
    throw new UnknownValue(`The date format "${format}" is not supported.`);
  return pattern.replace(
    /'([^']*)'|\\(.)|([yMdHhmsf])\3*/g,
    (token, quoted?: string, escaped?: string, letter = '') => {
      if (letter === '') return quoted ?? escaped ?? '';
      if (letter === 'f') return f.slice(0, token.length);
      const digits = (parts[letter] ?? '').slice(-Math.max(2, token.length));
      return token.length === 1 ? String(Number(digits)) : digits;
    },
  );
}
