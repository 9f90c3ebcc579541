// The phrases that every renderer shares.

import { memoizeTexts } from '../model/collections.js';
import type { ObjectKind } from '../model/ids.js';
import { sameText } from '../model/json.js';
import type { Counts } from '../model/kinds/index.js';
import type { ResourceSelector, Selector } from '../model/kinds/kind.js';

export const KIND_NOUNS: Readonly<Record<ObjectKind, string>> = {
  definition: 'definition',
  set: 'set',
  assignment: 'assignment',
  exemption: 'exemption',
  enrollment: 'enrollment',
  grant: 'role grant',
};

export function figure(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

const pluralOf = memoizeTexts((noun) => `${noun.replace(/(?<![aeiou])y$/, 'ie').replace(/s$/, 'se')}s`);

/** "1 policy", "1,200 policies", "2 aliases". */
export function counted(count: number, noun: string): string {
  return `${figure(count)} ${count === 1 ? noun : pluralOf(noun)}`;
}

/** "a, b and c", or past `most`, "a, b and 7 more". */
export function listed(items: readonly string[], most = Number.POSITIVE_INFINITY): string {
  const shown = items.length > most + 1 ? [...items.slice(0, most), `${figure(items.length - most)} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : (shown[0] ?? '');
}

/** "2 definitions, 1 set, 3 assignments and 0 exemptions". */
export function countsText(counts: Partial<Counts>): string {
  return listed(Object.entries(counts).map(([kinds, count]) => counted(count, kinds.slice(0, -1))));
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** "340 ms", "4.2 s", "3 min 5 s". */
export function duration(milliseconds: number): string {
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 59_950) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min${seconds % 60 === 0 ? '' : ` ${seconds % 60} s`}`;
}

/** A moment in UTC. The last second of a day, which is what a bare date means in a file, shows as that date. */
export function moment(iso: string): string {
  const time = Date.parse(iso);
  if (Number.isNaN(time)) return iso;
  const [date = '', clock = ''] = new Date(time).toISOString().split('T');
  return clock.startsWith('23:59:59') ? date : `${date} ${clock.slice(0, 5)} UTC`;
}

/** "in westeurope and northeurope", "outside westus". */
export function regionsText({ in: within, notIn = [] }: Pick<Selector, 'in' | 'notIn'>): string {
  if (within) return within.length > 0 ? `in ${listed(within)}` : 'in no region';
  return notIn.length > 0 ? `outside ${listed(notIn)}` : 'in any region';
}

/** "all resources", or "only resources in westeurope, or resources whose resourceType is not a or b". */
export function selectionText(resourceSelectors: readonly ResourceSelector[] = []): string {
  if (resourceSelectors.length === 0) return 'all resources';
  const condition = (selector: Selector): string[] => {
    const values = selector.in ?? selector.notIn ?? [];
    if (sameText(selector.kind, 'resourceLocation')) return [regionsText(selector)];
    return values.length > 0 ? [`whose ${selector.kind} is ${selector.in ? '' : 'not '}${values.join(' or ')}`] : [];
  };
  const choices = resourceSelectors
    .filter(({ selectors = [] }) => selectors.every((selector) => selector.in?.length !== 0))
    .map(({ selectors = [] }) => ['resources', ...selectors.flatMap(condition)].join(' '));
  return choices.length > 0
    ? `only ${choices.join(', or ')}`
    : 'no resources, as a selector with an empty list selects nothing';
}
