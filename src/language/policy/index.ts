// Policy rules, evaluated offline.
//
//   One rule:     new Rule(definition.properties, { values, aliases }).evaluate(resource, { inventory, explain: true })
//   A scan:       new Evaluator({ assignments, exemptions, catalog, lineage }).evaluate(resource, { now, inventory })
//   A write:      evaluator.admit(resource, { now, requestContext: { apiVersion } })
//   Remediation:  member.rule.alter(resource, context) or member.rule.deployment(resource, context), where `member`
//                 comes from a verdict and the context includes `policy: member.policy`

export { AliasTable } from './aliases.js';
export type { AssignedRule } from './assigned-rules.js';
export type { Alteration } from './changes.js';
export type { Deployment } from './deployment.js';
export { type Admission, Evaluator, type MemberVerdict } from './evaluator.js';
export { createInventory } from './inventory.js';
export { Rule } from './rule.js';
export { describeFinding, type EvaluationContext, type Finding, type Inventory, type Verdict } from './verdict.js';
