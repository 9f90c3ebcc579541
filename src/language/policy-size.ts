// The limits on what a function in a policy rule may take and return. Passing one is a failure, which denies a write.

import { sizeOf } from '../model/budget.js';
import type { Json } from '../model/json.js';
import { ExpressionError } from './expression.js';

const MAX_CHARACTERS = 131_072;
const MAX_DEPTH = 128;
const MAX_NODES = 32_768;

/** Gives the size, in values. */
export function checkPolicySize(value: Json): number {
  if (typeof value === 'string' && value.length > MAX_CHARACTERS) {
    throw new ExpressionError(`a string is longer than ${MAX_CHARACTERS} characters`);
  }
  return typeof value === 'object' ? nodesAfter(0, value, 1) : sizeOf(value);
}

/** `counted`, plus the nodes of a value. */
function nodesAfter(counted: number, value: Json | undefined, depth: number): number {
  let total = counted + 1;
  if (total > MAX_NODES) throw new ExpressionError(`a value has more than ${MAX_NODES} nodes`);
  if (typeof value !== 'object' || value === null) return total;
  if (depth > MAX_DEPTH) throw new ExpressionError(`a value is nested more than ${MAX_DEPTH} deep`);
  for (const part of Object.values(value)) total = nodesAfter(total, part, depth + 1);
  return total;
}
