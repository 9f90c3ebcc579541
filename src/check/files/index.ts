// Recognises what kind of file a deployment is.

import { type Located, startOf } from '../../project/documents/located.js';
import { type FileContext, readArmFile } from '../../project/sources/template/files.js';
import type { Deployment } from '../deployment.js';
import { isTerraformPlan, terraformResources } from '../terraform/plan.js';
import { bodiesIn, bodyResources } from './bodies.js';
import { readTemplateDeployment } from './template.js';
import { isWhatIf, whatIfResources } from './what-if.js';

const KINDS =
  'Name Bicep, an ARM template, the JSON of a what-if, the output of `terraform show -json PLAN`, or resource bodies.';

/** Undefined, with an error, if it cannot be read. */
export function readDeployment(
  path: string,
  parameters: string | undefined,
  context: FileContext,
): Deployment | undefined {
  const { files, diagnostics, secrets } = context;
  const file = files.nameOf(path);
  const at = startOf(file).holding(path);
  const refuse = (cause: string, remedy = KINDS): undefined =>
    diagnostics.error(at, 'unknown-file', `${file} ${cause}.`, remedy);
  if (/\.(tf|tofu|tfplan|plan)$|(^|\/)tfplan$/i.test(file))
    return refuse(
      "is not a plan's JSON",
      'Run `terraform plan -out tfplan`, then `terraform show -json tfplan > plan.json`, and name that.',
    );
  if (/\.bicepparam$/i.test(file))
    return refuse('holds only parameters', 'Name its template, and this file with --parameters.');
  // Any of these may hold secrets that are not known until it has been read.
  if (!/\.bicep$/i.test(file)) secrets.hideFile(file);
  const document = /\.ya?ml$/i.test(file) ? files.document(file) : readArmFile(at, context);
  if (document === undefined) return diagnostics.errorCount > 0 ? undefined : refuse('is empty');
  if (isTemplate(document)) return readTemplateDeployment(document, parameters, context);
  if (parameters !== undefined) return refuse('is no template, so it takes no parameters', 'Leave out --parameters.');
  if (isTerraformPlan(document))
    return { kind: 'terraform', resources: (target, found) => terraformResources(document, target, secrets, found) };
  if (isWhatIf(document)) return { kind: 'what-if', resources: (_, found) => whatIfResources(document, found) };
  if (document.has('terraform_version'))
    return refuse("is Terraform's state, not a plan", 'Give `terraform show -json` the file of a saved plan.');
  const bodies = bodiesIn(document);
  return bodies
    ? { kind: 'bodies', resources: (target, found) => bodyResources(bodies, target, found) }
    : refuse('is of no kind that can be checked');
}

function isTemplate(document: Located): boolean {
  if (!document.has('resources') || document.has('terraform_version')) return false;
  const templateKeys = ['$schema', 'contentVersion', 'languageVersion', 'parameters', 'variables'];
  return templateKeys.some((key) => document.has(key)) || document.fields().length === 1;
}
