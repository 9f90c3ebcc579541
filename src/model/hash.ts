import { createHash } from 'node:crypto';
import { type Json, stableJson } from './json.js';

/** Hex digits of the SHA-256 of a value. Stamps and names in Azure rest on it, so it must never change. */
export function hashOf(value: Json | undefined, digits = 32): string {
  return createHash('sha256').update(stableJson(value)).digest('hex').slice(0, digits);
}
