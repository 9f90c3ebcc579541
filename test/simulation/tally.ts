/** Counts of what happened, by heading and name. */
export class Tally {
  #sections = new Map();

  add(section, name, amount = 1) {
    if (!this.#sections.has(section)) this.#sections.set(section, new Map());
    this.#sections.get(section).set(name, this.count(section, name) + amount);
  }

  count(section, name) {
    return this.#sections.get(section)?.get(name) ?? 0;
  }

  lines(section) {
    const share = (count) => ` (${((100 * count) / this.count('Totals', 'transitions')).toFixed(2)}%)`;
    const rows = [...(this.#sections.get(section) ?? [])].sort(([a], [b]) => a.localeCompare(b));
    const row = ([name, count]) =>
      `${String(count).padStart(9)}  ${name}${section === 'Transitions that' ? share(count) : ''}`;
    return [section, ...(rows.length > 0 ? rows.map(row) : ['     none'])];
  }
}
