import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { apply, destroy, plan } from '../../../src/index.js';
import { writeFiles } from '../../support/scratch.js';
import { breach, isOurs, policyObjectsOf, twinOf } from '../checker/objects.js';
import { withPolicyExemptions } from '../checker/prediction.js';
import { wantedState } from '../generator/bodies.js';
import { filesOf } from '../generator/files.js';
import { emptyProject } from '../generator/project.js';
import { OWNER, scopeId } from '../generator/tenant.js';
import { Random } from '../random.js';
import { Tally } from '../tally.js';
import { actFromOutside } from './outsiders.js';
import { falseHazards, isBlocked, writeBreaches } from './promises.js';
import { ENDPOINT, Stage } from './stage.js';

const KIND_OPTIONS = {
  definitions: 'definition',
  sets: 'set',
  assignments: 'assignment',
  exemptions: 'exemption',
  enrollments: 'enrollment',
  roles: 'grant',
};
const MOST_TURNS = 16;
const NOTHING = emptyProject();
const errorsOf = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity === 'error');
const isHazard = ({ code }) => code === 'hazard';

/** Ends a case. With no breaches, it ended as the contract allows. */
class Ending extends Error {
  constructor(breaches) {
    super('The case has ended.');
    this.breaches = breaches;
  }
}

function stopAt(breaches) {
  if (breaches.length > 0) throw new Ending(breaches);
}

class CaseRun {
  #seed;
  #weather;
  #stage;
  #tally;
  #folder;
  #machine = 0;
  #files = {};
  /** What the files described at the end of the last transition. */
  #deployed;

