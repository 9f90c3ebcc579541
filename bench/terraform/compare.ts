// Makes the same edits to a set with Terraform's azurerm provider and with Edict, each against an emulator of its own.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { apply } from '../../src/actions/apply.js';
import { systemClock } from '../../src/actions/command.js';
import { createEmulator, type Emulator, serveEmulator } from '../../src/emulator/index.js';
import { nameOf } from '../../src/model/ids.js';
import { writeFiles } from '../../test/support/scratch.js';
import { openTofu, tofuPrefix } from './open-tofu.js';
import {
  type Estate,
  edictFiles,
  SUBSCRIPTION_ID,
  TENANT,
  TENANT_ID,
  TERRAFORM_ASSIGNMENT,
  terraformResources,
} from './projects.js';

const estate = (definitions: string, members: string): Estate => ({
  definitions: [...definitions],
  sets: { set: [...members] },
});

const BEFORE = estate('abcx', 'abc');
const EDITS: Readonly<Record<string, Estate>> = {
  'Insert a member in the middle': estate('abcx', 'axbc'),
  'Remove a member from the middle': estate('abcx', 'ac'),
  'Remove a member and its definition': estate('abx', 'ab'),
  "Rename a member's definition": estate('abdx', 'abd'),
};
const FINE = 'done';

interface Site {
  readonly emulator: Emulator;
  readonly url: string;
  readonly certificate?: string;
  readonly directory: string;
  /** The codes with which writes were refused. */
  readonly refusals: readonly string[];
}

/** Resolves with the tool's complaint, if it fails. */
type Deploy = (wanted: Estate) => Promise<string | undefined>;

async function withSite<T>(tls: boolean, work: (site: Site) => Promise<T>): Promise<T> {
  const refusals: string[] = [];
  const emulator = await createEmulator({
    tenant: TENANT,
    clock: systemClock,
    onAnswer: ({ method, code }) => void (method !== 'GET' && code && refusals.push(code)),
  });
  const served = await serveEmulator(emulator, { port: 0, tls });
  const directory = mkdtempSync(join(tmpdir(), 'edict-compare-'));
  try {
    return await work({ ...served, emulator, directory, refusals });
  } finally {
    await served.close();
    rmSync(directory, { recursive: true, force: true });
  }
}

const tofuAt = (site: Site) =>
  openTofu({ ...site, tenantId: TENANT_ID, subscriptionId: SUBSCRIPTION_ID }, site.directory);

async function terraform(site: Site): Promise<Deploy> {
  const tofu = await tofuAt(site);
  return async (wanted) => {
    const { code, output } = await tofu(terraformResources(wanted), 'apply', '-auto-approve');
    return code === 0 ? undefined : output;
  };
}

async function edict({ directory, url }: Site): Promise<Deploy> {
  return async (wanted) => {
    writeFiles(directory, edictFiles(wanted));
    const { ok, diagnostics } = await apply({ directory, endpoint: url, cacheDirectory: false });
    return ok ? undefined : diagnostics.map(({ message }) => message).join('\n');
  };
}

function referenceIds({ emulator }: Site): Map<string, string | undefined> {
  const members = emulator.snapshot().sets[0]?.properties.policyDefinitions ?? [];
  return new Map(members.map((one) => [nameOf(one.policyDefinitionId ?? ''), one.policyDefinitionReferenceId]));
}

function outcomeOf(tool: typeof edict, after: Estate): Promise<string> {
  return withSite(tool === terraform, async (site) => {
    const deploy = await tool(site);
    const unready = await deploy(BEFORE);
    if (unready !== undefined) throw new Error(`The first deployment failed:\n${unready}`);
    const old = referenceIds(site);
    const complaint = await deploy(after);
    if (complaint !== undefined) return `fails: ${site.refusals[0] ?? complaint}`;
    const now = referenceIds(site);
    if ([...now.keys()].join() !== after.sets.set.join()) return `wrong: the members are ${[...now.keys()]}`;
    const moved = [...now].filter(([name, id]) => old.has(name) && old.get(name) !== id).map(([name]) => name);
    return moved.length === 0 ? FINE : `wrong: the reference ID of ${moved} changed`;
  });
}

/** Shows that the failures above are the provider's own, and no sign that it cannot work with the emulator. */
function lifeCycle(): Promise<string> {
  return withSite(true, async (site) => {
    const tofu = await tofuAt(site);
    const resources = { ...terraformResources(BEFORE), ...TERRAFORM_ASSIGNMENT };
    const counts: number[] = [];
    for (const args of [
      ['apply', '-auto-approve'],
      ['plan', '-detailed-exitcode'],
      ['destroy', '-auto-approve'],
    ]) {
      const { code, output } = await tofu(resources, ...args);
      if (code !== 0) throw new Error(`tofu ${args[0]} failed:\n${output}`);
      counts.push(Object.values(site.emulator.snapshot()).flat().length);
    }
    return `Terraform created ${counts[0]} objects of five kinds, planned no changes, and left ${counts[2]} on destroy.`;
  });
}

async function compare(): Promise<boolean> {
  tofuPrefix();
  console.error('This takes about six minutes, nearly all of it fixed waiting in the provider.');
  const row = async ([name, after]: [string, Estate]) => [
    name,
    await outcomeOf(terraform, after),
    await outcomeOf(edict, after),
  ];
  const [summary, ...rows] = await Promise.all([lifeCycle(), ...Object.entries(EDITS).map(row)]);
  const table = [['Edit to a set of a, b, c', 'Terraform', 'Edict'], ['---', '---', '---'], ...rows];
  console.log(`${summary}\n\n${table.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
  return rows.every((cells) => cells.at(-1) === FINE);
}

const passed = await compare().catch((error: Error) => console.error(error.message));
process.exitCode = passed ? 0 : 1;
