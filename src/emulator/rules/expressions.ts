import { type Expression, ExpressionError, parseExpression, visitExpression } from '../../language/expression.js';
import { refuse } from '../errors.js';
import { checkLimit } from './limits.js';

/** The template functions that a policy may not call (docs: definition-structure-policy-rule). */
const EXCLUDED = new RegExp(
  `^(${[
    'copyIndex|dateTimeAdd|dateTimeFromEpoch|dateTimeToEpoch|deployment|environment|extensionResourceId|list.*',
    'managementGroup|newGuid|pickZones|providers|reference|resourceId|subscriptionResourceId|tenantResourceId',
    'tenant|variables|lambda|lambdaVariables|filter|map|reduce|sort|toObject|groupBy|mapValues',
  ].join('|')})$`,
  'i',
);

function callDepth(node: Expression): number {
  if (node.type === 'literal') return 0;
  if (node.type === 'member') return Math.max(callDepth(node.target), callDepth(node.key));
  return 1 + Math.max(0, ...node.args.map(callDepth));
}

/** Checks one expression, and gives the number of functions that it calls. */
export function checkExpression(text: string, code: string): number {
  checkLimit('characters in an expression', text.length, 81_920);
  let expression: Expression;
  try {
    expression = parseExpression(text);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    refuse(code, `Failed to parse policy rule: the expression '${text}' is not valid. ${error.message}`);
  }
  let calls = 0;
  visitExpression(expression, (node) => {
    if (node.type !== 'call') return;
    if (EXCLUDED.test(node.name))
      refuse(code, `Failed to parse policy rule: the function '${node.name}' is not allowed.`);
    checkLimit('arguments of a function', node.args.length, 128);
    calls++;
  });
  checkLimit('nested functions', callDepth(expression), 64);
  return calls;
}
