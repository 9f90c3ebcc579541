// Reads the standing answers in `allow` and `ignore`, which native and EPAC settings both take.

import { type Answer, type DiagnosticAnswer, type HazardAnswer, whyNotIgnorable } from '../model/answers.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { POLICY_KINDS } from '../model/ids.js';
import type { Located } from './documents/located.js';
import { readExpiry } from './entries/expiry.js';

type StandingAnswers = Pick<DeclaredProject, 'allow' | 'ignore'>;

/** Each holder has been checked against a shape with those keys. */
export function readAnswers(holders: readonly Located[], diagnostics: Diagnostics): StandingAnswers {
  const entriesOf = (key: string): Located[] => holders.flatMap((holder) => holder.at(key).items());
  return {
    allow: entriesOf('allow').flatMap((entry) => readHazardAnswer(entry, diagnostics) ?? []),
    ignore: entriesOf('ignore').flatMap((entry) => readDiagnosticAnswer(entry, diagnostics) ?? []),
  };
}

function readHazardAnswer(entry: Located, diagnostics: Diagnostics): HazardAnswer | undefined {
  const answer = entry.value as HazardAnswer;
  const { hazard, role } = answer;
  const objects = objectsNamedBy(answer);
  if (hazard === 'outdated' && objects > 0) {
    return diagnostics.error(entry, 'invalid-value', '"outdated" is about a whole run, not one object.', 'Name none.');
  }
  if (hazard !== 'outdated' && objects !== 1) {
    const remedy = `Give one of definition, set, assignment, exemption and enrollment, or pass --allow ${hazard} for one run.`;
    return diagnostics.error(entry, 'invalid-value', 'A standing answer must name exactly one object.', remedy);
  }
  if (role !== undefined && hazard !== 'privileged-role') {
    const message = '"role" belongs only with privileged-role.';
    return diagnostics.error(entry.at('role'), 'invalid-value', message, 'Remove it.');
  }
  return dated(answer, entry, diagnostics);
}

function readDiagnosticAnswer(entry: Located, diagnostics: Diagnostics): DiagnosticAnswer | undefined {
  const answer = typeof entry.value === 'string' ? { code: entry.value } : (entry.value as DiagnosticAnswer);
  const fault = whyNotIgnorable(answer.code);
  if (fault) return diagnostics.error(entry, 'invalid-value', fault.message, fault.remedy);
  if (objectsNamedBy(answer) > 1) {
    return diagnostics.error(entry, 'invalid-value', 'An answer names one object at most.', 'Write an entry for each.');
  }
  return dated(answer, entry, diagnostics);
}

function objectsNamedBy(answer: Answer): number {
  return POLICY_KINDS.filter((kind) => answer[kind] !== undefined).length;
}

function dated<T extends Answer>(answer: T, entry: Located, diagnostics: Diagnostics): T | undefined {
  const until = answer.until && readExpiry(entry.at('until').holding(answer.until), diagnostics);
  if (answer.until !== undefined && until === undefined) return undefined;
  return { ...answer, ...(until && { until }), position: entry.locate([]) };
}
