import type { Position } from '../model/diagnostics.js';
import { isBuiltIn, nameOf } from '../model/ids.js';
import { majorOf, majorPin, matchesPin, parsePin, versionOf } from '../model/versions.js';
import type { ResolveContext } from './context.js';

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
  // EPAC sends no version of its own accord, and leaves Azure to choose one.
  const unauthored = context.project.epac
    ? request.deployed?.definitionVersion
    : newest && defaultPin(request, versionOf(newest));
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
  return held && held.minor === undefined ? deployed?.definitionVersion : majorPin(newest);
}
