// Whatever accident befalls a deployed project, a run writes nothing, or exactly what the damaged files validly say.
// `DAMAGE_SEEDS=5000` runs more cases of each kind.
import { expect, it } from 'vitest';
import { Random } from '../simulation/random.js';
import { createWorkspace, TENANT } from '../support/workspace.js';
import { DAMAGES } from './damage/damages.js';
import { PROJECT } from './damage/project.js';
import { stateOfFiles, stateOfTenant } from './damage/strict-reading.js';

const SEEDS = Number(process.env.DAMAGE_SEEDS ?? 100);

it.each(Object.keys(DAMAGES))('%s is never deployed as something else', { timeout: SEEDS * 1000 }, async (kind) => {
  const sound = await createWorkspace({ files: PROJECT });
  await sound.deploy();
  const deployed = sound.emulator.snapshot();
  expect(stateOfTenant(deployed)).toEqual(stateOfFiles(PROJECT));
  const tenant = { ...TENANT, resources: [...TENANT.resources, ...Object.values(deployed).flat()] };

  let stopped = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = new Random(kind, seed);
    const file = random.pick(Object.keys(PROJECT));
    const damage = DAMAGES[kind](file, PROJECT[file], random);
    const files = { ...PROJECT, ...damage };
    const workspace = await createWorkspace({ files, tenant });
    const { ok } = await workspace.apply();
    if (!ok) stopped++;
    if (workspace.writes.length === 0) continue;
    const story = `Seed ${seed}: ${JSON.stringify(damage)}`;
    expect
      .soft({ ok, state: stateOfTenant(workspace.emulator.snapshot()) }, story)
      .toEqual({ ok: true, state: stateOfFiles(files) });
  }
  expect(stopped).toBeGreaterThan(SEEDS / 3);
});
