import { expect, it } from 'vitest';
import { BUILT_INS, describeWithCorpus } from '../support/corpus.js';
import { createWorkspace } from '../support/workspace.js';
import { deployedByEpac, ORACLE_CASES, oracle } from './oracle.js';

/** Azure does not tell an empty field from an absent one, and ignores the case of a policy's ID. */
function plain({ properties, identity, location }) {
  const isEmpty = (value) => typeof value === 'object' && Object.keys(value).length === 0;
  const tidy = (record) =>
    Object.fromEntries(
      Object.entries(record)
        .filter(([, value]) => value !== undefined && !isEmpty(value))
        .map(([key, value]) => [key, key === 'policyDefinitionId' ? value.toLowerCase() : value]),
    );
  return tidy({ ...properties, policyDefinitions: properties.policyDefinitions?.map(tidy), identity, location });
}

describeWithCorpus("EPAC's own plans", () => {
  it.each(ORACLE_CASES)('%s: an empty tenant gets the same objects and roles', { timeout: 120_000 }, async (name) => {
    const { directory, tenant, objects, roles } = oracle(name);
    const workspace = await createWorkspace({ tenant, builtIns: BUILT_INS });
    const { plan } = await workspace.deploy({
      directory,
      environment: 'tenant',
      allow: ['privileged-role'],
      withBodies: true,
    });

    const byId = (bodies) => Object.fromEntries(bodies.map((body) => [body.id.toLowerCase(), plain(body)]));
    const written = byId(plan.steps.flatMap((step) => step.body ?? []));
    const expected = byId(objects);
    expect(Object.keys(written).sort()).toEqual(Object.keys(expected).sort());
    for (const id of Object.keys(expected)) expect(written[id], id).toEqual(expected[id]);

    const line = (scope, role, description) => `${scope} ${role.split('/').at(-1)}`.toLowerCase() + description;
    const granted = plan.steps.filter(({ action }) => action === 'grant');
    expect(granted.map(({ scope, role, description }) => line(scope, role, description)).sort()).toEqual(
      roles.map(({ scope, properties }) => line(scope, properties.roleDefinitionId, properties.description)).sort(),
    );
  });

  it.each(ORACLE_CASES)('%s: a tenant that EPAC deployed needs nothing', { timeout: 120_000 }, async (name) => {
    const repository = oracle(name);
    const workspace = await createWorkspace({ tenant: deployedByEpac(repository), builtIns: BUILT_INS });
    const { plan, diagnostics } = await workspace.plan({ directory: repository.directory, environment: 'tenant' });
    expect(diagnostics.filter(({ severity, code }) => severity === 'error' || code === 'epac-unapplied-edit')).toEqual(
      [],
    );
    expect([plan.changes, plan.steps, plan.hazards]).toEqual([[], [], []]);
  });
});
