// Evaluates a template as far as its policy needs, and reports what stands in the way.

import {
  evaluateTemplate,
  type TemplateFault,
  type TemplateOptions,
  type TemplateResource,
} from '../../../language/template/index.js';
import { groupBy, memoize } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { sameId } from '../../../model/ids.js';
import { getPath, type JsonObject, stableJson, withoutKeys } from '../../../model/json.js';
import type { ReaderContext } from '../../context.js';
import type { Located } from '../../documents/located.js';
import type { SourceContent } from '../source-kind.js';
import { contentOf } from './content.js';
import { reportFault, reportUnknowns } from './faults.js';
import { LinkedTemplates } from './links.js';
import { isPolicyType, typeMeantBy } from './resource-types.js';
import { granteeOf, isRoleAssignment, principalsOf, substanceOfGrant } from './roles.js';

interface TemplateDeployment {
  readonly template: Located;
  /** Bare values. */
  readonly parameters: Located;
  readonly scope: string;
  /** As a `template` source has them. */
  readonly settings: Located;
  /** Its keys have passed their check. */
  readonly isSound: boolean;
  /** For an unknown value, where there is no `template` source to give it in. */
  readonly remedy?: string;
}

export function policyOfTemplate(deployment: TemplateDeployment, context: ReaderContext): SourceContent | undefined {
  const { template, parameters, scope, settings } = deployment;
  const { diagnostics } = context;
  const before = diagnostics.errorCount;
  const templates = new LinkedTemplates(template, settings.at('links').fields(), context);
  const options = { ...optionsOf(deployment, context), links: templates };
  const { resources, skipped, faults } = evaluateTemplate(options);
  // With misspelt keys it is evaluated only to learn its secure values. Any faults would follow from those keys.
  if (!deployment.isSound) return undefined;
  const policy = resources.filter(({ type }) => !isRoleAssignment(type));
  const principals = new Set(policy.flatMap(principalsOf));
  const grants = groupBy(
    resources.filter(({ type }) => isRoleAssignment(type)),
    (each) => principals.has(granteeOf(each)),
  );
  const [ours = [], others = []] = [grants.get(true), grants.get(false)];
  for (const fault of faults) reportFault(fault, templates, parameters, diagnostics);
  reportUnknowns([...policy, ...ours.map(substanceOfGrant)], templates, deployment, diagnostics);
  for (const { type, path } of skipped) reportMisspelt(type, templates.partAt(path).at('type'), diagnostics);
  if (diagnostics.errorCount === before && options.name === undefined)
    for (const fault of namedByDeployment(policy, options, templates))
      reportFault(fault, templates, parameters, diagnostics);
  if (diagnostics.errorCount > before) return undefined;
  reportSkipped([...skipped, ...others], settings.at('template'), diagnostics);
  return contentOf(
    [...policy, ...ours],
    templates,
    { id: scope, alias: settings.at('scope').text || undefined },
    context,
  );
}

function optionsOf(
  { template, parameters, scope, settings }: TemplateDeployment,
  { environment, budget, secrets }: ReaderContext,
): TemplateOptions {
  const existing = settings.at('existing').fields();
  return {
    template: template.value as JsonObject,
    parameters: parameters.value as JsonObject | undefined,
    scope,
    wants: (type) => isPolicyType(type) || isRoleAssignment(type),
    canSpare: isRoleAssignment,
    needs: mayHoldPolicy,
    keepsUnknowns: true,
    checksTypes: true,
    lookup: (id) => existing.find(([each]) => sameId(each, id))?.[1].value as JsonObject | undefined,
    name: settings.at('deploymentName').text || undefined,
    file: template.position.file,
    budget,
    secrets,
    location: environment.location,
    tenantId: environment.tenantId,
    cloud: environment.cloud,
  };
}

/** A type that is computed or linked may be anything. A role assignment may be to a policy's identity. */
const SIGN_OF_POLICY =
  /Authorization\/policy|\/policy(Set)?(Definitions|Assignments|Exemptions|Enrollments)|roleAssignments|"templateLink"|"(type|template)":"\[/i;
const signs = new WeakMap<JsonObject, boolean>();

function mayHoldPolicy(template: JsonObject): boolean {
  return memoize(signs, template, () => SIGN_OF_POLICY.test(JSON.stringify(getPath(template, 'resources') ?? '')));
}

/** Modules are commonly named after the deployment, which does no harm unless the name reaches a policy object. */
function namedByDeployment(
  resources: readonly TemplateResource[],
  options: TemplateOptions,
  templates: LinkedTemplates,
): TemplateFault[] {
  if (!/deployment\(\)\.name/i.test(templates.text)) return [];
  const substance = ({ id, body }: TemplateResource): string =>
    stableJson([
      id,
      withoutKeys(body.properties as JsonObject | undefined, ['displayName', 'description', 'metadata']),
    ]);
  const others = new Set(evaluateTemplate({ ...options, name: 'other', budget: undefined }).resources.map(substance));
  const reason = 'It depends on deployment().name, which is known only during a real deployment.';
  return resources.filter((each) => !others.has(substance(each))).map(({ path }) => ({ path, reason, failed: false }));
}

function reportMisspelt(type: string, at: Located, diagnostics: Diagnostics): void {
  const meant = typeMeantBy(type);
  if (meant)
    diagnostics.error(at, 'invalid-template', `There is no resource type "${type}".`, `Did you mean "${meant}"?`);
}

function reportSkipped(skipped: readonly { readonly type: string }[], at: Located, diagnostics: Diagnostics): void {
  const types = [...groupBy(skipped, ({ type }) => type.toLowerCase()).values()];
  if (types.length === 0) return;
  const listed = types.map((same) => `${same[0]?.type} (${same.length})`).join(', ');
  const remedy = 'Deploy them as before.';
  const message = `These resources of ${at.text} are not policy, and are skipped: ${listed}.`;
  diagnostics.note(at, 'skipped-resources', message, remedy);
}
