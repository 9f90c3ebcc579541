import { describe, expect, it } from 'vitest';
import { assignment, exemptions } from '../epac/repository.js';
import { assignmentId, definitionId, exemptionId } from '../support/policies.js';
import { group, SETTINGS, subscription } from '../support/workspace.js';
import {
  ADD_TAG,
  codesOf,
  createSite,
  deployed,
  deployedByEpac,
  diagnosticFiles,
  editInPortal,
  HUB_RULE,
  PAYMENTS,
  SHOP,
  tagFiles,
  tagSetFiles,
  tenantWith,
  vault,
  vaults,
} from './tenant.js';

const ZONES = group('landing-zones');
const TAGS = assignmentId('tags', ZONES);
const GONE = subscription(77);
const waiver = (more = {}) => ({
  'exemptions/e.json': { name: 'e', scope: SHOP, assignment: 'tags', category: 'Waiver', ...more },
});
const otherDefault = { ...ADD_TAG.properties.parameters, value: { type: 'String', defaultValue: 'new' } };
const NEW_DEFAULT = { 'definitions/add-tag.json': { properties: { ...ADD_TAG.properties, parameters: otherDefault } } };
const setValue = (properties) => Object.assign(properties, { parameters: { value: { value: 'portal' } } });

function expectRefusal(site, result, code, words = '') {
  expect([result.ok, codesOf(result), site.started(), site.tagged()]).toEqual([false, [code], [], []]);
  const { message, remedy } = result.diagnostics.find(({ severity }) => severity === 'error');
  expect(`${message} ${remedy}`).toContain(words);
}

describe.each(['locations', 'scopes', 'members'])('an empty list of %s under `remediation`', (key) => {
  it.each([
    ['a run', {}],
    ['a run that names it', { assignments: ['tags'] }],
    ['a run that does not wait', { wait: false }],
    ['a dry run', { dryRun: true }],
    ['a run with flags', { locations: ['westeurope'], scopes: ['Shop'], members: ['a'] }],
  ])('means none in %s', async (_, options) => {
    const site = await deployed({ files: tagSetFiles(['a'], { remediation: { [key]: [] } }) });
    expect(await site.remediate(options)).toMatchObject({
      ok: true,
      found: 0,
      diagnostics: [{ code: 'filtered-out' }],
    });
    expect(site.started()).toEqual([]);
  });

  it('means none after an apply', async () => {
    const site = await createSite({ files: tagFiles({ remediation: { [key]: [] } }) });
    expect(await site.apply({ remediate: true })).toMatchObject({ ok: true, remediations: [] });
    expect(site.tagged()).toEqual([]);
  });

  it('is refused as an option', async () => {
    const site = await deployed({ files: tagFiles() });
    expectRefusal(site, await site.remediate({ [key]: [] }), 'invalid-option');
  });
});

