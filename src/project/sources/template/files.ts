// Reads a template and its parameters, from Bicep or from ARM's own JSON.
import { isJsonObject } from '../../../model/json.js';
import type { Context } from '../../context.js';
import type { Field, Located } from '../../documents/located.js';
import { SourceText } from '../../documents/source-text.js';
import { compileBicep } from './bicep.js';

const STRING_OR_COMMENT = /"[^"\\]*(?:\\.[^"\\]*)*"|\/\/.*|\/\*[\s\S]*?\*\//g;

export function readTemplate(path: Located, context: Context): Located | undefined {
  const template = readArmFile(path, context);
  if (template === undefined || template.has('resources')) return template;
  const remedy = 'Name a .bicep file or an ARM template. A file of parameters goes under "parameterFile".';
  return context.diagnostics.error(
    path,
    'invalid-template',
    `${path.text} is not a template: it has no "resources".`,
    remedy,
  );
}

/** The bare values of a `.bicepparam` file or an ARM parameters file. */
export function readParameterFile(path: Located, context: Context): Field[] | undefined {
  const { files, diagnostics, secrets } = context;
  secrets.hideFile(files.nameOf(path.text));
  const document = readArmFile(path, context);
  if (document === undefined) return undefined;
  const before = diagnostics.errorCount;
  const wrapped = document.has('parameters')
    ? document.at('parameters')
    : document.without('$schema', 'contentVersion');
  if (!isJsonObject(wrapped.value)) {
    diagnostics.error(
      wrapped,
      'invalid-value',
      'Parameters must be an object.',
      'Write NAME: { "value": … } for each.',
    );
  }
  const fields = wrapped.fields().map(([name, entry]): Field => {
    if (!entry.has('value')) {
      const remedy = `Write { "value": … }. A key vault is not read: give "${name}" under the source's "parameters" instead.`;
      diagnostics.error(entry, 'invalid-value', `The parameter "${name}" has no "value".`, remedy);
    }
    return [name, entry.holding(entry.at('value').value)];
  });
  return diagnostics.errorCount === before ? fields : undefined;
}

function readArmFile(path: Located, context: Context): Located | undefined {
  const { files } = context;
  const file = files.nameOf(path.text);
  if (/\.bicep(param)?$/i.test(file)) return compileBicep(file, path, context);
  const source = files.text(file, path);
  return source && files.parse(new SourceText(file, source.text.replace(STRING_OR_COMMENT, onOneLine)), 'json');
}

/** ARM lets an expression run over several lines. The line ends move behind it, so that later lines keep their numbers. */
function onOneLine(token: string): string {
  if (!token.startsWith('"[') || !token.endsWith(']"')) return token;
  return token.replace(/[\n\t]/g, ' ') + token.replace(/[^\n]/g, '');
}
