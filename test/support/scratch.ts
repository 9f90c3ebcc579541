import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Writes files by relative path. Anything but text and bytes is written as JSON, and null removes the file. */
export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    if (content === null) rmSync(path, { recursive: true, force: true });
    else writeFileSync(path, raw ? content : JSON.stringify(content, null, 2));
  }
}

/** A folder that is removed when the current test ends. */
export function scratchFolder(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'edict-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  writeFiles(directory, files);
  return directory;
}
