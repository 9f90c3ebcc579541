import { memoize } from './collections.js';
import { idKey, sameId } from './ids.js';
import { getIgnoringCase, hashOf, isJsonObject, sameText } from './json.js';
import { type Grant, grantId } from './kinds/grant.js';
import { type PolicyObject, STAMP_KEY } from './kinds/index.js';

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
  /** Of the comparable form of the body last written. Absent where the lasting mark is EPAC's. */
  readonly hash?: string;
  /** On a set whose members' pins were left to Azure: the hash leaves pins out. */
  readonly unpinned?: true;
  /** Of the ID that it was written for, so that a copy of the object is not ours. One without it is renewed. */
  readonly idHash?: string;
  /** The commit of the files that it was written from, and that commit's date. */
  readonly commit?: string;
  readonly committedAt?: string;
  /** On an assignment that someone else made: when it was adopted, with the grants that its files list. */
  readonly adoptedAt?: string;
  /** On an assignment: the parameters whose values are sensitive. */
  readonly sensitive?: readonly string[];
  /** On an assignment: the hashes of the wildcard patterns in its `notScopes`. */
  readonly patterns?: readonly string[];
  /** On a temporary object: the ID of the one that it stands in for. */
  readonly twinOf?: string;
  /** On an assignment that was created switched off: its attachments are still to be written. */
  readonly staged?: true;
  /** On the twin of someone else's attachment that is being moved: restore the original if it is missing. */
  readonly moving?: true;
};

/** The rules that say which live objects a project may change. */
export interface Ownership extends Owner {
  /** Stamps (`owner/environment`) and EPAC owner IDs that count as unstamped. */
  readonly adoptFrom: readonly string[];
  /** Objects bear EPAC's marks, with `owner` as their `pacOwnerId`. Only unfinished work is stamped as well. */
  readonly epac?: { readonly deployedBy: string };
  /** The project may delete objects that nobody has marked, so the search for ours finds those too. */
  readonly seeksUnmarked?: true;
  /** Claims that hold whatever an object's marks say, by `idKey`. Only objects that the files lack have one. */
  readonly rulings?: Readonly<Record<string, Claim>>;
}

export type Claim = 'ours' | 'unstamped' | 'foreign';

/** Why a role is granted: a policy lists it, the files ask for it, or they ask for it in another tenant. */
type GrantCause = 'policy' | 'extra' | 'cross-tenant';

/** Owns nothing, for a command that has no project. */
export const NOBODY: Ownership = { owner: '', environment: '', root: '', adoptFrom: [] };

export const EPAC_OWNER_KEY = 'pacOwnerId';

export const GRANT_STAMP_START = 'edict:v1 ';
/** In characters. Azure allows 2,048 bytes for the whole. */
const LONGEST_KEPT_DESCRIPTION = 400;
const EPAC_GRANT_START = "Policy Assignment '";
const EPAC_GRANT_CAUSES: Readonly<Record<GrantCause, string>> = {
  policy: 'Role Assignment required by Policy,',
  extra: 'additional Role Assignment',
  'cross-tenant': 'additional cross tenant Role Assignment',
};

/** A commit of the project's files. */
export interface Commit {
  readonly id: string;
  /** The committer's, in ISO 8601. */
  readonly date: string;
}

/** What ties a stamp to one object. */
export function idHashOf(id: string): string {
  return hashOf(idKey(id), 12);
}

const stamps = new WeakMap<PolicyObject, { readonly stamp?: Stamp }>();

/** Undefined too for a stamp that came with a copy of another object, or that a later release wrote. */
export function stampOf(object: PolicyObject): Stamp | undefined {
  const stamp = object.properties.metadata?.[STAMP_KEY];
  if (!isJsonObject(stamp) || hasLaterStamp(object)) return undefined;
  return memoize(stamps, object, () => {
    const isWhole = ['owner', 'environment', 'root'].every((key) => typeof stamp[key] === 'string');
    const isOwn = stamp.idHash === undefined || stamp.idHash === idHashOf(object.id);
    return isWhole && isOwn ? { stamp: stamp as Stamp } : {};
  }).stamp;
}

/** Whether a stamp has a later format than this release reads. Its object is never ours to change or to adopt. */
export function hasLaterStamp(object: PolicyObject | Grant): boolean {
  if (object.kind === 'grant') return Number(/^edict:v(\d+) /.exec(object.description ?? '')?.[1]) > 1;
  const stamp = object.properties.metadata?.[STAMP_KEY];
  return isJsonObject(stamp) && Number(stamp.v) > 1;
}

/** Whether a later stamp names this owner, environment and root, which every format keeps where they are. */
export function laterStampNames(object: PolicyObject | Grant, { owner, environment, root }: Owner): boolean {
  if (object.kind === 'grant') {
    const names = (object.description ?? '').replace(/^\S+ /, '').toLowerCase();
    return names.startsWith(`${owner}/${environment} ${root} `.toLowerCase());
  }
  const stamp = object.properties.metadata?.[STAMP_KEY] as Partial<Owner>;
  return stamp.owner === owner && stamp.environment === environment && sameId(String(stamp.root), root);
}

