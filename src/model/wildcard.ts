export function hasWildcard(text: string): boolean {
  return text.includes('*');
}

/** Whether `text` fits a pattern in which `*` is any run of characters. Case is ignored, and nothing backtracks. */
export function fitsPattern(pattern: string, text: string): boolean {
  const [head = '', ...middle] = pattern.toLowerCase().split('*');
  const tail = middle.pop();
  const lower = text.toLowerCase();
  if (tail === undefined) return lower === head;
  if (!lower.startsWith(head)) return false;
  let next = head.length;
  for (const part of middle) {
    const found = lower.indexOf(part, next);
    if (found < 0) return false;
    next = found + part.length;
  }
  return lower.slice(next).endsWith(tail);
}

/** As `fitsPattern`, but `*` stays within one segment of the ID. */
export function idFitsPattern(pattern: string, id: string): boolean {
  const [wanted, segments] = [pattern.split('/'), id.split('/')];
  return wanted.length === segments.length && wanted.every((part, index) => fitsPattern(part, segments[index] ?? ''));
}