  constructor({ seed, weather }, stage, tally, folder) {
    [this.#seed, this.#weather, this.#stage, this.#tally, this.#folder] = [seed, weather, stage, tally, folder];
  }

  async transition({ number, events, changes, ending, runs }) {
    const stage = this.#stage;
    const aims = new Map(runs.map((run) => [run, run.destroys ? NOTHING : run.project]));
    const projects = [...new Set(aims.values())];
    stage.note(number === 0 ? 'First deployment' : `Transition ${number}`);
    stage.rest();
    await this.#letOutsidersAct(
      number,
      events,
      projects.map((project) => wantedState(project)),
    );
    for (const { kind, detail } of changes) stage.note(`  files: ${kind}: ${detail}`);
    stage.checker.begin(
      stage.emulator,
      stage.clock,
      stage.vanished.map(scopeId),
      runs.some(({ destroys }) => destroys),
    );
    const context = { baseline: stage.emulator.snapshot(), hazards: new Set(), facts: new Set() };
    const states = new Map(projects.map((project) => [project, this.#wantedState(project, context.baseline)]));
    for (const [index, run] of runs.entries()) {
      const isLast = index === runs.length - 1;
      const project = isLast && ending !== 'same' ? `, with the ${ending} project` : '';
      const selection = ['only', 'skip', 'target', 'settle'].flatMap((key) => (run[key] ? `, ${key} ${run[key]}` : []));
      stage.note(`  run ${index + 1}${run.destroys ? ', destroy' : ''}${project}${selection.join('')}`);
      const prepared = { ...run, isLast, labels: [this.#seed, number, index], wanted: states.get(aims.get(run)) };
      prepared.skip &&= this.#existing(run.skip, prepared.wanted);
      prepared.target &&= this.#targets(run.target, prepared.wanted);
      await (run.alternates ? this.#alternate(prepared, context) : this.#run(prepared, context));
    }
    this.#deployed = states.get(aims.get(runs.at(-1)));
    await this.#planAgain(number, runs.at(-1).destroys);
    if (runs[0].destroys) context.facts.add('ran destroy');
    this.#tally.add('Totals', number === 0 ? 'first deployments' : 'transitions');
    if (number === 0) return;
    if (context.facts.has('were killed')) this.#tally.add('Project after a kill', ending);
    for (const fact of context.facts) this.#tally.add('Transitions that', fact);
    for (const kind of context.hazards)
      this.#tally.add('Transitions that', kind === 'weaken' ? 'raised weaken' : `needed --allow ${kind}`);
    for (const { kind } of changes) this.#tally.add('Changes', kind);
  }

  #wantedState(project, baseline) {
    const { newGroups, tenant } = this.#stage;
    return withPolicyExemptions(wantedState(project, newGroups), baseline, { owner: OWNER, tenant });
  }

  /** It is an error to skip what is neither in the files nor in the tenant. */
  #existing(names, wanted) {
    const bodies = [wanted, this.#stage.emulator.snapshot()].flatMap(policyObjectsOf);
    const inReach = bodies.filter(({ id }) => !this.#stage.isOutOfReach(id));
    return names.filter((name) => inReach.some((body) => body.name === name));
  }

  /** Undefined, for an ordinary run, if none is in the files or ours. */
  #targets(names, wanted) {
    const ours = policyObjectsOf(this.#stage.emulator.snapshot()).filter((body) => isOurs(body, OWNER));
    const known = [...policyObjectsOf(wanted), ...ours].filter(({ id }) => !this.#stage.isOutOfReach(id));
    const targets = names.filter((name) => known.some((body) => body.name === name));
    return targets.length > 0 ? targets : undefined;
  }

  async #letOutsidersAct(number, events, wanted) {
    this.#stage.unstamped.clear();
    for (const kind of events) {
      const random = new Random(this.#seed, number, kind);
      const name = `theirs-${number}-${random.between(1000, 9999)}`;
      const sentence = await actFromOutside(kind, this.#stage, random, {
        name,
        wanted,
        directory: join(this.#folder, 'project'),
      });
      if (!sentence) continue;
      this.#stage.note(`  outside: ${kind}: ${sentence}`);
      this.#tally.add('Outside events', kind);
    }
  }

  async #run(run, { baseline, hazards: raised, facts }) {
    const stage = this.#stage;
    const { project, wanted, settle, isLast } = run;
    this.#checkOut(project);
    const { result, hazards, breaches } = await this.#applyAllowingHazards(run, facts);
    for (const { kind } of hazards) raised.add(kind);
    breaches.push(...falseHazards(hazards, stage, baseline));
    breaches.push(...this.#weakenBreaches(run, result));
    const isFinished = isLast && result.status === 'applied';
    breaches.push(...stage.checker[isFinished ? 'finish' : 'endRun']({ wanted, hazards, settle }));
    if (result.killed) this.#mourn(run, facts);
    else for (const flag of ['only', 'skip', 'target'].filter((key) => run[key])) facts.add(`were split by --${flag}`);
    stopAt(result.killed || result.status === 'applied' ? breaches : this.#judgeFailure(result, breaches));
    stage.emulator.catchUpGraph();
  }

  /** Only a transition's first run is sure to plan from fresh lists, and only one that finishes shows what it planned. */
  #weakenBreaches({ destroys, wanted, labels: [, , index, turn = 0] }, { status, killed, plan: made }) {
    const hazards = made?.hazards.filter(({ kind }) => kind === 'weaken') ?? [];
    if (destroys) return hazards.map(({ objectId }) => breach('hazard: weaken raised by destroy', objectId));
    if (index > 0 || turn > 0 || killed || status !== 'applied') return [];
    this.#tally.add('Totals', 'runs whose weakening was checked');
    for (const { objectId } of hazards) this.#stage.note(`    weakens ${objectId}`);
    return this.#stage.checker.judgeWeakening({ wanted, deployed: this.#deployed, hazards });
  }

  /** Each hazard is allowed only once a plan has raised it. */
  async #applyAllowingHazards(run, facts) {
    const stage = this.#stage;
    const hazards = [];
    const [breaches, ignore, allow] = [[], [], []];
    for (let attempt = 0; ; attempt++) {
      const result = await this.#apply(run, { allow, ignore }, attempt);
      if (ignore.length === 0 && this.#mayBeMistyped(result)) {
        facts.add('needed --ignore scope-not-found');
        ignore.push('scope-not-found');
        continue;
      }
      const found = result.plan?.hazards ?? [];
      // A review answers `weaken` for the plan that it saw, but not for one that is made after a stale read.
      const isAnswered = this.#isReviewed(run) && !(result.status === 'failed' && errorsOf(result).some(isHazard));
      const open = found.filter(({ kind }) => !allow.includes(kind) && !(kind === 'weaken' && isAnswered));
      allow.push(...new Set(open.map(({ kind }) => kind)));
      hazards.push(...found);
      breaches.push(...writeBreaches(run, run.wanted, hazards, stage));
      if (stage.writes.some(({ after }) => after && twinOf(after))) facts.add('crossed a bridge');
      if (open.length === 0 || result.killed) return { result, hazards, breaches };
      for (const { kind, message } of open) stage.note(`    hazard ${kind}: ${message}`);
      if (stage.writes.length === 0) continue;
      // Only a read that turns out stale can excuse a hazard that comes after a write.
      const mayBeStale = run.labels[2] > 0 && stage.lags;
      if (mayBeStale) facts.add('met a hazard only after a stale read');
      else breaches.push(breach('hazard: raised after a write', open[0].message));
    }
  }

  /** To Edict, files that move something to a scope that has vanished look like files with a mistyped scope. */
  #mayBeMistyped({ diagnostics = [] }) {
    const { vanished, writes } = this.#stage;
    const errors = diagnostics.filter(({ severity }) => severity === 'error');
    const isExplained = ({ code }) => code === 'scope-not-found' && vanished.length > 0;
    return errors.length > 0 && errors.every(isExplained) && writes.length === 0;
  }

  /** A saved plan is rightly refused if it was made from stale lists, so only a transition's first run uses one. */
  #usesSavedPlan({ destroys, labels }) {
    return this.#weather.includes('saved plans') && !destroys && labels[2] === 0 && labels.length === 3;
  }

  /** A run that is to be killed needs `confirm`, which is where it learns how many steps there are. */
  #confirms({ kill }) {
    return Boolean(kill) || !this.#weather.includes('no review');
  }

  #isReviewed(run) {
    return this.#confirms(run) || this.#usesSavedPlan(run);
  }

  #apply(run, { allow, ignore }, attempt) {
    const { kill, only, skip, target, settle, destroys, labels } = run;
    const selection = { skip, target, only: only?.map((kind) => KIND_OPTIONS[kind]) };
    return this.#command([...labels, attempt], async (options, killAt) => {
      const review = ({ plan: { steps } }) => {
        if (kill) killAt(Math.floor(kill.at * steps.length), kill.afterEffect);
        return true;
      };
      const confirm = this.#confirms(run) ? review : undefined;
      if (destroys) return destroy({ ...options, allow, ignore, confirm });
      if (!this.#usesSavedPlan(run)) return apply({ ...options, ...selection, allow, ignore, settle, confirm });
      const planFile = join(this.#folder, 'plan.json');
      const saved = await plan({ ...options, ...selection, ignore, out: planFile });
      return saved.ok ? apply({ ...options, planFile, allow, settle, confirm }) : { ...saved, status: 'refused' };
    });
  }

  /** One principal writes policy and another writes roles, in turn, until neither has anything left to do. */
  async #alternate(run, context) {
    for (let turn = 0, idle = 0; idle < 2; turn++) {
      if (turn === MOST_TURNS) stopAt([breach('split: never ends', `There is still work after ${turn} runs.`)]);
      const only = turn % 2 === 0 ? run.only : ['roles'];
      this.#stage.note(`  turn ${turn + 1}, only ${only}`);
      await this.#run({ ...run, only, labels: [...run.labels, turn] }, context);
      idle = this.#stage.writes.length === 0 ? idle + 1 : 0;
      this.#stage.rest();
    }
    await this.#planAgain(run.labels[1]);
    context.facts.add('were finished by --only alone');
  }

