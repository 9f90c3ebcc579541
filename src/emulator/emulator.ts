import { managementGroupScope, nameOf, subscriptionScope } from '../model/ids.js';
import type { JsonObject } from '../model/json.js';
import {
  type Assignment,
  type Body,
  type Enrollment,
  type Exemption,
  type Grant,
  type Policy,
  type TreeNode,
  TYPES,
} from './bodies.js';
import { Gateway } from './gateway.js';
import { changedNode, groupNode, removalOf } from './hierarchy.js';
import type { EmulatorOptions } from './options.js';
import { activeRemediations, startRemediation } from './policy/remediation.js';
import { nodeAt } from './routes/tree.js';
import { type Services, servicesOf } from './services.js';
import { Backend, type StoreWrite } from './state/backend.js';
import { builtInBody } from './state/built-ins.js';
import { addBuiltIn, restoreSaved, seed } from './state/seed.js';
import { STAND_INS } from './state/stand-ins.js';
import { indexKey } from './state/store.js';
import { checkTenant, DEFAULT_TENANT_ID } from './tenant-file.js';

/** The true state, without built-ins. The bodies are the emulator's own: read them, and change nothing. */
export interface Snapshot {
  readonly definitions: readonly Policy[];
  readonly sets: readonly Policy[];
  readonly assignments: readonly Assignment[];
  /** An exemption is detached when its assignment is gone, or was created after the exemption's last write. */
  readonly exemptions: readonly (Exemption & { readonly attached: boolean })[];
  /** An enrollment is detached unless it was written for the very instance of its assignment that exists. */
  readonly enrollments: readonly (Enrollment & { readonly attached: boolean })[];
  readonly grants: readonly Grant[];
}

/** A local Azure. Everything but `fetch` and `close` is for tests, and goes round Azure's rules. */
export class Emulator {
  readonly #services: Services;
  readonly #backend: Backend;
  readonly #gateway: Gateway;
  #closed = false;

  constructor(services: Services) {
    this.#services = services;
    this.#backend = services.backend;
    this.#gateway = new Gateway(services);
  }

  get tenantId(): string {
    return this.#backend.tenantId;
  }

  /** Bound, so it can be handed on as a transport. */
  readonly fetch = (request: Request): Promise<Response> =>
    this.#closed ? Promise.reject(new TypeError('The emulator is closed.')) : this.#gateway.fetch(request);

  /** Every answered write is saved already, so this only stops further requests. */
  async close(): Promise<void> {
    this.#closed = true;
  }

  snapshot(): Snapshot {
    const { current, jobs } = this.#backend;
    const all = <T extends Body>(type: string): T[] => current.list<T>(indexKey.ofType(type));
    return jobs.upToDate(() => ({
      definitions: all(TYPES.definition),
      sets: all(TYPES.set),
      assignments: all(TYPES.assignment),
      exemptions: all<Exemption>(TYPES.exemption).map((body) => ({ ...body, attached: current.isAttached(body) })),
      enrollments: all<Enrollment>(TYPES.enrollment).map((body) => ({ ...body, attached: current.isEnrolled(body) })),
      grants: all(TYPES.grant),
    }));
  }

  /** The true body of any object, resource or built-in. */
  get(id: string): Body | undefined {
    return this.#backend.jobs.upToDate(() => this.#backend.current.get(id));
  }

  /** The true bodies of a type, such as `Microsoft.PolicyInsights/remediations`. */
  list(type: string): Body[] {
    return this.#backend.jobs.upToDate(() => this.#backend.current.list(indexKey.ofType(type.toLowerCase())));
  }

  /** The lower-case IDs of a scope and of everything above it, nearest first. */
  chain(scope: string): string[] {
    return this.#backend.current.chain(scope);
  }

  /** Ends Resource Graph's staleness and drops its ghosts. */
  catchUpGraph(): void {
    this.#backend.jobs.upToDate(() => this.#backend.store.catchUpGraph());
  }

  /** Evaluates everything at once, as Azure's daily cycle does. */
  catchUpCompliance(): void {
    this.#backend.jobs.upToDate(() => this.#services.compliance.completeCycle());
  }

  /** The version is `properties.version`. Earlier versions stay readable. */
  publishBuiltIn(body: JsonObject & { readonly id: string }): void {
    this.#backend.jobs.upToDate(() => {
      addBuiltIn(this.#backend, body);
      this.#services.evaluation.reset();
      this.#services.compliance.awaitCycle();
    });
  }

  /** For `lag`, an assignment here of a definition from above is refused as out of scope. */
  addManagementGroup(name: string, parent: string, lag?: number): void {
    const body = groupNode(name, this.#group(parent).name);
    this.#commit(() => [{ id: body.id, body, lag }]);
  }

  setSubscriptionState(subscription: string, state: string): void {
    this.#commit(() => [changedNode(this.#subscription(subscription), { state })]);
  }

  moveSubscription(subscription: string, parent: string): void {
    this.#commit(() => [changedNode(this.#subscription(subscription), { parent: this.#group(parent).id })]);
  }

  /** Its policy objects stay in Resource Graph as ghosts. */
  removeSubscription(subscription: string): void {
    this.#commit(() => removalOf(this.#backend.current, this.#subscription(subscription), 'always'));
  }

  /** Its policy objects stay in Resource Graph as ghosts. */
  deleteResourceGroup(id: string): void {
    this.#commit(() => removalOf(this.#backend.current, nodeAt(this.#backend, id), 'always'));
  }

  #commit(changes: () => readonly StoreWrite[]): void {
    this.#backend.jobs.upToDate(() => this.#backend.commit(changes()));
  }

  #group(nameOrId: string): TreeNode {
    return nodeAt(this.#backend, managementGroupScope(nameOf(nameOrId)));
  }

  #subscription(guidOrId: string): TreeNode {
    return nodeAt(this.#backend, subscriptionScope(nameOf(guidOrId)));
  }
}

export async function createEmulator(options: EmulatorOptions): Promise<Emulator> {
  checkTenant(options.tenant);
  const backend = new Backend(options, options.tenant.tenantId ?? DEFAULT_TENANT_ID);
  const { builtIns } = options;
  const given = builtIns?.summaries.flatMap(({ kind, name }) =>
    builtIns.bodies(kind, name).map(({ properties }) => builtInBody(name, properties)),
  );
  for (const policy of given ?? STAND_INS) backend.builtIns.add(policy);
  seed(backend);
  if (options.dataDirectory !== undefined) restoreSaved(backend, options.dataDirectory);
  const services = servicesOf(backend);
  for (const task of activeRemediations(backend)) startRemediation(services, task);
  return new Emulator(services);
}
