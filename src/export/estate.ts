import type { Cloud } from '../model/declared.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';

export interface RoleAtScope {
  /** The role's GUID, in lower case. */
  readonly role: string;
  readonly scope: string;
  readonly condition?: string;
}

/** What an assignment's file must say that its body does not. */
export interface AssignmentExtras {
  /** Whether it would be given a system identity if its file named none. */
  readonly needsIdentity: boolean;
  /** Beyond those that its policies ask for. */
  readonly roles: readonly RoleAtScope[];
}

/** What one environment of a new project is to hold. */
export interface Estate {
  readonly name: string;
  /** A full ID. */
  readonly root: string;
  readonly cloud: Cloud;
  readonly location?: string;
  readonly lock?: string;
  /** Full IDs and patterns, for every assignment above them. */
  readonly notScopes?: readonly string[];
  readonly adoptFrom: readonly string[];
  readonly objects: readonly PolicyObject[];
  /** By the `idKey` of each assignment. */
  readonly extras: ReadonlyMap<string, AssignmentExtras>;
  /** Everything else that a name could be taken for. */
  readonly live: Live;
}
