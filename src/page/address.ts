// All that the reader has chosen is in the address, so a link shows the same and Back undoes a choice.

import type { Choices } from './filter.js';

function readChoices(): Choices {
  return Object.fromEntries([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value !== ''));
}

/** The present address with these changes. It keeps no `section` unless they name one. */
export function addressWith(changes: Choices): string {
  const choices = Object.entries({ ...readChoices(), section: undefined, ...changes });
  const query = new URLSearchParams(choices.flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `#${String(query).replaceAll('%2F', '/')}`;
}

let lastSeries: string | undefined;

/** The choices of one `series`, such as the letters of a search, are one step of the history. */
export function choose(changes: Choices, series?: string): void {
  history[series !== undefined && series === lastSeries ? 'replaceState' : 'pushState'](null, '', addressWith(changes));
  dispatchEvent(new HashChangeEvent('hashchange'));
  lastSeries = series;
}

export function onChoices(show: (choices: Choices) => void): void {
  addEventListener('hashchange', () => {
    lastSeries = undefined;
    show(readChoices());
  });
  show(readChoices());
}
