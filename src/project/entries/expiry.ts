import type { Diagnostics } from '../../model/diagnostic-list.js';
import type { Located } from '../documents/located.js';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+/i;
const TIME = /(?:T|,?\s+)(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)?\s*([ap]m)?\s*(?:Z|UTC|GMT|([+-]\d\d):?([0-5]\d)?)?$/i;
const MAX_DATE_CHARACTERS = 64;

/** Reads `expiresOn` as ISO 8601 with a zone. A bare date means the end of that day, and no zone means UTC. */
export function readExpiry(entry: Located<string>, diagnostics: Diagnostics): string | undefined {
  const text = entry.value.trim().slice(0, MAX_DATE_CHARACTERS).replace(WEEKDAY, '');
  const clock = TIME.exec(text);
  const time = clock ? timeOf(clock) : '23:59:59Z';
  const [day, other] = readingsOf(clock ? text.slice(0, clock.index) : text);
  if (other !== undefined) {
    const message = `"${entry.value}" could be ${day} or ${other}.`;
    return diagnostics.error(entry, 'ambiguous-date', message, 'Write it as YYYY-MM-DD.');
  }
  if (day !== undefined && !Number.isNaN(Date.parse(`${day}T${time}`))) return `${day}T${time}`;
  const cause = /^\d{5}([.,]\d+)?$/.test(text) ? "is a spreadsheet's day number, not a date" : 'is not a date';
  return diagnostics.error(entry, 'invalid-date', `"${entry.value}" ${cause}.`, 'Write it as YYYY-MM-DD.');
}

function timeOf(clock: RegExpExecArray): string {
  const [, hour, minute, second = '00', fraction = '', half, zoneHour, zoneMinute = '00'] = clock;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour);
  return `${String(hours).padStart(2, '0')}:${minute}:${second}${fraction}${zoneHour ? `${zoneHour}:${zoneMinute}` : 'Z'}`;
}

/** Every real day that the text can mean. */
function readingsOf(text: string): string[] {
  const compact = /^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1);
  const parts =
    compact ??
    text
      .replace(/(?<=\d)(st|nd|rd|th)\b/i, '')
      .split(/[\s,./-]+/)
      .filter(Boolean);
  if (parts.length !== 3) return [];
  const [a = '', b = '', c = ''] = parts;
  const readings = [dayOf(c, b, a), dayOf(c, a, b)];
  // Nobody puts a two-digit year before a month's name, or before a month or day that lacks its leading zero.
  if (a.length === 4 || /^\d{6}$/.test(a + b + c)) readings.push(dayOf(a, b, c));
  return [...new Set(readings.filter((day) => day !== undefined))].sort();
}

function dayOf(year: string, month: string, day: string): string | undefined {
  if (!/^(\d\d){1,2}$/.test(year) || !/^\d\d?$/.test(day)) return undefined;
  const named = MONTHS.findIndex((name) => month.length >= 3 && name.startsWith(month.toLowerCase())) + 1;
  const iso = `${year.padStart(4, '20')}-${String(named || month).padStart(2, '0')}-${day.padStart(2, '0')}`;
  const time = Date.parse(`${iso}T00:00:00Z`);
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(iso) ? iso : undefined;
}
