// What the sample project's files validly say, by a reader that shares no code with Edict and forgives nothing.
import { parse as parseCsv } from 'csv-parse/sync';
import { parse as parseYaml } from 'yaml';
import { appIn, nameOf } from '../../support/policies.js';
import { group, subscription, TENANT } from '../../support/workspace.js';

const PARENTS = new Map([
  ...TENANT.managementGroups.map(({ id, parent }) => [group(id), parent && group(parent)]),
  ...TENANT.subscriptions.map(({ id, parent }) => [`/subscriptions/${id}`, group(parent)]),
  ...[1, 2, 3].map((number) => [appIn(number), subscription(number)]),
]);
const isWithin = (scope, above) => Boolean(scope) && (scope === above || isWithin(PARENTS.get(scope), above));

/** Azure writes null for what is absent. */
const parseJson = (text) => JSON.parse(text, (_, value) => value ?? undefined);

function must(condition) {
  if (!condition) throw new Error('The files are not valid.');
}

/** An object with only these keys, each with a value. Those before `|` are required. */
function shaped(value, keys) {
  const [required, optional = []] = keys.split('|').map((part) => part.split(' ').filter(Boolean));
  must(value && typeof value === 'object' && !Array.isArray(value));
  must(required.every((key) => key in value));
  must(
    Object.entries(value).every(
      ([key, part]) => [...required, ...optional].includes(key) && part !== null && part !== '',
    ),
  );
  return value;
}

function scopeOf(text) {
  const scope = PARENTS.has(text) ? text : group(text);
  must(PARENTS.has(scope));
  return scope;
}

function rowsOf(text, columns) {
  const rows = parseCsv(text, { columns: true, skip_empty_lines: true });
  must(rows.length > 0);
  must(Object.keys(rows[0]).every((key) => columns.split(/[ |]+/).includes(key)));
  return rows.map((row) => shaped(Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== '')), columns));
}

const lower = (ids = []) => ids.map((id) => id.toLowerCase()).sort();
const dayOf = (text) => text?.slice(0, 10);

function assignmentsOf(name, entry, files, { variables = {}, environments }) {
  if (entry.properties) {
    const { name: own = name, scopes, properties } = shaped(entry, 'properties | name scopes');
    const { policyDefinitionId, parameters, ...rest } = shaped(
      properties,
      'policyDefinitionId | enforcementMode notScopes parameters',
    );
    const values = parameters && { effect: shaped(shaped(parameters, 'effect').effect, 'value').value };
    const short = JSON.parse(
      JSON.stringify({ ...rest, policy: nameOf(policyDefinitionId), scopes, parameters: values }),
    );
    return assignmentsOf(own, short, files, { variables, environments });
  }
  const keys = '| policy set scopes notScopes effects enforcementMode parameters';
  const {
    policy,
    set,
    scopes = 'contoso',
    notScopes = [],
    effects,
    enforcementMode = 'Default',
    parameters,
  } = shaped(entry, keys);
  const effect = parameters && shaped(parameters, 'effect').effect.replace('${effect}', variables.effect);
  const rows = effects ? rowsOf(files[`assignments/${effects}`], 'member effect') : [];
  const exclusions = [notScopes, environments.prod.notScopes ?? []].flat().map(scopeOf);
  return [scopes]
    .flat()
    .map(scopeOf)
    .map((scope) => [
      `assignment ${name} ${scope}`,
      {
        policy: policy ?? set,
        enforcementMode,
        effect,
        notScopes: lower(exclusions.filter((each) => isWithin(each, scope))),
        overrides: rows.map((row) => `${row.member} ${row.effect}`).sort(),
      },
    ]);
}

