import { randomUUID } from 'node:crypto';
import { closeSync, fchmodSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';

/** A reader sees the old file or the new one, never a part. With `flush`, that holds after a power cut too. */
export function replaceFile(
  path: string,
  pieces: Iterable<string | Uint8Array>,
  { flush = false, mode }: { readonly flush?: boolean; readonly mode?: number } = {},
): void {
  const draft = `${path}.${randomUUID()}.tmp`;
  const file = openSync(draft, 'w', mode);
  try {
    try {
      if (mode !== undefined) fchmodSync(file, mode);
      for (const piece of pieces) writeFileSync(file, piece);
      if (flush) fsyncSync(file);
    } finally {
      closeSync(file);
    }
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
