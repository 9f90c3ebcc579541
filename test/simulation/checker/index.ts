import { matchBreaches } from './match.js';
import { noGapBreaches } from './no-gap.js';
import {
  attachmentsOf,
  breach,
  essenceOf,
  isNamed,
  isOurs,
  kindOf,
  lower,
  nameOf,
  systemPrincipalOf,
} from './objects.js';
import { enrollmentBreaches, exemptionBreaches, grantBreaches } from './others.js';
import { oursOnlyBreaches } from './ours-only.js';
import { predict } from './prediction.js';
import { roleBreaches } from './roles.js';
import { tenantView } from './tenant-view.js';
import { weakenBreaches } from './weakening.js';

/** A hazard that has a scope speaks only for that scope and what is beneath it. */
function isDeclared({ rule, chain }, hazards) {
  const above = hazards.filter(({ details }) => !details?.scope || chain.includes(lower(details.scope)));
  return isNamed(above, 'gap', nameOf(rule));
}

/**
 * Judges the guarantees on an emulator's true state. It gives lists of `{ kind, message }`, empty when all is well.
 *
 *     const checker = new Checker({ owner, environment, root });   // root is a full ID
 *     // give the emulator `onWrite: checker.onWrite` and `onAnswer: checker.onAnswer`
 *     checker.begin(emulator, clock);
 *     const { plan } = await apply(options);
 *     expect(checker.finish({ hazards: plan.hazards })).toEqual([]);
 *
 * Killed runs in between need no call: everything since `begin` is then judged as one run. To judge one apart, as when
 * the files change after it, call `endRun` with the state that its files describe.
 */
export class Checker {
  #owner;
  #builtIns;
  #context;
  #clock;
  #baseline;
  #before;
  #writes = [];
  #refusals = [];
  #hazards = [];
  #detours = [];
  #count = 0;
  /** Every assignment and system identity that has been ours, and everyone else's attachments. */
  #memory = { assignments: new Set(), principals: new Map(), essences: new Set() };

  /** `builtIns` are the bodies of the built-ins that have several versions, oldest first. */
  constructor(owner, builtIns) {
    this.#owner = owner;
    this.#builtIns = builtIns;
  }

  /** Writes are ignored until this is called. `ignored` are the IDs of scopes that are gone or out of reach. */
  begin(emulator, clock, ignored = [], destroys = false) {
    const scopes = ignored.map(lower);
    const isIgnored = (id) => scopes.some((scope) => `${lower(id)}/`.startsWith(`${scope}/`));
    const tenant = tenantView(emulator, this.#builtIns);
    this.#context = { owner: this.#owner, tenant, now: clock.now(), ignored: scopes, isIgnored, destroys };
    this.#clock = clock;
    this.#baseline = emulator.snapshot();
    this.#before = this.#baseline;
    [this.#writes, this.#refusals, this.#hazards, this.#detours] = [[], [], [], []];
    for (const assignment of this.#baseline.assignments) this.#remember(assignment);
    for (const attachment of attachmentsOf(this.#baseline)) {
      if (!isOurs(attachment, this.#owner)) this.#memory.essences.add(essenceOf(attachment));
    }
  }

  onWrite = (event) => {
    if (!this.#context) return;
    if (event.after && kindOf(event.id) === 'assignments') this.#remember(event.after);
    const state = this.#context.tenant.snapshot();
    this.#writes.push({ ...event, number: ++this.#count, at: this.#clock.now(), state });
  };

  /** Lag and throttling may refuse a write, and so may the faults that a test injects: 429 and 5xx. */
  onAnswer = ({ method, id, status, code, message, transient }) => {
    const isWrite = ['PUT', 'PATCH', 'DELETE'].includes(method);
    if (this.#context && isWrite && status >= 400 && status < 500 && status !== 429 && !transient) {
      this.#refusals.push(breach(`refused: ${code}`, `${method} ${id} was refused: ${message}`));
    }
  };

  /** How many writes have been seen. Breaches name a write by this number. */
  get count() {
    return this.#count;
  }

  /** Judges the `weaken` hazards of a run that has done all that it planned. Call it before `endRun` or `finish`. */
  judgeWeakening({ wanted, deployed, hazards }) {
    const run = { before: this.#before, after: this.#context.tenant.snapshot(), wanted, deployed };
    return [...weakenBreaches(run, hazards, this.#context)];
  }

  /** Judges a run that stopped short of `wanted`. */
  endRun({ wanted, hazards = [], settle }) {
    const { after, unsure } = predict(wanted, this.#baseline, this.#before, this.#context);
    this.#detours.push(wanted);
    return this.#judgeRun({ after, unsure, hazards, settle });
  }

  /** Judges the last run, and then the state that it leaves. With `wanted`, that must be what the files describe. */
  finish({ wanted, hazards = [], settle } = {}) {
    const context = this.#context;
    const final = context.tenant.snapshot();
    const during = this.#judgeRun({ after: final, unsure: [], hazards, settle });
    const detours = this.#detours.filter((detour) => detour !== wanted);
    const outcome = { baseline: this.#baseline, final, wanted, detours, hazards: this.#hazards, memory: this.#memory };
    this.#context = undefined;
    const checks = [matchBreaches, roleBreaches, exemptionBreaches, enrollmentBreaches, grantBreaches];
    return [...during, ...checks.flatMap((check) => [...check(outcome, context)])];
  }

  #judgeRun({ after, unsure, hazards, settle }) {
    const context = this.#context;
    const writes = this.#writes.splice(0);
    this.#hazards.push(...hazards);
    const ignored = [...context.ignored, ...unsure];
    const gaps = noGapBreaches({ before: this.#before, writes, after, settle }, { ...context, ignored });
    const undeclared = gaps.filter((gap) => !isDeclared(gap, hazards));
    const trespasses = writes.flatMap((write) => [
      ...oursOnlyBreaches(write, { ...context, hazards, hazardsSoFar: this.#hazards, memory: this.#memory }),
    ]);
    this.#before = context.tenant.snapshot();
    return [
      ...this.#refusals.splice(0),
      ...trespasses,
      ...undeclared.map(({ kind, message }) => breach(kind, message)),
    ];
  }

  #remember(assignment) {
    if (!isOurs(assignment, this.#owner)) return;
    this.#memory.assignments.add(lower(assignment.id));
    if (systemPrincipalOf(assignment)) this.#memory.principals.set(systemPrincipalOf(assignment), assignment.id);
  }
}