describe('limits', () => {
  it('merge by key across environments', async () => {
    const environments = { prod: { remediation: { maxResources: 10 } } };
    const site = await deployed({ files: tagFiles({ remediation: { scopes: ['Shop'] }, environments }) });
    expect(await site.remediate()).toMatchObject({ ok: true, outcomes: [{ maxResources: 10 }] });
    expect(site.tagged()).toEqual(['kv1', 'kv3']);
  });

  it.each([
    ['the key', { remediation: { members: ['add-tag'] } }, {}],
    ['the flag', {}, { members: ['add-tag'] }],
  ])("in %s take a reference ID for one member, though it is the others' policy too", async (_, key, flags) => {
    const site = await deployed({ files: tagSetFiles(['add-tag', 'b'], key) });
    expect((await site.remediate(flags)).ok).toBe(true);
    expect(site.started().map((task) => task.policyDefinitionReferenceId)).toEqual(['add-tag']);
  });

  it.each([
    ['region in the files', { locations: ['westeurop'] }, {}, 'unknown-region', 'westeurope'],
    ['region in the flag', undefined, { locations: ['westeurop'] }, 'unknown-region', 'westeurope'],
    ['member in the files', { members: ['nope'] }, {}, 'unknown-member', 'nope'],
    ['subscription in the files', { scopes: [GONE] }, {}, 'unknown-scope', GONE],
    ['management group in the files', { scopes: [group('crop'), 'Shop'] }, {}, 'unknown-scope', 'crop'],
    ['resource group in the files', { scopes: [`${SHOP}/resourceGroups/ap`, 'corp'] }, {}, 'unknown-scope', '/ap'],
    ['resource group in the flag', undefined, { scopes: [`${SHOP}/resourceGroups/ap`] }, 'unknown-scope', '/ap'],
    ['resource in the flag', undefined, { scopes: [vault(SHOP, 'kv9').id] }, 'unknown-scope', 'kv9'],
  ])('refuse a mistyped %s', async (_, remediation, flags, code, words) => {
    const site = await deployed({ files: tagSetFiles(['team']) });
    site.write(tagSetFiles(['team'], { remediation }));
    expectRefusal(site, await site.remediate(flags), code, words);
  });

  it('pass over a subscription that is gone from a list with other scopes', async () => {
    const site = await deployed({ files: tagFiles({ remediation: { scopes: [GONE, 'Shop'] } }) });
    const result = await site.remediate();
    expect([result.ok, codesOf(result, 'warning'), site.tagged()]).toEqual([true, ['scope-skipped'], ['kv1', 'kv3']]);
  });

  it('refuse a flag that names an excluded scope', async () => {
    const prod = { ...SETTINGS.environments.prod, excludeScopes: ['Shop'] };
    const site = await deployed({ files: { ...tagFiles(), 'edict.yaml': { ...SETTINGS, environments: { prod } } } });
    expectRefusal(site, await site.remediate({ scopes: ['Shop'] }), 'excluded-scope');
  });
});

