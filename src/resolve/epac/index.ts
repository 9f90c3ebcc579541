// The half of EPAC's rules that needs the tenant. It ends in the same desired state as a native project.
import type { DeclaredAssignment, EpacRules } from '../../model/declared.js';
import type { Desired } from '../../model/desired.js';
import type { Lookups } from '../lookups.js';
import { reportUnfoundExclusion } from '../missing-scopes.js';
import type { Placed } from '../scopes.js';
import { resolveEpacAssignments } from './assignments.js';
import { Exemptions } from './exemptions.js';
import { Sweep } from './sweep.js';
import { Territory } from './territory.js';
import { holdUnappliedEdits } from './unapplied.js';

/** Call once definitions and sets are resolved. Exemptions wait for the overview, which finds their assignments. */
export function resolveAsEpac(
  lookups: Lookups,
  rules: EpacRules,
  assignments: readonly Placed<DeclaredAssignment>[],
  hasOverview: boolean,
): Pick<Desired, 'grants' | 'expired' | 'ownership'> {
  const { context } = lookups;
  const territory = new Territory(context, rules);
  const grants = resolveEpacAssignments(lookups, rules, territory, assignments);
  const sweep = new Sweep(context, rules, territory);
  const expired = hasOverview ? new Exemptions(lookups, territory, sweep).resolve(rules.exemptions) : [];
  holdUnappliedEdits(context, rules);
  for (const unfound of Object.values(territory.unfound).flat()) reportUnfoundExclusion(context, unfound);
  return { grants, expired, ownership: sweep.finish() };
}
