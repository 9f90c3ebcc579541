// Which version of a policy is meant, and the reads that bring its body and those of its members.

import { memoize } from '../model/collections.js';
import type { Position } from '../model/diagnostics.js';
import { idKey, isBuiltIn, nameOf } from '../model/ids.js';
import type { Assignment } from '../model/kinds/assignment.js';
import { isAssignment, kindOf, type Policy } from '../model/kinds/index.js';
import { type FailedRead, readOf } from '../model/live.js';
import { majorOf, majorPin, matchesPin, parsePin, versionOf } from '../model/versions.js';
import type { ResolveContext } from './context.js';

/** How the reading of a policy and its members stands. An absent body shows as a gap in the catalog. */
type ReadState = 'read' | 'pending' | { readonly id: string; readonly failure: FailedRead };

/** Reads a policy with all its members, once for however many assignments use it. */
export class PolicyBodies {
  readonly #context: ResolveContext;
  readonly #states = new Map<string, ReadState>();

  constructor(context: ResolveContext) {
    this.#context = context;
  }

  /** For a policy that was found by name, whose own body is therefore at hand in each of these versions. */
  readMembers(id: string, pins: readonly (string | undefined)[]): ReadState {
    const read = (pin: string | undefined) =>
      memoize(this.#states, `${idKey(id)} ${pin ?? ''}`, () => {
        const policy = this.#context.catalog(id, pin)?.policy;
        return policy && !this.#context.desired.has(idKey(id)) ? this.readReferences(policy) : 'read';
      });
    return worstOf(pins.map(read));
  }

  /** All that a live object's body refers to: a set's members, or each version of an assignment's policy. */
  readReferences(object: Policy | Assignment): ReadState {
    const states = kindOf(object.kind)
      .references(object)
      .map(({ id, pin }) => {
        const state = this.readOne(id, pin);
        return state === 'read' && isAssignment(object) ? this.readMembers(id, [pin]) : state;
      });
    return worstOf(states);
  }

  readOne(id: string, pin: string | undefined): ReadState {
    const { live, wants } = this.#context;
    if (live.offline || live.objects.has(idKey(id))) return 'read';
    const outcome = wants.ask(readOf(id, pin));
    if (outcome === undefined) return 'pending';
    return outcome.status === 'failed' ? { id, failure: outcome } : 'read';
  }
}

function worstOf(states: readonly ReadState[]): ReadState {
  return states.find((state) => state === 'pending') ?? states.find((state) => state !== 'read') ?? 'read';
}

export interface Pinned {
  readonly definitionVersion?: string;
}

interface PinRequest {
  readonly policyId: string;
  readonly authored: string | undefined;
  /** The live member or assignment of the same policy. */
  readonly deployed: Pinned | undefined;
  readonly at: Position;
  /** False where Azure's API takes no version. */
  readonly sendsDefault?: boolean;
}

/** Chooses a `definitionVersion`, and reads the body that it selects. A built-in never changes its major unasked. */
export function choosePin(context: ResolveContext, request: PinRequest): Pinned | undefined {
  const { policyId, at } = request;
  const newest = context.catalog(policyId)?.policy;
  const unauthored = context.conventions.pinsByDefault
    ? newest && defaultPin(request, versionOf(newest))
    : request.deployed?.definitionVersion;
  const definitionVersion = request.authored || unauthored;
  if (!definitionVersion) return {};
  return readVersion(context, policyId, definitionVersion, at) ? { definitionVersion } : undefined;
}

/** Reads the body that a pin selects, where that is an older version of a built-in. False until it is read. */
export function readVersion(
  context: ResolveContext,
  policyId: string,
  definitionVersion: string,
  at: Position,
): boolean {
  const [newest, pin] = [context.catalog(policyId)?.policy, parsePin(definitionVersion)];
  if (!newest || !pin || !isBuiltIn(policyId) || matchesPin(versionOf(newest), pin)) return true;
  const what = `version ${definitionVersion} of the built-in ${nameOf(policyId)}`;
  const read = context.require({ what: 'builtIn', id: policyId, pin: definitionVersion }, what, at);
  return read !== undefined || context.live.offline;
}

function defaultPin({ policyId, deployed, sendsDefault = true }: PinRequest, newest: string): string | undefined {
  if (!sendsDefault) return undefined;
  if (!isBuiltIn(policyId)) return majorOf(newest) === 1 ? undefined : majorPin(newest);
  if (deployed && !deployed.definitionVersion) return undefined;
  const held = parsePin(deployed?.definitionVersion ?? '');
  if (held === undefined) return majorPin(newest);
  return held.minor === undefined ? deployed?.definitionVersion : `${held.major}.*.*`;
}
