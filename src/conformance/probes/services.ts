// What Resource Graph and Resource Manager take of the largest queries and bursts that Edict sends.
import {
  attachmentsOn,
  literal,
  queryGraph,
  referrers,
  VALUES_PER_LIST,
  VALUES_PER_SEARCH,
} from '../../azure/index.js';
import { objectId } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { assignment, create, definition, modifying, withIdentity } from '../objects.js';
import { ACCEPTED, allFinished, codeOf, type Observe, type Probe } from '../probe.js';
import type { Sandbox } from '../sandbox.js';
import { timeUntil } from '../timings.js';

const SIMULTANEOUS_WRITES = 20;

const search = ({ azure, signal }: Sandbox, query: string): Promise<JsonObject[]> =>
  queryGraph(azure, query, { signal });

const querying =
  (queriesOf: (ids: readonly string[]) => string[], count: number): Observe =>
  (sandbox) => {
    const ids = Array.from({ length: count }, (_, at) =>
      objectId('assignment', sandbox.scope, `${sandbox.prefix}-x${at}`),
    );
    return codeOf(allFinished(queriesOf(ids).map((query) => search(sandbox, query))));
  };

async function nestedMetadata(sandbox: Sandbox): Promise<string> {
  const id = await create(sandbox, 'definition', definition({}, { metadata: { probe: { twinOf: 'Mixed Case' } } }));
  const query = `policyresources | where id =~ ${literal(id)} | project id, shown = tostring(properties.metadata.probe.twinOf)`;
  if ((await timeUntil(sandbox, async () => (await search(sandbox, query)).length > 0)) === undefined) return 'no row';
  return (await search(sandbox, query))[0]?.shown === 'Mixed Case' ? 'as written' : 'changed';
}

async function simultaneousWrites(sandbox: Sandbox): Promise<string> {
  const body = withIdentity(sandbox, assignment(await create(sandbox, 'definition', modifying())));
  const writes = Array.from({ length: SIMULTANEOUS_WRITES }, () =>
    codeOf(sandbox.put(sandbox.newId('assignment'), body)),
  );
  return (await allFinished(writes)).find((code) => code !== ACCEPTED) ?? ACCEPTED;
}

export const SERVICES: readonly Probe[] = [
  ['Nested metadata in a tenant-wide query of Resource Graph', 'assumed', 'as written', nestedMetadata],
  [`A query with a list of ${VALUES_PER_LIST} IDs`, 'assumed', ACCEPTED, querying(attachmentsOn, VALUES_PER_LIST)],
  [`A query with ${VALUES_PER_SEARCH} "contains" terms`, 'assumed', ACCEPTED, querying(referrers, VALUES_PER_SEARCH)],
  [`${SIMULTANEOUS_WRITES} assignments with new identities at once`, 'assumed', ACCEPTED, simultaneousWrites],
  [
    "Reading one's own permissions",
    'assumed',
    ACCEPTED,
    (sandbox) =>
      codeOf(sandbox.send({ path: `${sandbox.scope}/providers/Microsoft.Authorization/permissions`, api: 'role' })),
  ],
];
