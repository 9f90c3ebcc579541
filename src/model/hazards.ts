export const HAZARD_KINDS = ['gap', 'mass-delete', 'adopt', 'privileged-role', 'strand', 'drift'] as const;

export type HazardKind = (typeof HAZARD_KINDS)[number];

/** A reviewed answer in `edict.yaml` that accepts one hazard for one object. Objects go by name or full ID. */
export interface StandingAnswer {
  readonly hazard: HazardKind;
  readonly definition?: string;
  readonly set?: string;
  readonly assignment?: string;
  readonly exemption?: string;
  /** For `privileged-role`: a name, GUID or ID. Without it, any role is accepted. */
  readonly role?: string;
}