describe('an assignment that is not as declared', () => {
  it.each([
    ['an exemption that is not applied', {}, waiver(), 'the exemption "e" is not applied yet'],
    ['an exemption that differs', waiver({ members: ['team'] }), waiver(), 'the exemption "e" differs in members'],
    ['an exemption that was removed', waiver(), { 'exemptions/e.json': null }, '"e" is no longer declared'],
    ['an exclusion that is not applied', {}, tagSetFiles(['team'], { notScopes: [SHOP] }), 'it differs in notScopes'],
    ['enforcement that is to end', {}, tagSetFiles(['team'], { enforcementMode: 'DoNotEnforce' }), 'enforcementMode'],
    ['a value in its set', {}, tagSetFiles(['team'], {}, { team: 'y' }), 'the set "tags" differs in members.team'],
    ["a default in its set's definition", {}, NEW_DEFAULT, 'the definition "add-tag" differs in parameters.value'],
  ])('is refused for %s, until that is applied', async (_, before, after, words) => {
    const site = await deployed({ files: { ...tagSetFiles(['team']), ...before } });
    site.write(after);
    for (const options of [{}, { wait: false }, { dryRun: true }, { assignments: [TAGS] }])
      expectRefusal(site, await site.remediate(options), 'not-as-declared', words);
    expect(site.scans()).toEqual([]);
    expect((await site.apply()).ok).toBe(true);
    expect(codesOf(await site.remediate())).toEqual([]);
  });

  it.each([
    ['a value', TAGS, setValue],
    [
      'an effect that no longer modifies',
      TAGS,
      (body) => Object.assign(body, { parameters: { effect: { value: 'Audit' } } }),
    ],
    ['enforcement', TAGS, (body) => Object.assign(body, { enforcementMode: 'DoNotEnforce' })],
    ["its definition's default", definitionId('add-tag'), (body) => Object.assign(body, { parameters: otherDefault })],
  ])('is refused for a portal edit of %s that no list shows yet', async (_, id, change) => {
    const site = await deployed({ files: tagFiles(), lag: 600_000 });
    await editInPortal(site, id, change);
    expectRefusal(site, await site.remediate(), 'not-as-declared', 'edict apply');
  });

  it('is refused for an exemption that was deleted in the portal', async () => {
    const site = await deployed({ files: { ...tagFiles(), ...waiver() } });
    await site.send('DELETE', exemptionId('e', SHOP));
    expectRefusal(site, await site.remediate(), 'not-as-declared', '"e"');
  });

  it('is refused for an edit that is made while the run asks', async () => {
    const site = await deployed({ files: tagFiles() });
    const confirm = () => editInPortal(site, TAGS, setValue).then(() => true);
    expectRefusal(site, await site.remediate({ confirm }), 'not-as-declared', 'parameters.value');
  });

  it.each(['tags', TAGS])('is refused as %s once the files have dropped it', async (name) => {
    const site = await deployed({ files: tagFiles() });
    site.write({ 'assignments/tags.json': null });
    expectRefusal(site, await site.remediate({ assignments: [name] }), 'not-as-declared', 'no longer declared');
  });

  it('stops the others too, as their writes would meet it, unless they are named', async () => {
    const site = await deployed({ files: { ...tagFiles(), ...diagnosticFiles() } });
    site.write(waiver());
    expectRefusal(site, await site.remediate(), 'not-as-declared', '"tags"');
    expect(await site.remediate({ assignments: ['logs'] })).toMatchObject({ ok: true, fixed: 4 });
    expect(site.hubOf(vaults(1)[0])).toBe(HUB_RULE);
  });

  it.each([
    [
      'prose',
      {
        ...tagFiles({ description: 'New', nonComplianceMessages: [{ message: 'Tag it' }] }),
        ...waiver({ category: 'Mitigated' }),
      },
    ],
    ['an assignment that is never remediated', diagnosticFiles({ remediation: false, notScopes: [SHOP] })],
  ])('is not taken for one by a change of %s', async (_, edits) => {
    const site = await deployed({ files: { ...tagFiles(), ...waiver(), ...diagnosticFiles({ remediation: false }) } });
    site.write(edits);
    expect(await site.remediate()).toMatchObject({ ok: true, fixed: 2 });
  });

  it('is not taken for one on a fresh runner while lists lag', async () => {
    const site = await deployed({ files: tagFiles(), lag: 60_000 });
    site.write({ ...tagFiles({ parameters: { value: 'new' } }), ...waiver() });
    await site.apply();
    expect(await site.remediate({ cacheDirectory: false })).toMatchObject({ ok: true });
    expect(site.tagged('team', 'new')).toEqual(['kv0', 'kv2']);
  });

  it.each([
    ['an exemption', (site) => site.write(exemptions({ scope: SHOP, policyAssignmentId: TAGS }))],
    ['a value', (site) => site.write(assignment('tags', { policyName: 'tags' }, { parameters: { value: 'new' } }))],
    ['a portal edit', (site) => editInPortal(site, TAGS, setValue)],
  ])('is refused in an EPAC repository for %s', async (_, change) => {
    const site = await deployedByEpac('tags', ADD_TAG);
    expect(await site.remediate({ dryRun: true })).toMatchObject({ ok: true, found: 4 });
    await change(site);
    expectRefusal(site, await site.remediate(), 'not-as-declared');
  });
});

describe('a doubt', () => {
  const selecting = {
    resourceSelectors: [{ name: 's', selectors: [{ kind: 'resourceLocation', notIn: ['westeurop'] }] }],
  };
  const other = (more) => ({
    'assignments/x.json': { name: 'x', policy: 'add-tag', parameters: { tag: 'x', effect: 'Audit' }, ...more },
  });

  it.each([
    ['an unread file under exemptions/', { 'exemptions/waiver.bak': 'name: e' }, 'unread-file'],
    ['the assignment', tagFiles(selecting), 'unknown-region'],
    ['an exemption', waiver(selecting), 'unknown-region'],
  ])('about %s stops remediation, unless it is ignored', async (_, files, code) => {
    const site = await createSite({ files: { ...tagFiles(), ...files } });
    expect((await site.apply({ ignore: [code] })).ok).toBe(true);
    site.rest();
    expectRefusal(site, await site.remediate(), code, 'remediate the assignment tags');
    expect(await site.remediate({ ignore: [code] })).toMatchObject({ ok: true });
  });

  it('about another assignment is only shown', async () => {
    const site = await deployed({ files: { ...tagFiles(), ...other() } });
    site.write(other(selecting));
    const result = await site.remediate();
    expect([result.ok, codesOf(result, 'warning')]).toEqual([true, ['unknown-region']]);
  });
});

