import { createRequire } from 'node:module';
import { beforeAll, expect, it } from 'vitest';
import { literal } from '../../src/azure/index.js';
import * as queries from '../../src/azure/queries.js';

const AWKWARD = 'it\'s "a" \\ | take 1 //\n\tü';
const ownership = { owner: AWKWARD, environment: 'prod', root: '/subscriptions/1', adoptFrom: [] };
const epacOwnership = { ...ownership, epac: { deployedBy: AWKWARD } };
const SAMPLES = {
  ourObjects: [ownership, epacOwnership].map(queries.ourObjects),
  ourGrants: [ownership, epacOwnership].map(queries.ourGrants),
  objectsCalled: [queries.objectsCalled(['assignment'], ['a', AWKWARD])],
  bodiesOf: queries.bodiesOf(['/a', AWKWARD]),
  unmarkedObjects: [queries.unmarkedObjects()],
  othersAttachments: [1, 1000].map((count) => queries.othersAttachments(ownership, Array(count).fill(AWKWARD))),
  formerlyOwnedObjects: queries.formerlyOwnedObjects({ ...ownership, adoptFrom: [AWKWARD, 'other/prod'] }),
  formerlyOwnedGrants: queries.formerlyOwnedGrants({ ...ownership, adoptFrom: [AWKWARD, 'other/prod'] }),
  undescribedGrantsTo: queries.undescribedGrantsTo(['a', AWKWARD]),
  stampHashes: [queries.stampHashes(['/a', AWKWARD])],
  referencesOf: queries.referencesOf(['/a', AWKWARD]),
  attachmentsOn: queries.attachmentsOn(['/a', AWKWARD]),
  referrers: queries.referrers(['/a', AWKWARD]),
  identityUsers: queries.identityUsers(['/a', AWKWARD]),
  grantsTo: queries.grantsTo(['a', AWKWARD]),
  complianceByResource: [queries.complianceByResource()],
  resourceGroups: [queries.resourceGroups()],
  builtInVersions: [...queries.builtInVersions(), ...queries.builtInVersions(['a', AWKWARD])],
};

beforeAll(() => {
  const require = createRequire(import.meta.url);
  require('@kusto/language-service-next/bridge');
  require('@kusto/language-service-next/Kusto.Language.Bridge');
});

const parse = (text) => globalThis.Kusto.Language.KustoCode.Parse(text);
const itemsOf = (list) => Array.from({ length: list.Count }, (_, index) => list.getItem(index));
const faultsIn = (text) => itemsOf(parse(text).GetDiagnostics()).map((fault) => fault.Message);

it('has a sample of every query', () => {
  const names = Object.entries(queries).flatMap(([name, value]) => (typeof value === 'function' ? name : []));
  expect(Object.keys(SAMPLES).sort()).toEqual(names.sort());
});

it.each(Object.entries(SAMPLES))("%s is accepted by Kusto's own parser", (_, texts) => {
  expect(texts.map(faultsIn)).toEqual(texts.map(() => []));
});

it('the parser refuses an unescaped value', () => {
  expect(faultsIn(`policyresources | where name == '${AWKWARD}'`)).not.toEqual([]);
});

it('a literal is read back as the text that it was made from', () => {
  const tokens = itemsOf(parse(`print ${literal(AWKWARD)}`).Syntax.GetTokens());
  expect(tokens.map((token) => token.Value)).toEqual(['print', AWKWARD]);
});
