// The templates under a `folder` source. AzOps deploys each at the scope of its folder. Nothing says where any other goes.

import { posix } from 'node:path';
import type { ReaderContext } from '../../context.js';
import { startOf } from '../../documents/located.js';
import type { SourceContent } from '../source-kind.js';
import { policyOfTemplate } from '../template/evaluation.js';
import { readArmFile, readParameterFile } from '../template/files.js';
import { checkKeys } from '../template/keys.js';
import type { TemplateIndex } from '../template/template-index.js';

export function readTemplates(
  index: TemplateIndex,
  scopeOf: (file: string) => string | undefined,
  context: ReaderContext,
): SourceContent[] {
  const doubt = (file: string, cause: string): [] => {
    const remedy = `Add the source { template: ${JSON.stringify(file)} } with its "scope" and "parameterFile", or list it under this source's "exclude".`;
    return (
      context.diagnostics.warn(
        startOf(file),
        'unread-file',
        `This template deploys policy, and is not read: ${cause}.`,
        remedy,
      ) ?? []
    );
  };
  return index.outermost().flatMap((file) => {
    const [scope, parameterFiles] = [scopeOf(file), index.parameterFilesOf(file)];
    const stem = file.slice(0, -posix.extname(file).length);
    if (context.readers.isOfTemplate(file)) return [];
    if (scope === undefined)
      return doubt(index.templates.includes(file) ? file : (parameterFiles[0] ?? file), 'nothing says where');
    if (
      parameterFiles.length > 1 ||
      parameterFiles.some((each) => each !== `${stem}.parameters.json` && each !== `${stem}.bicepparam`)
    )
      return doubt(file, `it may go with ${parameterFiles.join(' or ')}`);
    return readAt(scope, file, parameterFiles[0], context) ?? [];
  });
}

function readAt(
  scope: string,
  file: string,
  parameterFile: string | undefined,
  context: ReaderContext,
): SourceContent | undefined {
  const at = startOf(file).holding(file);
  const template = readArmFile(at, context);
  const values = parameterFile ? readParameterFile(at.holding(parameterFile), at, context) : [];
  if (template === undefined || values === undefined) return undefined;
  const [settings, isSound] = [at.withFields([['template', at]]), checkKeys(template, context.diagnostics)];
  const remedy = `Give it in the .parameters.json beside it, or add the source { template: ${JSON.stringify(file)} }, which takes any value.`;
  return policyOfTemplate({ template, parameters: at.withFields(values), scope, settings, isSound, remedy }, context);
}