describe('apply with remediate', () => {
  it.each([
    ['--skip defers an exemption', waiver(), { skip: ['e'] }],
    ['--only defers an exemption', waiver(), { only: ['definition'] }],
    ['--only defers an exclusion', tagFiles({ notScopes: [PAYMENTS] }), { only: ['definition'] }],
  ])('writes nothing where %s', async (_, edits, selection) => {
    const site = await deployed({ files: tagFiles() });
    site.write({ ...edits, ...NEW_DEFAULT });
    expectRefusal(site, await site.plan({ ...selection, remediate: true }), 'not-as-declared', '--skip');
    expectRefusal(site, await site.apply({ ...selection, remediate: true }), 'not-as-declared', '--skip');
    expect(site.writes).toEqual([]);
  });

  it('goes ahead where what is deferred concerns another assignment', async () => {
    const site = await createSite({ files: { ...tagFiles(), ...diagnosticFiles() } });
    expect(await site.apply({ skip: ['logs'], remediate: true })).toMatchObject({
      ok: true,
      remediation: { fixed: 4 },
    });
  });

  it.each([
    ['a mistyped scope', tagFiles({ remediation: { scopes: [GONE] } }), 'unknown-scope'],
    ['a doubt about a waiver', { ...tagFiles(), 'exemptions/waiver.bak': 'name: e' }, 'unread-file'],
  ])('writes nothing with %s', async (_, files, code) => {
    const site = await createSite({ files });
    expectRefusal(site, await site.apply({ remediate: true }), code);
    expect(site.writes).toEqual([]);
  });

  it('starts no task after a portal edit that follows the writes', async () => {
    const site = await createSite({ files: tagFiles() });
    let editing: Promise<unknown> | undefined;
    const onEvent = ({ message = '' }) => {
      if (/^Scanning/.test(message)) editing ??= editInPortal(site, TAGS, setValue);
    };
    const result = await site.apply({ remediate: true, onEvent });
    await editing;
    expect([result.ok, codesOf(result), site.started()]).toEqual([
      false,
      ['not-as-declared', 'remediation-incomplete'],
      [],
    ]);
  });
});

describe('what Azure has yet to see', () => {
  const slow = { lag: 600_000, scanDuration: 1000, graphLag: 0 };
  const OLD = `${SHOP}/resourceGroups/old`;
  const resources = [vault(SHOP, 'west'), vault(OLD, 'east', { location: 'eastus' })];
  const inRegion = (region) => ({
    resourceSelectors: [{ name: 's', selectors: [{ kind: 'resourceLocation', in: [region] }] }],
  });
  const finish = async (site) => {
    site.rest();
    await site.send('GET', TAGS);
  };

  it.each([
    ['an exemption with a selector', waiver(inRegion('eastus')), {}],
    ["the assignment's selector", tagFiles(inRegion('westeurope')), {}],
    ['an exemption, without waiting', waiver({ scope: OLD }), { wait: false }],
    ['an exclusion, without waiting', tagFiles({ notScopes: [OLD] }), { wait: false }],
  ])('is honoured: %s', async (_, edits, options) => {
    const site = await deployed({ files: tagFiles(), resources, ...slow });
    site.write(edits);
    await site.apply();
    expect((await site.remediate(options)).ok).toBe(true);
    await finish(site);
    expect(site.tagged()).toEqual(['west']);
  });

  it('a task that scans first stays out of excludeScopes', async () => {
    const prod = { ...SETTINGS.environments.prod, excludeScopes: [OLD] };
    const files = { ...tagFiles(), 'edict.yaml': { ...SETTINGS, environments: { prod } } };
    const site = await deployed({ files, tenant: tenantWith(resources) });
    expect(await site.remediate({ wait: false })).toMatchObject({ ok: true, status: 'started' });
    await finish(site);
    expect(site.tagged()).toEqual(['west']);
  });

  it("someone's running task for one region does not pass for the whole", async () => {
    const site = await deployed({ files: tagFiles(), resources, deploymentDuration: 60_000 });
    site.emulator.catchUpCompliance();
    const properties = { policyAssignmentId: TAGS, filters: { locations: ['eastus'] } };
    await site.send('PUT', `${SHOP}/providers/Microsoft.PolicyInsights/remediations/portal`, { properties });
    expect((await site.remediate({ wait: false })).ok).toBe(true);
    await finish(site);
    expect(site.tagged()).toEqual(['east', 'west']);
  });
});
