import type { Code } from '../../model/codes.js';
import { someOf } from '../../model/wording.js';

export interface DoctorFinding {
  /** Stable, in kebab case. */
  readonly code: Code;
  /** The assignment, set, exemption or role assignment at fault. */
  readonly objectId: string;
  readonly message: string;
  readonly remedy: string;
  /** A `note` is worth knowing but may well be intended, and does not fail the command. */
  readonly severity: 'finding' | 'note';
  /** For a finding about a role: its GUID and name, where it is needed or held, and the policies that need it. */
  readonly role?: string;
  readonly roleName?: string;
  readonly scope?: string;
  readonly policies?: readonly string[];
}

type Details = Pick<DoctorFinding, 'role' | 'roleName' | 'scope' | 'policies'>;

export function finding(
  code: Code,
  objectId: string,
  message: string,
  remedy: string,
  details: Details = {},
): DoctorFinding {
  return { severity: 'finding', code, objectId, message, remedy, ...details };
}

export function note(code: Code, objectId: string, message: string, remedy: string): DoctorFinding {
  return { severity: 'note', code, objectId, message, remedy };
}

const MAX_NAMED = 5;

export function quoted(names: readonly string[]): string {
  return someOf(
    names.map((name) => `"${name}"`),
    MAX_NAMED,
  );
}
