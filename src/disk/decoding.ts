import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'windows-1252';

/** Text as editors, spreadsheets and Windows PowerShell save it. A byte-order mark is dropped. */
export function decodeText(bytes: Buffer, encoding = encodingOf(bytes)): string {
  if (encoding === 'utf-8') return new TextDecoder().decode(bytes);
  // Few files need it, so it is loaded only here.
  const iconv: typeof import('iconv-lite') = createRequire(import.meta.url)('iconv-lite');
  return iconv.decode(bytes, encoding);
}

/** No code page is guessed at: a short file in Windows-1252 looks like many others. */
export function encodingOf(bytes: Buffer): Encoding {
  if ((bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] !== 0 && bytes[1] === 0)) return 'utf-16le';
  if ((bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1] !== 0)) return 'utf-16be';
  return isUtf8(bytes) ? 'utf-8' : 'windows-1252';
}
