import ipaddr from 'ipaddr.js';
import type { JsonObject } from '../../model/json.js';
import { ExpressionError } from '../expression.js';
import { asInteger, asText, type FunctionTable } from './arguments.js';

export const NETWORK_FUNCTIONS: FunctionTable = {
  cidrHost: [2, 2, ([network, index]) => cidrHost(parseBlock(asText(network)), asInteger(index))],
  cidrSubnet: [
    3,
    3,
    ([net, prefix, index]) => cidrSubnet(parseBlock(asText(net)), asInteger(prefix), asInteger(index)),
  ],
  ipRangeContains: [2, 2, ([outer, inner]) => rangeContains(parseRange(asText(outer)), parseRange(asText(inner)))],
  parseCidr: [1, 1, ([network]) => describeBlock(parseBlock(asText(network)))],
};

interface Range {
  /** The width of an address: 32 or 128. */
  readonly bits: number;
  readonly first: bigint;
  readonly last: bigint;
}

interface CidrBlock extends Range {
  readonly prefix: number;
}

/** An address, with or without a prefix length. */
function parseBlock(text: string): CidrBlock {
  const [, address = '', length] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text.trim()) ?? [];
  const isAddress = ipaddr.IPv4.isValidFourPartDecimal(address) || ipaddr.IPv6.isValid(address);
  const bytes = isAddress ? ipaddr.parse(address).toByteArray() : [];
  const bits = bytes.length * 8;
  const prefix = Number(length ?? bits);
  if (!isAddress || prefix > bits) throw new ExpressionError(`${JSON.stringify(text)} is not an IP address or range`);
  const value = bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  const hosts = (1n << BigInt(bits - prefix)) - 1n;
  return { bits, prefix, first: value & ~hosts, last: value | hosts };
}

function parseRange(text: string): Range {
  const dash = text.indexOf('-');
  if (dash === -1) return parseBlock(text);
  const [start, end] = [parseBlock(text.slice(0, dash)), parseBlock(text.slice(dash + 1))];
  if (start.bits !== end.bits || start.first > end.last) throw new ExpressionError(`the range ${text} is empty`);
  return { bits: start.bits, first: start.first, last: end.last };
}

function rangeContains(outer: Range, inner: Range): boolean {
  if (outer.bits !== inner.bits) throw new ExpressionError('cannot mix IPv4 and IPv6');
  return outer.first <= inner.first && inner.last <= outer.last;
}

function addressText(value: bigint, bits: number): string {
  const bytes = Buffer.from(value.toString(16).padStart(bits / 4, '0'), 'hex');
  return ipaddr.fromByteArray([...bytes]).toString();
}

function describeBlock({ bits, prefix, first, last }: CidrBlock): JsonObject {
  const reserved = bits === 32 && prefix < 31 ? 1n : 0n;
  return {
    network: addressText(first, bits),
    netmask: addressText((1n << BigInt(bits)) - 1n - (last - first), bits),
    ...(bits === 32 && { broadcast: addressText(last, bits) }),
    firstUsable: addressText(first + reserved, bits),
    lastUsable: addressText(last - reserved, bits),
    cidr: prefix,
  };
}

function cidrSubnet(block: CidrBlock, prefix: number, index: number): string {
  if (prefix < block.prefix || prefix > block.bits) throw new ExpressionError(`/${prefix} does not fit the network`);
  const first = block.first + (BigInt(index) << BigInt(block.bits - prefix));
  if (index < 0 || first > block.last) throw new ExpressionError(`the network has no subnet ${index}`);
  return `${addressText(first, block.bits)}/${prefix}`;
}

function cidrHost(block: CidrBlock, index: number): string {
  const address = block.first + BigInt(index) + 1n;
  if (index < 0 || address > block.last) throw new ExpressionError(`the network has no host ${index}`);
  return addressText(address, block.bits);
}
