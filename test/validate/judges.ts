// The two judges of a list of bodies: Edict, which reads them as files, and the emulator, which is sent them as they are.
import { createEmulator } from '../../src/emulator/index.js';
import { groupBy } from '../../src/model/collections.js';
import { VirtualClock } from '../support/virtual-clock.js';
import { createWorkspace, SETTINGS } from '../support/workspace.js';
import { ROOT, TENANT } from './bodies.js';

const isStored = ({ kind }) => kind === 'definition' || kind === 'set';
const folderOf = (body) => `${body.kind}s/${isStored(body) ? body.scope.split('/').at(-1) : 'all'}`;

/** One file for each folder, so that a thousand objects cost little. */
export function filesOf(bodies) {
  const elsewhere = bodies.filter((body) => isStored(body) && body.scope !== ROOT);
  const storeAt = Object.fromEntries(elsewhere.map((body) => [`${folderOf(body)}/**`, body.scope]));
  const entryOf = ({ kind, scope, id: _, ...entry }) => (isStored({ kind }) ? entry : { ...entry, scope });
  const lists = [...groupBy(bodies, folderOf)].map(([folder, list]) => [`${folder}/list.json`, list.map(entryOf)]);
  return { 'edict.yaml': { ...SETTINGS, storeAt }, ...Object.fromEntries(lists) };
}

export const workspaceOf = (bodies, settings) =>
  createWorkspace({ files: filesOf(bodies), tenant: TENANT, ...settings });

/** Writes the bodies in order, and gives the first that is refused. */
export async function firstRefusal(bodies) {
  const emulator = await createEmulator({ tenant: TENANT, clock: new VirtualClock() });
  for (const body of bodies) {
    const { id, identity, location, properties } = body;
    const path = id.split('/').map(encodeURIComponent).join('/');
    const response = await emulator.fetch(
      new Request(`http://127.0.0.1${path}?api-version=2025-03-01`, {
        method: 'PUT',
        headers: { authorization: 'Bearer any' },
        body: JSON.stringify({ identity, location, properties }),
      }),
    );
    if (!response.ok) return { body, status: response.status, ...(await response.json()).error };
  }
  return undefined;
}

export const errorsIn = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity === 'error');
