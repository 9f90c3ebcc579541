const LONGEST_COMPARED = 256;

/** The candidate that `text` is most likely a slip for, if any is close. Letter case costs nothing. */
export function nearest(text: string, candidates: Iterable<string>): string | undefined {
  if (text.length > LONGEST_COMPARED) return undefined;
  const wanted = text.toLowerCase();
  let best: string | undefined;
  let bound = Math.max(2, Math.floor(wanted.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - wanted.length) >= bound) continue;
    const distance = editDistance(wanted, candidate.toLowerCase(), bound);
    if (distance < bound && distance < Math.max(wanted.length, candidate.length)) [best, bound] = [candidate, distance];
  }
  return best;
}

/** A remedy that offers the nearest candidate, or `otherwise` when none is close. */
export function didYouMean(text: string, candidates: Iterable<string>, otherwise: string): string {
  const suggestion = nearest(text, candidates);
  return suggestion === undefined ? otherwise : `Did you mean "${suggestion}"?`;
}

/** Levenshtein's distance, or `bound` as soon as it cannot be less. */
function editDistance(a: string, b: string, bound: number): number {
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let line = 0; line < a.length; line++) {
    const row = [line + 1];
    for (let column = 0; column < b.length; column++) {
      const replace = (above[column] ?? 0) + Number(a[line] !== b[column]);
      row.push(Math.min(replace, (above[column + 1] ?? 0) + 1, (row[column] ?? 0) + 1));
    }
    if (Math.min(...row) >= bound) return bound;
    above = row;
  }
  return above[b.length] ?? 0;
}
