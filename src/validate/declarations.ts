// The rules for the parameters and the version that a definition or a set declares.
import type { ParameterUses } from '../language/parameter-uses.js';
import { sameText } from '../model/json.js';
import type { ParameterDeclaration } from '../model/kinds/definition.js';
import type { Policy } from '../model/kinds/index.js';
import { didYouMean } from '../model/nearest.js';
import { error, type Fault, overLimit, repeatsIn, show, showAll } from './fault.js';
import { misfitOf, PARAMETER_TYPES } from './values.js';

const MAX_PARAMETERS = { definition: 20, set: 400 };

/** The path of each use is a field of the policy. */
export function declarationFaults(policy: Policy, uses: ParameterUses): Fault[] {
  const declarations = Object.entries(policy.properties.parameters ?? {});
  const names = declarations.map(([name]) => name);
  const rules = [unknownType, unfitDefault, misplacedSchema];
  return [
    ...overLimit(names.length, 'parameters', {
      code: 'too-many-parameters',
      most: MAX_PARAMETERS[policy.kind],
      of: 'parameters',
      remedy: 'Gather related ones in a parameter of type Object, or split it in two.',
    }),
    ...duplicateNames(names),
    ...declarations.flatMap(([name, declaration]) => rules.flatMap((rule) => rule(name, declaration))),
    ...undeclared(names, uses),
    ...unused(names, uses),
    ...malformedVersion(policy),
  ];
}

function duplicateNames(names: readonly string[]): Fault[] {
  return repeatsIn(names).map(([, name]) =>
    error(
      'duplicate-parameter',
      `parameters.${name}`,
      `declares the parameter ${show(name)} twice, since Azure ignores the case of its name`,
      'Remove or rename one of them.',
    ),
  );
}

function unknownType(name: string, { type }: ParameterDeclaration): Fault[] {
  if (PARAMETER_TYPES.some((known) => sameText(known, type))) return [];
  const cause = `gives the parameter ${show(name)} the type ${show(type)}, which Azure does not have`;
  return [error('unknown-parameter-type', `parameters.${name}.type`, cause, `Use ${showAll(PARAMETER_TYPES)}.`)];
}

function unfitDefault(name: string, declaration: ParameterDeclaration): Fault[] {
  const { defaultValue } = declaration;
  const misfit = misfitOf(defaultValue ?? null, declaration);
  if (misfit === undefined) return [];
  const cause = `gives the parameter ${show(name)}, as its default, ${misfit.cause}`;
  return [error('invalid-default', `parameters.${name}.defaultValue`, cause, misfit.remedy)];
}

function misplacedSchema(name: string, { type, schema }: ParameterDeclaration): Fault[] {
  if (!schema || sameText(type, 'Object')) return [];
  const cause = `gives a schema to the parameter ${show(name)}, which is not of type Object`;
  return [error('misplaced-schema', `parameters.${name}.schema`, cause, 'Remove the schema.')];
}

function undeclared(names: readonly string[], uses: ParameterUses): Fault[] {
  const declared = new Set(names.map((name) => name.toLowerCase()));
  return uses.names
    .filter(({ name }) => !declared.has(name.toLowerCase()))
    .map(({ name, path }) =>
      error(
        'undeclared-parameter',
        path,
        `uses the parameter ${show(name)}, which it does not declare`,
        didYouMean(name, names, 'Declare it under parameters.'),
      ),
    );
}

function unused(names: readonly string[], uses: ParameterUses): Fault[] {
  if (uses.computed) return [];
  const used = new Set(uses.names.map(({ name }) => name.toLowerCase()));
  return names
    .filter((name) => !used.has(name.toLowerCase()))
    .map((name) =>
      error(
        'unused-parameter',
        `parameters.${name}`,
        `declares the parameter ${show(name)} and never uses it, which Azure refuses`,
        'Use it or remove it. A use inside a deployment template does not count, nor does text that starts with "[[".',
      ),
    );
}

function malformedVersion({ properties: { version } }: Policy): Fault[] {
  if (!version || /^\d+\.\d+\.\d+(-[a-z]+)?$/i.test(version)) return [];
  const remedy = 'Write three numbers, such as "1.0.0" or "1.0.0-preview". Free text belongs in metadata.version.';
  return [error('invalid-version', 'version', `has the malformed version ${show(version)}`, remedy)];
}
