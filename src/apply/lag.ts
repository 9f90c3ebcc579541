// Every refusal that lag causes is also a lasting error of another kind, so one is waited out only where the reference
// is known to be right and something has changed recently enough to be lagging.
import { AzureError } from '../azure/index.js';
import { isBuiltIn, parseObjectId, sameId } from '../model/ids.js';
import { type PolicyObject, referencesOf } from '../model/kinds/index.js';
import type { Step } from '../plan/plan.js';
import type { Beliefs } from './beliefs.js';
import { WrongRead } from './outcomes.js';

const MINUTE = 60_000;
/** Azure's own message allows this long for a change of the hierarchy. */
const HIERARCHY_PATIENCE = 35 * MINUTE;
const PATIENCE = 15 * MINUTE;
/** For refusals that are more often lasting. */
const SHORT_PATIENCE = 6 * MINUTE;

const MISSING = /could not be found|not found|could not find|does not exist/i;
/** What a write is told when it is judged against an earlier body of what it refers to. */
const MISMATCH_CODES = /Parameter|PolicyDefinitionReference|IdentityRequired|Override|Version/i;
const MISMATCH_TEXT = /parameter|reference id|override|effect|mode|version/i;
/** What a write is told when it meets an object that the plan did not know of, or not in that form. */
const UNEXPECTED_OBJECT = /^Invalid(Policy(Set)?Parameter|PolicyDefinitionId|PolicyAssignmentId|Location)Update$/;

/** For how many milliseconds a refused step is worth sending again. Throws `WrongRead` if the plan is at fault. */
export async function patienceFor(step: Step, error: unknown, beliefs: Beliefs, now: number): Promise<number> {
  if (!(error instanceof AzureError) || ![400, 404, 409].includes(error.status)) return 0;
  if (step.kind === 'grant') return error.code === 'PrincipalNotFound' ? PATIENCE : 0;
  if (step.action === 'delete') return patienceWithReferrer(step.objectId, error, beliefs);
  if (UNEXPECTED_OBJECT.test(error.code)) {
    await beliefs.confirm(step.objectId);
    return beliefs.wrote(step.objectId) ? SHORT_PATIENCE : 0;
  }
  if (/out of scope/i.test(error.message)) return HIERARCHY_PATIENCE;
  const isMissing = /NotFound$/.test(error.code) || MISSING.test(error.message);
  if (!isMissing && !MISMATCH_CODES.test(error.code) && !MISMATCH_TEXT.test(error.message)) return 0;
  if (!(await refersToFresh(step.body, beliefs, now))) return 0;
  return isMissing ? PATIENCE : SHORT_PATIENCE;
}

async function patienceWithReferrer(id: string, error: AzureError, beliefs: Beliefs): Promise<number> {
  if (!/referenced/i.test(error.message)) return 0;
  const quoted = [...error.message.matchAll(/'(\/[^']+)'/g)].flatMap(([, text]) => text ?? []);
  for (const referrerId of quoted.filter((text) => parseObjectId(text) && !sameId(text, id))) {
    const referrer = beliefs.wrote(referrerId) ? beliefs.get(referrerId) : await beliefs.confirm(referrerId);
    if (!referrer || !referencesOf(referrer).some((target) => sameId(target, id))) continue;
    if (beliefs.wrote(referrerId)) throw new WrongRead(referrerId);
    return 0;
  }
  return PATIENCE;
}

async function refersToFresh(body: PolicyObject, beliefs: Beliefs, now: number): Promise<boolean> {
  const referents = new Set<string>();
  const visit = (object: PolicyObject | undefined): void => {
    for (const id of object ? referencesOf(object) : []) {
      if (isBuiltIn(id) || referents.has(id)) continue;
      referents.add(id);
      visit(beliefs.get(id));
    }
  };
  visit(body);
  const isFresh = async (id: string): Promise<boolean> => {
    if (beliefs.wrote(id)) return true;
    const object = await beliefs.confirm(id);
    const modified = Date.parse(object?.systemData?.lastModifiedAt ?? '');
    return object !== undefined && !(now - modified > PATIENCE);
  };
  return (await Promise.all([...referents].map(isFresh))).includes(true);
}

const FIRST_PAUSE = 150;
const LONGEST_PAUSE = 20_000;

/**
 * The pause before the next attempt, given the time spent so far. It stays a small share of that time, so a run ends
 * soon after the lag does, and it starts longer when many steps wait, so that their attempts do not use up the quota.
 */
export function pauseAfter(waited: number, waiting: number, random: number): number {
  const pause = Math.min(LONGEST_PAUSE, Math.max(FIRST_PAUSE + waiting * 25, waited / 12));
  return Math.round(pause * (0.75 + random / 2));
}