function exemptionOf(name, entry) {
  if (entry.properties) {
    const { name: own = name, scope, properties } = shaped(entry, 'scope properties | name');
    const keys = 'policyAssignmentId | exemptionCategory policyDefinitionReferenceIds expiresOn';
    const { policyAssignmentId, policyDefinitionReferenceIds: members, expiresOn } = shaped(properties, keys);
    return exemptionOf(
      own,
      JSON.parse(JSON.stringify({ scope, assignment: nameOf(policyAssignmentId), members, expiresOn })),
    );
  }
  const {
    name: own = name,
    scope,
    assignment,
    members,
    expiresOn,
  } = shaped(entry, 'scope assignment | name members expiresOn description');
  must(expiresOn === undefined || /^\d{4}-\d\d-\d\d(T00:00:00Z)?$/.test(expiresOn));
  const limit = members && [members].flat();
  must(limit === undefined || (limit.length > 0 && limit.every(Boolean)));
  return [`exemption ${own} ${scopeOf(scope)}`, { assignment, members: limit, expiresOn: dayOf(expiresOn) }];
}

function objectsOf(file, files, settings) {
  const [, folder, name, extension] = /^(definitions|sets|assignments|exemptions)\/(\w+)\.(json|yaml|csv)$/.exec(file);
  if (extension === 'csv') {
    const columns = 'name scope assignment | members expiresOn description';
    return folder === 'exemptions' ? rowsOf(files[file], columns).map((row) => exemptionOf(row.name, row)) : [];
  }
  const entry = (extension === 'json' ? parseJson : parseYaml)(files[file]);
  if (folder === 'assignments') return assignmentsOf(name, entry, files, settings);
  if (folder === 'exemptions') return [exemptionOf(name, entry)];
  if (folder === 'sets') {
    const members = shaped(entry, 'members').members.map((member) =>
      typeof member === 'string' ? member : shaped(member, 'policy | referenceId').policy,
    );
    return [[`set ${name}`, members]];
  }
  const { name: own = name, properties } = shaped(entry, 'properties | name');
  const { mode = 'Indexed', parameters, policyRule } = shaped(properties, 'policyRule | mode parameters');
  return [[`definition ${own}`, { mode, parameters, policyRule }]];
}

const keyed = (entries) => Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value]));

/** Undefined if they say nothing valid. */
export function stateOfFiles(files) {
  try {
    const settings = shaped(parseYaml(files['edict.yaml']), 'owner environments | variables');
    shaped(shaped(settings.environments, 'prod').prod, 'root | location notScopes');
    const others = Object.keys(files).filter((file) => file !== 'edict.yaml' && files[file] !== null);
    return keyed(others.flatMap((file) => objectsOf(file, files, settings)));
  } catch {
    return undefined;
  }
}

export function stateOfTenant(snapshot) {
  const { definitions, sets, assignments, exemptions } = parseJson(JSON.stringify(snapshot));
  // A member whose effect has no default gets it through a parameter of its set, and not by an override.
  const wiredIn = ({ policyDefinitionId, parameters }) =>
    (sets.find(({ name }) => name === nameOf(policyDefinitionId))?.properties.policyDefinitions ?? [])
      .filter((member) => member.parameters?.effect)
      .map((member) => `${member.policyDefinitionReferenceId} ${parameters.effect.value}`);
  const at = ({ id }) => id.split('/providers/Microsoft.Authorization/')[0];
  return keyed([
    ...definitions.map(({ name, properties: { mode, parameters, policyRule } }) => [
      `definition ${name}`,
      { mode, parameters, policyRule },
    ]),
    ...sets.map(({ name, properties }) => [
      `set ${name}`,
      properties.policyDefinitions.map((each) => nameOf(each.policyDefinitionId)),
    ]),
    ...assignments.map(({ properties, ...body }) => [
      `assignment ${body.name} ${at(body)}`,
      {
        policy: nameOf(properties.policyDefinitionId),
        enforcementMode: properties.enforcementMode,
        effect: wiredIn(properties).length > 0 ? undefined : properties.parameters?.effect?.value,
        notScopes: lower(properties.notScopes),
        overrides: (properties.overrides ?? [])
          .flatMap(({ value, selectors }) => selectors[0].in.map((member) => `${member} ${value}`))
          .concat(wiredIn(properties))
          .sort(),
      },
    ]),
    ...exemptions.map(({ properties, ...body }) => [
      `exemption ${body.name} ${at(body)}`,
      {
        assignment: nameOf(properties.policyAssignmentId),
        members: properties.policyDefinitionReferenceIds,
        expiresOn: dayOf(properties.expiresOn),
      },
    ]),
  ]);
}
