import fc from 'fast-check';
import { expect, it } from 'vitest';
import { group, subscription } from '../support/workspace.js';
import { awkwardName as name, awkwardText as text } from './awkward.js';
import {
  adopt,
  assignment,
  definition,
  exemption,
  guid,
  importFrom,
  set,
  systemIdentity,
  tenantWith,
} from './taking-over.js';

const RUNS = Number(process.env.EDICT_TEST_RUNS ?? 10);

const distinct = (item, keyOf, maxLength, minLength = 0) =>
  fc.uniqueArray(item, { selector: (each) => keyOf(each).toLowerCase(), minLength, maxLength });
const objectOf = (value) => distinct(fc.tuple(text, value), ([key]) => key, 3).map(Object.fromEntries);
const scalar = fc.oneof({ weight: 4, arbitrary: text }, fc.boolean(), fc.constantFrom(0, -1, 1.1, 1e-7, 2 ** 53 - 1));
const value = fc.oneof(scalar, fc.array(fc.option(scalar), { maxLength: 3 }), objectOf(fc.option(scalar)));
const described = fc
  .record({ displayName: text, description: text, metadata: objectOf(value), category: text }, { requiredKeys: [] })
  .map(({ category, metadata, ...rest }) => ({ ...rest, metadata: { ...metadata, ...(category && { category }) } }));

/** Each lies beneath the one before it. */
const SCOPES = [
  group('contoso'),
  group('landing-zones'),
  group('corp'),
  subscription(2),
  `${subscription(2)}/resourceGroups/app`,
];
const placed = (deepest, more) => fc.record({ name, depth: fc.nat(deepest), target: fc.nat(), described, ...more });
const some = (entry, least) => distinct(entry, ({ name, depth }) => `${depth} ${name}`, 6, least);
const values = fc.record({ text, list: fc.array(value, { maxLength: 2 }), bag: objectOf(value) }, { requiredKeys: [] });
const wrapped = (given) => Object.fromEntries(Object.entries(given).map(([key, value]) => [key, { value }]));

const PARAMETERS = {
  text: { type: 'String', defaultValue: '' },
  list: { type: 'Array', defaultValue: [] },
  bag: { type: 'Object', defaultValue: {} },
};
const passedOn = Object.fromEntries(Object.keys(PARAMETERS).map((key) => [key, `[parameters('${key}')]`]));
const RULE = {
  if: { anyOf: Object.values(passedOn).map((use) => ({ value: use, exists: true })) },
  then: { effect: 'audit' },
};

const tenant = fc
  .record({
    definitions: some(placed(3), 1),
    sets: some(placed(3, { referenceIds: distinct(name, String, 3, 1) })),
    assignments: some(
      placed(4, { values, copies: fc.nat(2), identified: fc.boolean(), enforced: fc.boolean(), message: text }),
      1,
    ),
    exemptions: some(placed(4, { partial: fc.boolean() })),
  })
  .map(resourcesOf);

function resourcesOf({ definitions, sets, assignments, exemptions }) {
  const made = new Map();
  const add = (depth, body) => made.has(body.id.toLowerCase()) || made.set(body.id.toLowerCase(), { depth, body });
  const visible = (pattern, { depth, target }) => {
    const candidates = [...made.values()].filter((each) => each.depth <= depth && pattern.test(each.body.id));
    return candidates[target % candidates.length]?.body;
  };
  for (const { name, depth, described } of definitions) {
    add(depth, definition(SCOPES[depth], name, { ...described, parameters: PARAMETERS, policyRule: RULE }));
  }
  for (const entry of sets) {
    const policyDefinitionId = visible(/policyDefinitions/, entry)?.id;
    const members = entry.referenceIds.map((id) => ({
      policyDefinitionId,
      policyDefinitionReferenceId: id,
      parameters: wrapped(passedOn),
    }));
    if (policyDefinitionId)
      add(entry.depth, set(SCOPES[entry.depth], entry.name, members, { ...entry.described, parameters: PARAMETERS }));
  }
  for (const entry of assignments) {
    const policy = visible(/Definitions/, entry);
    for (let depth = entry.depth; policy && depth <= Math.min(4, entry.depth + entry.copies); depth++) {
      const properties = {
        ...entry.described,
        parameters: wrapped(depth % 2 === 0 ? entry.values : { ...entry.values, text: entry.message }),
        enforcementMode: entry.enforced ? 'Default' : 'DoNotEnforce',
        nonComplianceMessages: [{ message: entry.message }],
        notScopes: SCOPES.slice(depth + 2, depth + 3),
      };
      add(
        depth,
        assignment(
          SCOPES[depth],
          entry.name,
          policy.id,
          properties,
          entry.identified && systemIdentity(guid(made.size)),
        ),
      );
    }
  }
  for (const entry of exemptions) {
    const from = visible(/policyAssignments/, entry);
    const members =
      from && made.get(from.properties.policyDefinitionId.toLowerCase()).body.properties.policyDefinitions;
    const policyDefinitionReferenceIds = entry.partial
      ? members?.slice(0, 2).map((member) => member.policyDefinitionReferenceId)
      : undefined;
    if (from)
      add(
        entry.depth,
        exemption(SCOPES[entry.depth], entry.name, from.id, { ...entry.described, policyDefinitionReferenceIds }),
      );
  }
  return JSON.parse(JSON.stringify([...made.values()].map(({ body }) => body)));
}

it(
  'whatever a tenant holds is imported whole, under portable file names, and adopted unchanged',
  async () => {
    const holds = async (resources) => {
      const workspace = await tenantWith(resources);
      const project = await importFrom(workspace);
      expect(project.result.leftOut).toEqual([]);
      await adopt(workspace, project);
      expect(workspace.writes).toHaveLength(resources.length);

      const files = project.files();
      const paths = new Set(
        files.flatMap((file) => file.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'))),
      );
      expect(new Set([...paths].map((path) => path.normalize('NFD').toUpperCase())).size).toBe(paths.size);
      for (const part of files.flatMap((file) => file.split('/'))) {
        expect(part).not.toMatch(/[<>:"\\|?*\p{Cc}]|[ .]$|^(con|prn|aux|nul|(com|lpt)[\d¹²³])(\.|$)/iu);
      }
    };
    await fc.assert(fc.asyncProperty(tenant, holds), {
      seed: Number(process.env.EDICT_TEST_SEED ?? 6),
      numRuns: RUNS,
    });
  },
  RUNS * 12_000,
);