export function isTwin(object: PolicyObject): boolean {
  return stampOf(object)?.twinOf !== undefined;
}

/** Whether it shows that a run stopped midway. */
export function isUnfinished(object: PolicyObject): boolean {
  return isTwin(object) || stampOf(object)?.staged === true;
}

/** An object's own ID or, for a twin, that of the object which it stands in for. */
export function originalIdOf(object: PolicyObject): string {
  return stampOf(object)?.twinOf ?? object.id;
}

/** The name of whoever has marked an object as theirs, in the form that `adoptFrom` takes. */
export function claimantOf(object: PolicyObject): string | undefined {
  const stamp = stampOf(object);
  if (stamp) return `${stamp.owner}/${stamp.environment}`;
  if (hasLaterStamp(object)) return 'a later release of Edict';
  const epacOwner = getIgnoringCase(object.properties.metadata, EPAC_OWNER_KEY);
  return typeof epacOwner === 'string' && epacOwner !== '' ? epacOwner : undefined;
}

/** Whether an object's own marks say that it is ours. */
export function bearsOurMark(object: PolicyObject, { owner, environment, root, epac }: Ownership): boolean {
  const stamp = stampOf(object);
  if (stamp === undefined) return epac !== undefined && sameText(claimantOf(object), owner);
  return stamp.owner === owner && stamp.environment === environment && sameId(stamp.root, root);
}

export function claimOf(object: PolicyObject, ownership: Ownership): Claim {
  if (hasLaterStamp(object)) return 'foreign';
  const ruling = ownership.rulings?.[idKey(object.id)];
  if (ruling !== undefined) return ruling;
  if (bearsOurMark(object, ownership)) return 'ours';
  const claimant = claimantOf(object);
  return claimant === undefined || ownership.adoptFrom.includes(claimant) ? 'unstamped' : 'foreign';
}

/** How the description of each of an owner's role assignments begins. The policy assignment's ID follows. */
export function grantStampPrefix({ owner, environment, root, epac }: Ownership): string {
  return epac ? EPAC_GRANT_START : `${GRANT_STAMP_START}${owner}/${environment} ${root} `;
}

/** How it ends. Empty unless the marks are EPAC's. */
export function grantStampSuffix({ epac }: Ownership): string {
  return epac ? ` deployed by: '${epac.deployedBy}'` : '';
}

export function grantDescription(ownership: Ownership, assignmentId: string, cause: GrantCause): string {
  const middle = ownership.epac ? `': ${EPAC_GRANT_CAUSES[cause]}` : '';
  return grantStampPrefix(ownership) + assignmentId + middle + grantStampSuffix(ownership);
}

/** For a grant that keeps the name that someone else gave it. What they wrote of it follows the stamp. */
export function adoptedDescription(
  ownership: Ownership,
  assignmentId: string,
  { id, description = '' }: Grant,
): string {
  const theirs = description.startsWith(GRANT_STAMP_START) ? '' : description;
  return `${grantStampPrefix(ownership)}${assignmentId} #${idHashOf(id)} ${theirs.slice(0, LONGEST_KEPT_DESCRIPTION)}`.trim();
}

/** What is left of a grant's description without our stamp. It is never empty, as a write might then keep the old one. */
export function theirDescription({ description = '' }: Grant): string {
  return /^edict:v1 .*? #[0-9a-f]+ (.+)$/s.exec(description)?.[1] ?? 'Granted for a policy assignment.';
}

/** The `owner/environment` in a grant's stamp, if it has one. */
export function grantClaimantOf({ description = '' }: Grant): string | undefined {
  return /^edict:v\d+ (.+?) \//.exec(description)?.[1];
}

const derivedNames = new WeakMap<Grant, boolean>();

/** The policy assignment that a grant of ours was made for; undefined for anyone else's grant, or a copy of ours. */
export function grantMadeFor(grant: Grant, ownership: Ownership): string | undefined {
  const { id, scope, principalId, role, description = '' } = grant;
  const prefix = grantStampPrefix(ownership);
  if (ownership.epac) {
    const ours = description.startsWith(prefix) && description.endsWith(grantStampSuffix(ownership));
    const end = description.indexOf("': ");
    return ours && end > 0 ? description.slice(prefix.length, end) : undefined;
  }
  const names = prefix.slice(0, -ownership.root.length - 1);
  if (!description.startsWith(names) || !description.toLowerCase().startsWith(prefix.toLowerCase())) return undefined;
  const [assignmentId, adoption] = description.slice(prefix.length).split(' #');
  const isOwn =
    adoption?.startsWith(idHashOf(id)) ??
    memoize(derivedNames, grant, () => sameId(id, grantId(scope, principalId, role)));
  return isOwn ? assignmentId : undefined;
}
