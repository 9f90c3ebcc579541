const MOST_LISTED = 12;
const LONGEST_COMPARED = 100;

/** Edits between two words in any case, counting a swap of neighbours as one. */
export function editDistance(left: string, right: string): number {
  const [a, b] = [left.toLowerCase().slice(0, LONGEST_COMPARED), right.toLowerCase().slice(0, LONGEST_COMPARED)];
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  const cost = (i: number, j: number) => rows[i]?.[j] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? cost(i - 2, j - 2) + 1 : Number.POSITIVE_INFINITY;
      row.push(
        Math.min(cost(i - 1, j) + 1, cost(i, j - 1) + 1, cost(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]), swap),
      );
    }
  }
  return cost(a.length, b.length);
}

/** A remedy for an unknown word: the nearest known one, else the choices. */
export function suggest(word: string, known: Iterable<string>): string {
  const choices = [...known];
  const [closest] = choices
    .map((choice) => ({ choice, distance: editDistance(word, choice) }))
    .filter(({ distance }) => distance <= Math.max(2, word.length / 3))
    .sort((a, b) => a.distance - b.distance);
  const lower = word.toLowerCase();
  const nearest =
    closest?.choice ?? choices.find((choice) => choice.length > 3 && lower.includes(choice.toLowerCase()));
  if (nearest !== undefined) return `Did you mean "${nearest}"?`;
  if (choices.length === 0) return 'There are none to choose from.';
  return `Use one of: ${choices.slice(0, MOST_LISTED).join(', ')}${choices.length > MOST_LISTED ? ' and others' : ''}.`;
}
