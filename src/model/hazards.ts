export const HAZARD_KINDS = [
  'weaken',
  'gap',
  'mass-delete',
  'adopt',
  'privileged-role',
  'strand',
  'drift',
  'outdated',
] as const;

export type HazardKind = (typeof HAZARD_KINDS)[number];
