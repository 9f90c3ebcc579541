// Whether what a policy deploys or writes can succeed, and then satisfies its own rule. `doctor` makes these checks too.

import { contextOf, evaluateCase, someCaseOf } from '../analysis/cases.js';
import { alteredCase, deployedFor } from '../analysis/remediation.js';
import { isExpression } from '../language/expression.js';
import { describeFinding, type Finding } from '../language/policy/index.js';
import { sameId } from '../model/ids.js';
import { isJsonArray, sameText } from '../model/json.js';
import { isRemediating } from '../model/kinds/definition.js';
import { type Fault, show, showAll, warning } from '../validate/fault.js';
import type { Linted } from './linted.js';
import { type Need, roleFaults } from './roles.js';
import { DEPLOYMENT, declaredResources, deploymentIn } from './template.js';
import { templateFaults } from './template-faults.js';

/** Azure makes resources of other types for these, such as a private endpoint's connection. */
const MAKES_OTHERS = /privateEndpoints$|backup|\/fleets\/|\/extensions$|deploymentScripts$/i;

export function remediationFaults(linted: Linted, unmet?: Need[]): Fault[] {
  const { definition, rule } = linted;
  if (!isRemediating(rule.effect)) return [];
  const failures = rule.effect === 'modify' ? [] : templateFaults(definition);
  const check = rule.effect === 'modify' ? unhelpfulChange : unhelpfulDeployment;
  return [...failures, ...(failures.length > 0 || rule.obstacle ? [] : check(linted)), ...roleFaults(linted, unmet)];
}

function unhelpfulChange({ rule, now }: Linted): Fault[] {
  const found = alteredCase(rule, now);
  const verdict = found && evaluateCase(rule, { ...found, resource: found.altered }, now, { explain: true });
  const last = verdict?.triggered ? verdict.findings.at(-1) : undefined;
  if (last === undefined) return [];
  const cause = `leaves a resource that it has modified non-compliant: ${describeFinding(last)}`;
  return [
    warning(
      'policyRule.then.details.operations',
      'remediation-never-complies',
      cause,
      'Write the value that the "if" asks for, with addOrReplace.',
    ),
  ];
}

function unhelpfulDeployment(linted: Linted): Fault[] {
  const { definition, rule } = linted;
  const [related = '', types] = [
    rule.relatedType,
    declaredResources(deploymentIn(definition), DEPLOYMENT).map(({ type }) => type),
  ];
  // A parent may hold its children inline, and a child may set a property of its parent.
  const isRelated = (type: string | undefined): boolean =>
    type === undefined || MAKES_OTHERS.test(type) || sameText(type.split('/', 2).join(), related.split('/', 2).join());
  if (related !== '' && !types.some(isRelated)) {
    const cause = `looks for ${show(related)}, but deploys ${types.length > 0 ? `only ${showAll([...new Set(types as string[])])}` : 'nothing'}`;
    return [
      warning(
        'policyRule.then.details.type',
        'remediation-never-complies',
        cause,
        'Look for the type that the template deploys.',
      ),
    ];
  }
  const unmet = types.some((type) => sameText(type, related)) ? unmetByDeployed(linted, related) : undefined;
  const remedy = 'Make the template and the existence check agree.';
  return unmet
    ? [
        warning(
          `policyRule.${unmet.path}`,
          'remediation-never-complies',
          `deploys what its own existence check refuses: ${describeFinding(unmet)}`,
          remedy,
        ),
      ]
    : [];
}

/** Only a value that the template sets counts. Azure fills in much that it leaves out. */
function unmetByDeployed({ rule, now }: Linted, type: string): Finding | undefined {
  const found = rule.existenceCondition && someCaseOf(rule);
  const deployed = found && deployedFor(rule, found, now, (each) => each === type);
  if (!found || !deployed?.known || deployed.value.length === 0) return undefined;
  const after = { ...found, related: deployed.value };
  // A deployment to the resource itself changes it.
  const resource = after.related.find(({ id }) => sameId(String(id), String(found.resource.id))) ?? found.resource;
  const { triggered, findings } = rule.evaluateExistence(resource, {
    ...contextOf(after, rule, now),
    explain: true,
  });
  const isSet = ({ actual, subject }: Finding): boolean =>
    actual !== undefined &&
    actual !== '' &&
    !isExpression(String(actual)) &&
    !subject.startsWith('count of') &&
    !(isJsonArray(actual) && (actual.length === 0 || actual.includes(null)));
  return triggered && findings.every(isSet) ? findings[0] : undefined;
}
