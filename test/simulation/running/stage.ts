// The emulator of one case, and the network that leads to it.
import { createEmulator } from '../../../src/emulator/index.js';
import { VirtualClock } from '../../support/virtual-clock.js';
import { Checker } from '../checker/index.js';
import { lower, twinOf } from '../checker/objects.js';
import { tenantView } from '../checker/tenant-view.js';
import { BUILT_IN_BODIES } from '../generator/bodies.js';
import { OWNER, scopeId, tenantWith } from '../generator/tenant.js';
import { Random } from '../random.js';

/** Only a name: every request goes to the transport. */
export const ENDPOINT = 'http://127.0.0.1:9';
const LONGEST_LAG = 90_000;
const TENANT = tenantWith(BUILT_IN_BODIES);
const THROTTLE = {
  reads: { size: 12, perSecond: 4 },
  writes: { size: 3, perSecond: 0.5 },
  deletes: { size: 2, perSecond: 0.5 },
  graph: { requests: 4, window: 5000 },
};
const FAULTS = [
  'drop',
  'lose-response',
  'lose-response',
  { status: 500, code: 'InternalServerError' },
  { status: 503, code: 'ServiceUnavailable', headers: { 'retry-after': '3' } },
  { status: 429, code: 'TooManyRequests', headers: { 'retry-after': '7' } },
];
const MOST_FAULTS_IN_A_ROW = 3;

const isWrite = (method) => method === 'PUT' || method === 'DELETE' || method === 'PATCH';
const short = (id) => id.split('/').at(-1);

function summaryOf(body) {
  const { policyDefinitionId, policyDefinitions, policyAssignmentId, policyDefinitionReferenceIds } = body.properties;
  const { enforcementMode, roleDefinitionId, principalId } = body.properties;
  const parts = [
    twinOf(body) && `twin of ${short(twinOf(body))}`,
    policyDefinitionId && `assigns ${short(policyDefinitionId)}`,
    { DoNotEnforce: 'switched off', Enroll: 'for those enrolled' }[enforcementMode],
    body.identity?.principalId && `principal ${body.identity.principalId.slice(0, 8)}`,
    policyDefinitions?.map((one) => `${one.policyDefinitionReferenceId}=${short(one.policyDefinitionId)}`).join(' '),
    policyAssignmentId && `on ${policyAssignmentId} ${policyDefinitionReferenceIds ?? ''}`,
    roleDefinitionId && `${short(roleDefinitionId)} for ${principalId.slice(0, 8)}`,
  ];
  return parts.filter(Boolean).join(', ');
}

export class Stage {
  clock = new VirtualClock();
  checker = new Checker(OWNER, BUILT_IN_BODIES);
  emulator;
  /** The emulator as the checker reads it. */
  tenant;
  /** Lines for a person to read. */
  trace = [];
  /** The writes of the current run. */
  writes = [];
  /** Scopes that have vanished, by short name. */
  vanished = [];
  /** The IDs of resource groups that have been created, all of which match the pattern in `notScopes`. */
  newGroups = [];
  /** Lower-case IDs of what was edited in the portal, and of what lost its stamp there. */
  edited = new Set();
  unstamped = new Set();
  #weather;
  #tally;
  #random;
  #inRun = false;
  #faultsInARow = new Map();

  static async create(weather, tally) {
    const stage = new Stage();
    stage.#weather = weather;
    stage.#tally = tally;
    stage.emulator = await createEmulator({
      tenant: TENANT,
      clock: stage.clock,
      quirks: ['recasing'],
      lag: () => stage.#drawLag(LONGEST_LAG),
      graphLag: () => stage.#drawLag(4 * LONGEST_LAG),
      throttle: weather.includes('throttling') && THROTTLE,
      pageSize: weather.includes('paging') ? 3 : undefined,
      flappingGets: weather.includes('flapping'),
      intercept: (request) => stage.#drawFault(request),
      onWrite: (event) => stage.#onWrite(event),
      onAnswer: (event) => stage.#onAnswer(event),
    });
    stage.tenant = tenantView(stage.emulator, BUILT_IN_BODIES);
    return stage;
  }

  get lags() {
    return this.#weather.includes('lag') || this.#weather.includes('long lag');
  }

