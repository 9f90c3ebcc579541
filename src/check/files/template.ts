// Bicep and ARM templates, expanded with whatever is not known left unknown.

import {
  describeFault,
  evaluateTemplate,
  secureParameters,
  type TemplateFault,
  type TemplateResult,
} from '../../language/template/index.js';
import { shown, unknown } from '../../language/unknown.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { positionOf } from '../../model/diagnostics.js';
import { resourceGroupOf, scopeLevel } from '../../model/ids.js';
import type { Json, JsonObject } from '../../model/json.js';
import { type Located, startOf } from '../../project/documents/located.js';
import { type FileContext, readArmFile, wrappedParameters } from '../../project/sources/template/files.js';
import type { Deployment, DeploymentTarget } from '../deployment.js';
import { type DeployedResource, type ResourceSource, UNKNOWN_GROUP, untranslated } from '../resource.js';
import { bicepSources } from './bicep-lines.js';

const UNKNOWNS = { keepsUnknowns: true, isCautious: true } as const;

export function readTemplateDeployment(
  document: Located,
  parameterFile: string | undefined,
  context: FileContext,
): Deployment | undefined {
  const [template, { file }] = [document.value as JsonObject, document.position];
  const parameters = parameterFile === undefined ? {} : readParameters(parameterFile, context);
  if (parameters === undefined) return undefined;
  const { secrets } = context;
  secrets.add(secureParameters(template, parameters));
  const isBicep = /\.bicep$/i.test(file);
  const origin = document.origin();
  const sourceOf = isBicep
    ? bicepSources(file, template, context.files)
    : (path: string): ResourceSource => ({ file, line: positionOf(origin, path).line });
  const resources = (target: DeploymentTarget, diagnostics: Diagnostics): DeployedResource[] => {
    const { cloud, tenantId, now, container: lookup } = target;
    const [name, location] = [unknown("the deployment's name"), unknown("the deployment's location")];
    const at = (scope: string) =>
      evaluateTemplate({
        template,
        parameters,
        scope,
        ...UNKNOWNS,
        secrets,
        cloud,
        tenantId,
        now,
        lookup,
        name,
        location,
        file,
      });
    const failing = ({ faults }: TemplateResult): boolean => faults.some(({ failed }) => failed);
    // Azure does not hold a template to its `$schema`, and many have one of the wrong level.
    const usual = at(scopeFor(document.at('$schema').text, target));
    const other = failing(usual) ? at(scopeFor('', target)) : usual;
    const result = failing(other) ? usual : other;
    const report = (fault: TemplateFault): void => {
      const place = { line: 1, column: 1, ...sourceOf(fault.path) };
      diagnostics.error(
        place,
        'invalid-template',
        shown(`Azure would refuse the template: ${describeFault(fault)}`),
        'Correct the template, or its parameters.',
      );
    };
    result.faults.filter(({ failed }) => failed).forEach(report);
    return [
      ...result.resources.map(
        ({ path, ...resource }): DeployedResource => ({ ...resource, action: 'write', source: sourceOf(path) }),
      ),
      ...result.faults
        .filter(({ failed }) => !failed)
        .map(({ path, reason }) => untranslated('Microsoft.Resources/deployments', sourceOf(path), reason)),
    ];
  };
  return { kind: isBicep ? 'bicep' : 'template', resources };
}

/** The template's own level, around or within the scope that was named. */
function scopeFor(schema: string, { scope, subscription }: DeploymentTarget): string {
  const level = /(subscription|managementGroup|tenant)DeploymentTemplate/i.exec(schema)?.[1]?.toLowerCase();
  if (level === 'tenant') return '';
  if (level === 'subscription') return subscription;
  if (level === undefined) return resourceGroupOf(scope) ?? `${subscription}/resourceGroups/${UNKNOWN_GROUP}`;
  return scopeLevel(scope) === 'managementGroup'
    ? scope
    : `/providers/Microsoft.Management/managementGroups/${unknown('management group')}`;
}

function readParameters(path: string, context: FileContext): JsonObject | undefined {
  const { files, diagnostics, secrets } = context;
  const before = diagnostics.errorCount;
  secrets.hideFile(files.nameOf(path));
  const document = readArmFile(startOf(files.nameOf(path)).holding(path), context);
  const entries = (document ? wrappedParameters(document, diagnostics) : []).map(
    ([name, entry]): [string, Json | undefined] => {
      if (entry.has('value')) return [name, entry.at('value').value as Json];
      if (entry.has('reference') || entry.has('expression')) return [name, unknown(`parameter ${name}`)];
      return [
        name,
        diagnostics.error(entry, 'invalid-value', `The parameter "${name}" has no "value".`, 'Write { "value": … }.'),
      ];
    },
  );
  return document && diagnostics.errorCount === before ? Object.fromEntries(entries) : undefined;
}
