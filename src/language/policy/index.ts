// Policy rules, evaluated offline: `new Rule(definition.properties, { values, aliases }).evaluate(resource, context)`.
// `alter` and `deployment` give what remediation would do. For whole assignments, see effective/evaluator.ts.

export { AliasTable, providerListOf } from '../../model/aliases.js';
export type { Alteration } from './changes.js';
export type { RemediationDeployment } from './if-not-exists.js';
export { createInventory } from './inventory.js';
export { Rule } from './rule.js';
export { describeFinding, type EvaluationContext, type Finding, type Inventory, type Verdict } from './verdict.js';
