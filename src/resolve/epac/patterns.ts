/** The test for one of PowerShell's wildcard patterns: `*` crosses slashes, and `?` and `[a-z]` match one character. */
export function patternTest(pattern: string): (text: string) => boolean {
  const runs = pattern.toLowerCase().split('*').map(characterTests);
  return (text) => {
    const characters = [...text.toLowerCase()];
    let next = 0;
    return runs.every((run, index) => {
      const last = characters.length - run.length;
      const fitsAt = (start: number): boolean => run.every((fits, offset) => fits(characters[start + offset] ?? ''));
      // The first run is tied to the start and the last to the end. Any other takes the first place that fits.
      const earliest = index === runs.length - 1 ? Math.max(next, last) : next;
      const latest = index === 0 ? Math.min(0, last) : last;
      for (let start = earliest; start <= latest; start++) {
        next = start + run.length;
        if (fitsAt(start)) return true;
      }
      return false;
    });
  };
}

function characterTests(run: string): ((character: string) => boolean)[] {
  return (run.match(/\[[^\]]+\]|./gsu) ?? []).map((token) => {
    if (token === '?') return () => true;
    if (!/^\[.+\]$/s.test(token)) return (character) => character === token;
    const ranges = [...token.slice(1, -1).matchAll(/(.)(?:-(.))?/gsu)];
    return (character) => ranges.some(([, low = '', high = low]) => low <= character && character <= high);
  });
}
