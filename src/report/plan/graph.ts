// The steps as a drawing: one row each, further right the more steps lie before it, with a line for each wait.

import type { PublishedStep } from '../../deploy/published-plan.js';
import { groupBy } from '../../model/collections.js';
import { type Content, html } from '../html/markup.js';
import type { Places } from '../places.js';
import { describeStep, isOnTwin } from '../steps.js';
import type { Tone } from '../terminal.js';
import { capitalised, figure, listed } from '../wording.js';

/** The stylesheet gives each label the same height. */
const ROW_HEIGHT = 24;
const WIDEST_DRAWING = 300;
const WIDEST_COLUMN = 56;
const MAX_STEPS_OPEN = 80;
const TONES: Readonly<Record<PublishedStep['action'], Tone>> = {
  write: 'changed',
  grant: 'good',
  delete: 'bad',
  revoke: 'bad',
};

export function stepGraph(steps: readonly PublishedStep[], places: Places): Content {
  if (steps.length === 0) return false;
  const rows = inReadingOrder(steps);
  const rowOf = new Map(rows.map(({ id }, row) => [id, row]));
  const depths: number[] = [];
  for (const { id, after } of steps)
    depths[id] = after.reduce((most, edge) => Math.max(most, (depths[edge.step] ?? 0) + 1), 0);
  const deepest = depths.reduce((most, depth) => Math.max(most, depth), 0);
  const column = Math.min(WIDEST_COLUMN, WIDEST_DRAWING / (deepest + 1));
  const x = (id: number): number => Math.round(10 + (depths[id] ?? 0) * column);
  const y = (id: number): number => ((rowOf.get(id) ?? 0) + 0.5) * ROW_HEIGHT;
  const number = (id: number): string => String((rowOf.get(id) ?? 0) + 1);
  const edges = steps.flatMap(({ id, after }) =>
    after.map(({ step, settles }) => {
      const curve = `M${x(step)} ${y(step)}Q${x(id)} ${y(step)} ${x(id)} ${y(id)}`;
      return html`<path d="${curve}" class="${settles && 'settles'}" data-from="${step}" data-to="${id}"/>`;
    }),
  );
  const dots = rows.map(
    (step) =>
      html`<circle cx="${x(step.id)}" cy="${y(step.id)}" r="4" class="${TONES[step.action]}${isOnTwin(step) && ' twin'}"/>`,
  );
  const labels = rows.map((step, row) => {
    const reasons = [...groupBy(step.after, ({ reason }) => reason)].map(
      ([reason, group]) =>
        `After ${listed(
          group.map((edge) => number(edge.step)),
          8,
        )}: ${reason}.`,
    );
    const title = `Step ${row + 1}. ${reasons.join(' ') || 'It waits for nothing.'}`;
    return html`<li data-id="${step.id}" tabindex="${row === 0 ? 0 : -1}" title="${title}"><span class="quiet">${row + 1}</span> ${capitalised(describeStep(step, places))}</li>`;
  });
  return html`<details class="fold"${steps.length <= MAX_STEPS_OPEN && html` open`}>
    <summary><h2>Order of steps <span class="quiet">${figure(steps.length)}</span></h2></summary>
    <p id="step-reasons" class="quiet" aria-live="polite">A step starts as soon as those linked to it from above are done. Hollow dots are temporary twins, and --settle waits on dashed lines. Point at a step to see why it waits.</p>
    <div class="card graph">
    <svg width="${Math.round(20 + deepest * column)}" height="${rows.length * ROW_HEIGHT}" aria-hidden="true">${edges}${dots}</svg>
    <ol>${labels}</ol>
    </div></details>`;
}

/** Each step just after what it waits for, which keeps lines short. Chains can be too long to follow by recursion. */
function inReadingOrder(steps: readonly PublishedStep[]): PublishedStep[] {
  const awaited = new Set(steps.flatMap(({ after }) => after.map((edge) => edge.step)));
  const placed = new Set<PublishedStep>();
  const pending = steps.filter(({ id }) => !awaited.has(id)).reverse();
  for (let step = pending.at(-1); step; step = pending.at(-1)) {
    const unplaced = step.after.flatMap((edge) => steps[edge.step] ?? []).filter((earlier) => !placed.has(earlier));
    for (const earlier of unplaced.reverse()) pending.push(earlier);
    if (unplaced.length > 0) continue;
    placed.add(step);
    pending.pop();
  }
  return [...placed];
}
