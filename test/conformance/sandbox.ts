// A subscription that probes write to. Every ID is noted before it is sent, so that all can be removed afterwards.
import { randomUUID } from 'node:crypto';
import { type Azure, AzureError, type AzureRequest, type AzureResponse, isGone } from '../../src/azure/index.js';
import { type ObjectKind, objectId, parseObjectId } from '../../src/model/ids.js';
import type { JsonObject } from '../../src/model/json.js';

export const ACCEPTED = 'accepted';
export const INSIGHTS_VERSION = '2024-10-01';
const REMOVAL_ORDER = [
  'remediations',
  'roleAssignments',
  'policyExemptions',
  'policyAssignments',
  'policySetDefinitions',
  'policyDefinitions',
  'resourceGroups',
];
const REMOVAL_ATTEMPTS = 10;

export interface SandboxOptions {
  /** The subscription's ID. */
  readonly scope: string;
  readonly location: string;
  /** Milliseconds to wait after each write that prepares a probe, so that lag is not taken for a rule. */
  readonly settle: number;
  readonly signal?: AbortSignal;
}

export class Sandbox {
  readonly azure: Azure;
  readonly options: SandboxOptions;
  /** Begins the name of all that this run creates, apart from role assignments. */
  readonly prefix = `edict-probe-${randomUUID().slice(0, 8)}`;
  readonly #written = new Set<string>();
  #names = 0;

  constructor(azure: Azure, options: SandboxOptions) {
    this.azure = azure;
    this.options = options;
  }

  newName(): string {
    return `${this.prefix}-${++this.#names}`;
  }

  newId(kind: ObjectKind, scope = this.options.scope): string {
    return objectId(kind, scope, kind === 'grant' ? randomUUID() : this.newName());
  }

  send(request: AzureRequest): Promise<AzureResponse> {
    return this.azure.send({ ...request, signal: this.options.signal });
  }

  async put(id: string, body: JsonObject): Promise<AzureResponse> {
    this.#written.add(id);
    return this.send({ ...this.#routeOf(id), method: 'PUT', body });
  }

  get(id: string): Promise<AzureResponse> {
    return this.send(this.#routeOf(id));
  }

  delete(id: string): Promise<AzureResponse> {
    return this.send({ ...this.#routeOf(id), method: 'DELETE' });
  }

  wait(milliseconds = this.options.settle): Promise<void> {
    return this.azure.clock.sleep(milliseconds, this.options.signal);
  }

  /** A write that must succeed. Gives the stored body once it has had time to spread. */
  async prepare(id: string, body: JsonObject): Promise<JsonObject> {
    const stored = (await this.put(id, body)).body as JsonObject;
    await this.wait();
    return stored;
  }

  /** Gives the IDs that it could not remove. It goes on after an interruption. */
  async cleanUp(): Promise<string[]> {
    const rank = (id: string): number => REMOVAL_ORDER.indexOf(id.split('/').at(-2) ?? '');
    let left = [...this.#written].sort((a, b) => rank(a) - rank(b));
    for (let attempt = 0; attempt < REMOVAL_ATTEMPTS && left.length > 0; attempt++) {
      if (attempt > 0) await this.azure.clock.sleep(this.options.settle);
      const refused: string[] = [];
      for (const id of left) if (!(await this.#remove(id))) refused.push(id);
      left = refused;
    }
    return left;
  }

  /** A DELETE of a malformed name is refused, and that of a resource group takes time, so a GET has the last word. */
  async #remove(id: string): Promise<boolean> {
    const route = this.#routeOf(id);
    const status = await this.azure.send({ ...route, method: 'DELETE' }).then(
      (answer) => answer.status,
      () => undefined,
    );
    return status === 200 || status === 204 || this.azure.send(route).then(() => false, isGone);
  }

  #routeOf(id: string): { path: string; apiVersion: string } {
    if (parseObjectId(id)) return this.azure.routeOf(id);
    return {
      path: id,
      apiVersion: id.includes('/remediations/') ? INSIGHTS_VERSION : this.azure.cloud.apiVersions.resourceGroup,
    };
  }
}

/** The code with which a request is refused, or that it was accepted. */
export function codeOf(request: Promise<unknown>): Promise<string> {
  return request.then(
    () => ACCEPTED,
    (error) => (error instanceof AzureError && error.status > 0 ? error.code : Promise.reject(error)),
  );
}