  async #command(labels, command) {
    const stage = this.#stage;
    const cacheDirectory = this.#weather.includes('cache') && join(this.#folder, `machine-${this.#machine}`);
    const common = { directory: join(this.#folder, 'project'), endpoint: ENDPOINT, clock: stage.clock, cacheDirectory };
    const onEvent = ({ type, message }) => type === 'progress' && /again/.test(message) && stage.note(`    ${message}`);
    try {
      return await stage.run(labels, (options, killAt) => command({ ...common, ...options, onEvent }, killAt));
    } catch (error) {
      throw new Ending([breach(`crash: ${error.message?.slice(0, 60)}`, error.stack)]);
    } finally {
      this.#tally.add('Totals', 'writes checked', stage.writes.length);
    }
  }

  /** The next run is on another machine, perhaps at once. */
  #mourn({ kill, labels }, facts) {
    // No process starts at once, and a burst of writes takes the emulator's times a little ahead of its clock.
    const pause = new Random(...labels, 'pause').pick([250, 250, 1000, 20_000, 600_000]);
    this.#stage.note(
      `    killed ${kill.afterEffect ? 'after that write' : 'before the next write'}; ${pause / 1000} s pass`,
    );
    this.#stage.clock.advance(pause);
    this.#machine++;
    this.#tally.add('Totals', 'kills');
    facts.add('were killed');
  }

  #judgeFailure(result, breaches) {
    const { emulator, isOutOfReach, writes } = this.#stage;
    const errors = errorsOf(result);
    if (writes.length === 0 && isBlocked(errors, emulator.snapshot(), isOutOfReach)) {
      this.#stage.note(`    blocked: ${errors[0].message}`);
      this.#tally.add('Totals', 'cases ended by an assignment that blocks a change');
      throw new Ending(breaches);
    }
    const faults = errors.map(({ code, message }) => breach(`run ${result.status}: ${code}`, message));
    return [
      ...breaches,
      ...faults,
      ...(faults.length > 0 ? [] : [breach(`run ${result.status}`, 'It gave no error.')]),
    ];
  }

  /** A machine with a cache plans at once, while lists are stale. One without has nothing to go by until they are not. */
  async #planAgain(number, destroys) {
    if (!this.#weather.includes('cache')) this.#stage.rest();
    const planDestruction = (options) => destroy({ ...options, confirm: () => false });
    const result = await this.#command([this.#seed, number, 'plan'], destroys ? planDestruction : plan);
    stopAt(errorsOf(result).map(({ code, message }) => breach(`second plan: ${code}`, message)));
    const { changes, steps } = result.plan;
    stopAt([
      ...this.#stage.writes.map(({ id }) => breach('second plan: wrote', id)),
      ...changes.map(({ action, kind, id, diffs }) =>
        breach(`second plan: ${action} ${kind}`, `${id} ${JSON.stringify(diffs ?? [])}`),
      ),
      ...steps.map(({ action, kind, serves }) => breach(`second plan: step to ${action} ${kind}`, serves)),
    ]);
  }

  #checkOut(project) {
    const texts = Object.entries(filesOf(project)).map(([path, content]) => [
      path,
      typeof content === 'string' ? content : JSON.stringify(content),
    ]);
    writeFiles(
      join(this.#folder, 'project'),
      Object.fromEntries(texts.filter(([path, text]) => this.#files[path] !== text)),
    );
    this.#files = Object.fromEntries(texts);
  }
}

/** Runs a case up to its first breach. Gives the breaches, the transition that they came in, and a trace. */
export async function runCase(simulated, tally = new Tally()) {
  const folder = mkdtempSync(join(tmpdir(), 'edict-simulation-'));
  const stage = await Stage.create(simulated.weather, tally);
  const run = new CaseRun(simulated, stage, tally, folder);
  let reached = null;
  tally.add('Totals', 'cases');
  for (const kind of simulated.weather) tally.add('Cases with', kind);
  try {
    for (reached of simulated.transitions) await run.transition(reached);
    return { breaches: [], trace: stage.trace, reached };
  } catch (error) {
    if (!(error instanceof Ending)) throw error;
    return { breaches: error.breaches, trace: stage.trace, reached };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
