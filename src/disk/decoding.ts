import { isUtf8 } from 'node:buffer';

/** Text as editors, spreadsheets and Windows PowerShell save it. A byte-order mark is dropped. */
export function decodeText(bytes: Uint8Array, encoding = encodingOf(bytes)): string {
  // Without `stream`, some Node releases decode Windows-1252 as Latin-1 (nodejs/node#56542).
  return new TextDecoder(encoding).decode(bytes, { stream: encoding === 'windows-1252' });
}

export function encodingOf(bytes: Uint8Array): string {
  if ((bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] !== 0 && bytes[1] === 0)) return 'utf-16le';
  if ((bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1] !== 0)) return 'utf-16be';
  return isUtf8(bytes) ? 'utf-8' : 'windows-1252';
}
