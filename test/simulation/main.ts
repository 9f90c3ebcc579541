import { parseArgs } from 'node:util';
import { writeFiles } from '../support/scratch.js';
import { describeCase } from './describe.js';
import { generateCase } from './generator/case.js';
import { filesOf } from './generator/files.js';
import { abbreviated } from './generator/tenant.js';
import { runCase } from './running/run-case.js';
import { shrink } from './shrink.js';
import { simulate } from './simulate.js';

const USAGE = `Usage: npm run simulate -- [--cases N] [--from SEED] [--brief]
       npm run simulate -- --seed N [--without PART,...] [--whole] [--files DIR]

  --cases N        Run N cases (default 200), each a first deployment and five transitions, and print the figures.
  --from SEED      The first case's seed (default 1).
  --brief          Leave out the mix of changes, and shrink no failure.
  --seed N         Run one case and print its files and writes. A failure is shrunk first.
  --without PARTS  Leave these parts of it out, as the "Replay" line of a shrunk case does.
  --whole          Do not shrink it.
  --files DIR      Write the project of each of its runs beneath DIR.`;

const FIGURES = ['Totals', 'Transitions that', 'Writes refused, by cause'];
const MIX = ['Project after a kill', 'Cases with', 'Faults injected into writes', 'Outside events', 'Changes'];
const MOST_SEEDS_SHOWN = 8;

function readOptions() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  const options = {
    cases: text,
    from: text,
    seed: text,
    without: text,
    files: text,
    brief: flag,
    whole: flag,
    help: flag,
  };
  const { values } = parseArgs({ options });
  for (const name of ['cases', 'from', 'seed'].filter((key) => key in values)) {
    if (!/^\d+$/.test(values[name])) throw new Error(`--${name} takes a whole number.`);
    values[name] = Number(values[name]);
  }
  return values;
}

async function runOne({ seed, without, whole, files }) {
  const simulated = generateCase(seed, without?.split(','));
  const outcome = { ...(await runCase(simulated)), simulated };
  const shown = outcome.breaches.length > 0 && !whole && !without ? await shrink(outcome) : outcome;
  console.log(describeCase(shown));
  for (const { number, runs } of files ? shown.simulated.transitions : []) {
    for (const [index, { project }] of runs.entries())
      writeFiles(`${files}/t${number}-run${index + 1}`, filesOf(project));
  }
  return outcome.breaches.length === 0;
}

async function runMany({ cases = 200, from, brief }) {
  const { tally, failures } = await simulate({ from, cases });
  const { user, system } = process.cpuUsage();
  for (const section of brief ? FIGURES : [...MIX, ...FIGURES]) console.log(tally.lines(section).join('\n'));
  console.log(
    `${failures.length} of ${cases} cases failed, in ${Math.round((user + system) / 1e6)} s of processor time.`,
  );
  const kinds = [...new Set(failures.map(({ breaches }) => breaches[0].kind))].sort();
  const groups = kinds.map((kind) => failures.filter(({ breaches }) => breaches[0].kind === kind));
  for (const group of groups) {
    const seeds = group.slice(0, MOST_SEEDS_SHOWN).map(({ simulated }) => simulated.seed);
    const [{ kind, message }] = group[0].breaches;
    console.log(`\n${group.length} × ${kind}: seeds ${seeds.join(', ')}\n  ${abbreviated(message)}`);
  }
  for (const [first] of brief ? [] : groups) console.log(`\n${describeCase(await shrink(first))}`);
  return failures.length === 0;
}

function optionsOrUsage() {
  try {
    return readOptions();
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    return process.exit(1);
  }
}

const options = optionsOrUsage();
if (options.help) console.log(USAGE);
else process.exitCode = (await ('seed' in options ? runOne(options) : runMany(options))) ? 0 : 1;
