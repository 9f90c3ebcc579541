import type { EdictEvent, StepEvent, StepOutcome, StepSummary } from '../model/events.js';
import type { ScopeNode } from '../model/scope-tree.js';
import { Places } from './places.js';
import { describeStep } from './steps.js';
import { type Palette, paletteOf, plain, type Style } from './terminal.js';
import { duration, shortened } from './wording.js';

export interface ProgressOptions extends Style {
  readonly write: (text: string) => void;
  /** Whether lines can be drawn over. Otherwise each event that matters is one plain line. */
  readonly interactive: boolean;
  readonly columns?: number;
  /** To call subscriptions by their names. */
  readonly scopes?: readonly ScopeNode[];
}

export interface Progress {
  readonly onEvent: (event: EdictEvent) => void;
  /** Clears the live display, so that something else can be printed. A later event draws it again. */
  readonly finish: () => void;
}

const BAR_WIDTH = 24;
const MAX_RUNNING_SHOWN = 5;

export function createProgress(options: ProgressOptions): Progress {
  const display = new Display(options);
  return { onEvent: (event) => display.show(event), finish: () => display.clear() };
}

class Display {
  readonly #options: ProgressOptions;
  readonly #paint: Palette;
  readonly #places: Places;
  /** What each step in flight is doing, by its description. */
  readonly #running = new Map<string, string>();
  #total = 0;
  #finished = 0;
  #activity = '';
  #drawn = 0;

  constructor(options: ProgressOptions) {
    this.#options = options;
    this.#places = new Places(options.scopes);
    this.#paint = paletteOf(options);
  }

  show(event: EdictEvent): void {
    const line = this.#take(event);
    if (line === undefined && (event.type === 'request' || event.type === 'wait')) return;
    const live = this.#options.interactive ? this.#liveLines() : [];
    const text = this.#eraser() + [...(line === undefined ? [] : [line]), ...live].map((each) => `${each}\n`).join('');
    this.#drawn = live.length;
    if (text !== '') this.#options.write(text);
  }

  clear(): void {
    if (this.#drawn > 0) this.#options.write(this.#eraser());
    this.#drawn = 0;
    this.#activity = '';
  }

  /** Notes an event, and gives the line that stays in the log for it, if any. */
  #take(event: EdictEvent): string | undefined {
    const { verbose, interactive } = this.#options;
    const aside = (text: string): string | undefined => (verbose ? this.#paint.quiet(plain(text)) : undefined);
    switch (event.type) {
      case 'request': {
        const { method, path, status, milliseconds, requestId } = event;
        const answer = `${status || 'no answer'} in ${duration(milliseconds)}`;
        return aside(`${method} ${path}: ${answer}${requestId ? `, request ${requestId}` : ''}`);
      }
      case 'wait':
        return aside(`Waiting ${duration(event.milliseconds)}: ${event.reason}`);
      case 'progress':
        this.#activity = event.message;
        return interactive && !verbose ? undefined : plain(event.message);
      default:
        return this.#takeStep(event);
    }
  }

  #takeStep(event: StepEvent): string | undefined {
    this.#activity = '';
    switch (event.type) {
      case 'steps-planned':
        [this.#total, this.#finished] = [event.count, 0];
        this.#running.clear();
        return undefined;
      case 'step-started':
        this.#running.set(this.#name(event.step), '');
        return undefined;
      case 'step-waiting': {
        const name = this.#name(event.step);
        const state =
          event.reason === 'lag'
            ? 'waiting for Azure to catch up'
            : `waiting ${duration(event.milliseconds)} to settle`;
        const isNews = this.#running.get(name) !== state;
        this.#running.set(name, state);
        return isNews && !this.#options.interactive ? plain(`${name}: ${state}`) : undefined;
      }
      case 'step-finished':
        this.#running.delete(this.#name(event.outcome));
        this.#finished += 1;
        return this.#outcomeLine(event.outcome);
    }
  }

  /** Steps that never began are counted in the closing summary. */
  #outcomeLine(outcome: StepOutcome): string | undefined {
    const { status, fault } = outcome;
    if (status === 'blocked' || status === 'cancelled') return undefined;
    const count = this.#paint.quiet(`[${String(this.#finished).padStart(String(this.#total).length)}/${this.#total}]`);
    if (status === 'done') return `${count} ${plain(describeStep(outcome, this.#places, 'past'))}`;
    const verdict = status === 'failed' ? this.#paint.bad('failed to') : this.#paint.warning('skipped:');
    return `${count} ${verdict} ${plain(this.#name(outcome) + (fault ? ` (${fault.code})` : ''))}`;
  }

  /** None may wrap, or erasing would miss its second half. */
  #liveLines(): string[] {
    const width = Math.max(10, (this.#options.columns || 80) - 1);
    const clipped = (text: string): string => shortened(plain(text), width);
    if (this.#finished >= this.#total) return this.#activity ? [this.#paint.quiet(clipped(this.#activity))] : [];
    const filled = Math.floor((BAR_WIDTH * this.#finished) / this.#total);
    const running: string[] = [];
    // Tens of thousands of steps may be queued, and this runs for each of their events.
    for (const [name, state] of this.#running) {
      if (running.push(`  ${state ? `${state}: ` : ''}${name}`) === MAX_RUNNING_SHOWN) break;
    }
    const more = this.#running.size - running.length;
    return [
      this.#paint.changed(
        clipped(`${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')} ${this.#finished} of ${this.#total} steps`),
      ),
      ...[...running, ...(more > 0 ? [`  and ${more} more`] : [])].map((line) => this.#paint.quiet(clipped(line))),
    ];
  }

  #eraser(): string {
    return this.#drawn > 0 ? `\u001b[${this.#drawn}F\u001b[J` : '';
  }

  #name(step: StepSummary): string {
    return describeStep(step, this.#places);
  }
}
