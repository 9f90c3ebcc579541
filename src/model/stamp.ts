import { sameId } from './ids.js';
import { getIgnoringCase, isJsonObject } from './json.js';
import type { Grant, PolicyObject } from './objects.js';

/** Who an object belongs to. All three must match, so a copied project cannot harm the original. */
export type Owner = {
  readonly owner: string;
  readonly environment: string;
  /** The full ID of the environment's root. */
  readonly root: string;
};

/** `metadata.edict`, format 1. */
export type Stamp = Owner & {
  readonly v: 1;
  /** Of the comparable form of the body last written. */
  readonly hash: string;
  /** On a temporary object: the ID of the one that it stands in for. */
  readonly twinOf?: string;
  /** On an assignment that was created switched off: its exemptions are still to be written. */
  readonly staged?: true;
  /** On the twin of someone else's exemption that is being moved: restore the original if it is missing. */
  readonly moving?: true;
};

/** The rules that say which live objects a project may change. */
export interface Ownership extends Owner {
  /** Stamps (`owner/environment`) and EPAC owner IDs that count as unstamped. */
  readonly adoptFrom: readonly string[];
}

export type Claim = 'ours' | 'unstamped' | 'foreign';

export const STAMP_KEY = 'edict';

export function stampOf(object: PolicyObject): Stamp | undefined {
  const stamp = object.properties.metadata?.[STAMP_KEY];
  const whole = isJsonObject(stamp) && ['owner', 'environment', 'root'].every((key) => typeof stamp[key] === 'string');
  return whole ? (stamp as Stamp) : undefined;
}

/** The name of whoever has marked an object as theirs, in the form that `adoptFrom` takes. */
export function claimantOf(object: PolicyObject): string | undefined {
  const stamp = stampOf(object);
  if (stamp) return `${stamp.owner}/${stamp.environment}`;
  const epacOwner = getIgnoringCase(object.properties.metadata, 'pacOwnerId');
  return typeof epacOwner === 'string' && epacOwner !== '' ? epacOwner : undefined;
}

export function claimOf(object: PolicyObject, ownership: Ownership): Claim {
  const stamp = stampOf(object);
  const { owner, environment, root } = ownership;
  if (stamp?.owner === owner && stamp.environment === environment && sameId(stamp.root, root)) return 'ours';
  const claimant = claimantOf(object);
  return claimant === undefined || ownership.adoptFrom.includes(claimant) ? 'unstamped' : 'foreign';
}

/** How the description of each of an owner's role assignments begins. The policy assignment's ID follows. */
export function grantStampPrefix({ owner, environment, root }: Owner): string {
  return `edict:v1 ${owner}/${environment} ${root} `;
}

/** The policy assignment that a grant of ours was made for; undefined for anyone else's grant. */
export function grantMadeFor(grant: Grant, owner: Owner): string | undefined {
  const prefix = grantStampPrefix(owner);
  const description = grant.description ?? '';
  const names = prefix.slice(0, -owner.root.length - 1);
  const ours = description.startsWith(names) && description.toLowerCase().startsWith(prefix.toLowerCase());
  return ours ? description.slice(prefix.length) : undefined;
}