  isOutOfReach = (id) => this.vanished.some((scope) => lower(id).startsWith(lower(`${scopeId(scope)}/`)));

  note(line) {
    this.trace.push(line);
  }

  /** Lets lists, Resource Graph and the token buckets catch up. */
  rest() {
    this.clock.advance(2 * LONGEST_LAG);
    this.emulator.catchUpGraph();
  }

  /** A request by someone else. It shows at once, and gives the stored body, or undefined if it is refused. */
  async send(method, id, body) {
    this.clock.advance(2000);
    const headers = { authorization: 'Bearer portal' };
    const request = new Request(`${ENDPOINT}${id}?api-version=2026-07-01`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    return (await this.emulator.fetch(request)).ok ? (this.emulator.get(id) ?? {}) : undefined;
  }

  /**
   * Runs `command({ transport, signal, random }, killAt)`. After `killAt(count, afterEffect)`, the process dies at the
   * write that follows `count` accepted ones, and none of its requests arrives from then on.
   */
  async run(labels, command) {
    const random = new Random(...labels);
    const death = new AbortController();
    let kill = null;
    const die = () => death.abort(new Error('killed'));
    const travel = () => this.#weather.includes('latency') && this.clock.sleep(20 + 3000 * random.next() ** 4);
    const transport = async (request) => {
      await travel();
      death.signal.throwIfAborted();
      return this.emulator.fetch(request).then(async (response) => {
        await travel();
        death.signal.throwIfAborted();
        return response;
      });
    };
    // The emulator reads a request's body before it acts, so only its own hooks can stop a run between two writes.
    this.#isDead = (method) => {
      if (kill && !kill.afterEffect && isWrite(method) && this.writes.length >= kill.count) die();
      return death.signal.aborted;
    };
    this.#afterWrite = () => kill?.afterEffect && this.writes.length > kill.count && die();
    [this.#random, this.#inRun, this.writes] = [random, true, []];
    try {
      const options = { transport, signal: death.signal, random: random.next };
      const result = await command(options, (count, afterEffect) => {
        kill = { count, afterEffect };
      });
      return { ...result, killed: death.signal.aborted };
    } finally {
      this.#inRun = false;
    }
  }

  #isDead = () => false;
  #afterWrite = () => {};

  #drawLag(longest) {
    const skew = this.#weather.includes('long lag') ? 1 : 5;
    return this.#inRun && this.lags && this.#random.chance(0.8) ? Math.round(longest * this.#random.next() ** skew) : 0;
  }

  #drawFault({ method, id }) {
    if (!this.#inRun) return undefined;
    if (this.#isDead(method)) return 'drop';
    const earlier = this.#faultsInARow.get(method + id) ?? 0;
    const strikes = this.#weather.includes('faults') && earlier < MOST_FAULTS_IN_A_ROW;
    const fault = strikes && this.#random.chance(isWrite(method) ? 0.12 : 0.03) ? this.#random.pick(FAULTS) : undefined;
    this.#faultsInARow.set(method + id, fault ? earlier + 1 : 0);
    if (fault && isWrite(method)) {
      this.#tally.add('Faults injected into writes', fault.code ?? fault);
      this.note(`      ${fault.code ?? fault}: ${method} ${id}`);
    }
    return fault;
  }

  #onWrite(event) {
    if (!this.#inRun) return;
    const { method, id, before, after } = event;
    this.checker.onWrite(event);
    this.writes.push(event);
    const time = new Date(this.clock.now()).toISOString().slice(11, 21);
    const verb = method === 'DELETE' ? 'delete' : before ? 'update' : 'create';
    this.note(`  ${String(this.checker.count).padStart(3)} ${time} ${verb} ${id}  ${summaryOf(after ?? before)}`);
    this.#afterWrite();
  }

  #onAnswer(event) {
    const { method, id, status, code, transient } = event;
    if (!this.#inRun) return;
    this.checker.onAnswer(event);
    if (!isWrite(method) || status < 400 || (!transient && (status >= 500 || status === 429))) return;
    this.#tally.add('Writes refused, by cause', transient ?? code);
    const line = `      refused (${transient ?? 'for good'}, ${code}): ${method} ${id}`;
    if (transient !== 'throttling' && !this.trace.slice(-8).includes(line)) this.note(line);
  }
}
