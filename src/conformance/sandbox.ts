// The scope that probes write to. Every ID is noted before it is sent, so that all can be removed afterwards.

import { randomUUID } from 'node:crypto';
import { type Azure, AzureError, type AzureRequest, type AzureResponse, isGone } from '../azure/index.js';
import { isVersionRefusal } from '../model/api-versions.js';
import { type ObjectKind, objectId, parseObjectId } from '../model/ids.js';
import type { JsonObject } from '../model/json.js';

const REMOVAL_ORDER = [
  'remediations',
  'roleAssignments',
  'policyExemptions',
  'policyEnrollments',
  'policyAssignments',
  'policySetDefinitions',
  'policyDefinitions',
  'resourceGroups',
];
/** The pauses between them grow by a second each, to ten minutes in all. */
const REMOVAL_ATTEMPTS = 36;

export interface SandboxOptions {
  /** The ID of a subscription or management group. */
  readonly scope: string;
  readonly location: string;
  readonly signal?: AbortSignal;
}

export class Sandbox {
  readonly azure: Azure;
  readonly scope: string;
  readonly location: string;
  readonly signal: AbortSignal | undefined;
  /** Begins the name of all that this run creates, apart from role assignments. A name may have 24 characters. */
  readonly prefix = `edict-probe-${randomUUID().slice(0, 8)}`;
  /** Milliseconds to wait after each write that prepares a probe, so that lag is not taken for a rule. */
  settle = 0;
  /** Whether each may exist. One that was only ever refused does not. */
  readonly #written = new Map<string, boolean>();
  #names = 0;

  constructor(azure: Azure, { scope, location, signal }: SandboxOptions) {
    this.azure = azure;
    this.scope = scope;
    this.location = location;
    this.signal = signal;
  }

  newName(): string {
    return `${this.prefix}-${++this.#names}`;
  }

  newId(kind: ObjectKind, scope = this.scope): string {
    return objectId(kind, scope, kind === 'grant' ? randomUUID() : this.newName());
  }

  send(request: AzureRequest): Promise<AzureResponse> {
    return this.azure.send({ ...request, signal: this.signal });
  }

  async put(id: string, body: JsonObject): Promise<AzureResponse> {
    const mayExist = this.#written.get(id) ?? false;
    let sent = 0;
    const onSend = (): void => {
      sent++;
      this.#written.set(id, true);
    };
    try {
      return await this.send({ ...this.#routeOf(id), method: 'PUT', body, onSend });
    } catch (error) {
      // An earlier attempt may have been carried out, and its answer lost.
      const isRefused = error instanceof AzureError && error.status >= 400 && error.status < 500 && sent === 1;
      if (isRefused || isNotServed(error)) this.#written.set(id, mayExist);
      throw error;
    }
  }

  get(id: string): Promise<AzureResponse> {
    return this.send(this.#routeOf(id));
  }

  delete(id: string): Promise<AzureResponse> {
    return this.send({ ...this.#routeOf(id), method: 'DELETE' });
  }

  wait(milliseconds = this.settle): Promise<void> {
    return this.azure.clock.sleep(milliseconds, this.signal);
  }

  /** A write that must succeed. Gives the stored body once it has had time to spread. */
  async prepare(id: string, body: JsonObject): Promise<JsonObject> {
    const stored = (await this.put(id, body)).body as JsonObject;
    await this.wait();
    return stored;
  }

  /** Gives the IDs that it could not remove. It goes on after an interruption. */
  async cleanUp(): Promise<string[]> {
    let left = [...this.#written].flatMap(([id, mayExist]) => (mayExist ? id : []));
    for (let attempt = 0; attempt < REMOVAL_ATTEMPTS && left.length > 0; attempt++) {
      if (attempt > 0) await this.azure.clock.sleep(attempt * 1000);
      const refused: string[] = [];
      for (const collection of REMOVAL_ORDER) {
        const ids = left.filter((id) => id.split('/').at(-2) === collection);
        const removed = await Promise.all(ids.map((id) => this.#remove(id)));
        refused.push(...ids.filter((_, at) => !removed[at]));
      }
      left = refused;
    }
    return left;
  }

  /** The DELETE of a resource group takes time, so a GET decides whether it is gone. */
  async #remove(id: string): Promise<boolean> {
    const route = this.#routeOf(id);
    const status = await this.azure.send({ ...route, method: 'DELETE' }).then(
      (answer) => answer.status,
      () => undefined,
    );
    return status === 200 || status === 204 || this.azure.send(route).then(() => false, isGone);
  }

  #routeOf(id: string): AzureRequest {
    if (parseObjectId(id)) return this.azure.routeOf(id);
    return { path: id, api: id.includes('/remediations/') ? 'remediation' : 'resourceGroup' };
  }
}

export function isNotServed(error: unknown): boolean {
  return error instanceof AzureError && isVersionRefusal(error.code);
}
