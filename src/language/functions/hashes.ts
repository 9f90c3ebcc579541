// These results become the names of resources, so they must equal Resource Manager's bit for bit.

import { v5 as uuidV5 } from 'uuid';
import { type Arguments, asText, type FunctionTable, MANY } from './arguments.js';

const GUID_NAMESPACE = '11fb06fb-712d-4ddd-98c7-e71bbd588830';
const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567';
const [C1, C2] = [0x239b961b, 0xab0e9789];

export const HASH_FUNCTIONS: FunctionTable = {
  guid: [1, MANY, (parts) => uuidV5(bytesOf(parts), GUID_NAMESPACE)],
  uniqueString: [1, MANY, (parts) => base32(murmurHash64(bytesOf(parts)))],
};

function bytesOf(parts: Arguments): Buffer {
  return Buffer.from(parts.map(asText).join('-'));
}

function base32(hash: bigint): string {
  return Array.from({ length: 13 }, (_, digit) => BASE32[Number(((hash << 1n) >> BigInt(60 - 5 * digit)) & 31n)]).join(
    '',
  );
}

/** MurmurHash3 with two 32-bit lanes and a seed of zero. */
function murmurHash64(bytes: Buffer): bigint {
  const padded = Buffer.concat([bytes, Buffer.alloc(8)]);
  let [low, high] = [0, 0];
  for (let at = 0; at < bytes.length; at += 8) {
    const isWhole = at + 8 <= bytes.length;
    low ^= Math.imul(rotate(Math.imul(padded.readInt32LE(at), C1), 15), C2);
    if (isWhole) low = (Math.imul(rotate(low, 19) + high, 5) + 0x561ccd1b) | 0;
    high ^= Math.imul(rotate(Math.imul(padded.readInt32LE(at + 4), C2), 17), C1);
    if (isWhole) high = (Math.imul(rotate(high, 13) + low, 5) + 0x0bcaa747) | 0;
  }
  [low, high] = cross(low ^ bytes.length, high ^ bytes.length);
  [low, high] = cross(avalanche(low), avalanche(high));
  return (BigInt(high) << 32n) | BigInt(low);
}

function cross(low: number, high: number): [number, number] {
  return [(low + high) >>> 0, (low + 2 * high) >>> 0];
}

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

function avalanche(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}
