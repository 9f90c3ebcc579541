// Every refusal that lag causes is also a lasting error of another kind, so one is waited out only where the reference
// is known to be right and something has changed recently enough to be lagging.

import { AzureError } from '../../azure/index.js';
import { isBuiltIn, parseObjectId, sameId } from '../../model/ids.js';
import { isGrant, type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import type { Step } from '../../plan/plan.js';
import { type KnownState, WrongRead } from './known-state.js';

const MINUTE = 60_000;
/** Azure's own message allows this long for a change of the hierarchy. */
const HIERARCHY_PATIENCE = 35 * MINUTE;
const PATIENCE = 15 * MINUTE;
/** For refusals that are more often lasting. */
const SHORT_PATIENCE = 6 * MINUTE;

/** A refusal that lag can cause. A `phrase` narrows a code with several causes, or stands in for one that nobody has seen. */
interface LagSign {
  readonly code?: RegExp;
  readonly phrase?: RegExp;
}

const INVALID_REQUEST = /^InvalidCreatePolicy(Assignment|SetDefinition|Exemption|Enrollment)Request$/;

/** The hierarchy has not caught up: hashicorp/terraform-provider-azurerm#19595, Azure/Enterprise-Scale#872. */
const OUT_OF_SCOPE: readonly LagSign[] = [{ code: INVALID_REQUEST, phrase: /out of scope/i }];

/** What the write refers to is not there yet. */
const MISSING: readonly LagSign[] = [
  // Seen for a fresh definition by users of Azure Monitor Baseline Alerts. The codes for the other kinds are assumed.
  { code: /^Policy(Definition|SetDefinition|Assignment|DefinitionVersion)NotFound$/ },
  // Seen for a fresh set by users of Bicep, who give no code.
  { phrase: /policy (set definition|definition|assignment) .*could not be found/i },
  // Azure/enterprise-azure-policy-as-code#1384, which gives no code.
  { phrase: /could not find a version of policy/i },
];

/** The write is judged against an earlier body of what it refers to. */
const MISMATCH: readonly LagSign[] = [
  // gettek/terraform-azurerm-policy-as-code#47, Azure/enterprise-azure-policy-as-code#1076.
  { code: /^UndefinedPolicyParameter$/ },
  // Each is reported by users, and depends on the parameters or the rule of the policy that is referred to.
  { code: /^(InvalidPolicyParameterType|PolicyParameterValueNotAllowed|ResourceIdentityRequired)$/ },
  // Users report the phrase. The code is assumed.
  { code: /^MissingPolicyParameter$/ },
  { phrase: /missing the parameter\(s\)/i },
  // An exemption names a member: Azure/enterprise-azure-policy-as-code#267.
  { code: /^InvalidPolicyDefinitionReference$/ },
  // A message names a member: Azure/enterprise-azure-policy-as-code#753.
  { code: INVALID_REQUEST, phrase: /reference IDs? .*not exist/i },
  // An enrollment needs the mode Enroll. The rule is documented (enrollment-structure), and the wording is assumed.
  { phrase: /enforcement ?mode/i },
  // An override names a member or an effect. The rule is documented (assignment-structure), and the code is assumed.
  { code: /^InvalidPolicyOverride$/ },
  { code: INVALID_REQUEST, phrase: /\boverrides?\b/i },
];

/** A deletion meets a referrer: hashicorp/terraform#24351, Azure/terraform-azurerm-caf-enterprise-scale#419. */
const STILL_REFERENCED: readonly LagSign[] = [
  { code: /^InvalidDeletePolicy(Set)?DefinitionRequest$/, phrase: /referenced/i },
];

/** What a write is told when it meets an object that the plan did not know of, or not in that form. */
const UNEXPECTED_OBJECT = /^Invalid(Policy(Set)?Parameter|PolicyDefinitionId|PolicyAssignmentId|Location)Update$/;

/** Resource Manager's usual codes for writes that get in each other's way. Nobody is known to have seen one for policy. */
const COLLISION = /^(Conflict|AnotherOperationInProgress)$|Concurren/i;

/** For how many milliseconds a refused step is worth sending again. Throws `WrongRead` if the plan is at fault. */
export async function patienceFor(step: Step, error: unknown, known: KnownState, now: number): Promise<number> {
  if (!(error instanceof AzureError) || ![400, 404, 409].includes(error.status)) return 0;
  if (COLLISION.test(error.code)) return SHORT_PATIENCE;
  if (isGrant(step)) return error.code === 'PrincipalNotFound' ? PATIENCE : 0;
  if (step.action === 'delete') return patienceWithReferrer(step.objectId, error, known);
  if (UNEXPECTED_OBJECT.test(error.code)) {
    await known.confirm(step.objectId);
    return known.wrote(step.objectId) ? SHORT_PATIENCE : 0;
  }
  if (shows(error, OUT_OF_SCOPE)) return HIERARCHY_PATIENCE;
  const isMissing = shows(error, MISSING);
  if (!isMissing && !shows(error, MISMATCH)) return 0;
  if (!(await refersToFresh(step.body, known, now))) return 0;
  return isMissing ? PATIENCE : SHORT_PATIENCE;
}

function shows(error: AzureError, signs: readonly LagSign[]): boolean {
  // What Azure quotes is the user's own text, such as a name.
  const words = error.message.replace(/(?<!\w)'[^']*'/g, "''");
  return signs.some(({ code, phrase }) => (code?.test(error.code) ?? true) && (phrase?.test(words) ?? true));
}

async function patienceWithReferrer(id: string, error: AzureError, known: KnownState): Promise<number> {
  if (!shows(error, STILL_REFERENCED)) return 0;
  const quoted = [...error.message.matchAll(/'(\/[^']+)'/g)].flatMap(([, text]) => text ?? []);
  for (const referrerId of quoted.filter((text) => parseObjectId(text) && !sameId(text, id))) {
    const referrer = known.wrote(referrerId) ? known.get(referrerId) : await known.confirm(referrerId);
    if (!referrer || !referencesOf(referrer).some((target) => sameId(target, id))) continue;
    if (known.wrote(referrerId)) throw new WrongRead(referrerId);
    return 0;
  }
  return PATIENCE;
}

async function refersToFresh(body: PolicyObject, known: KnownState, now: number): Promise<boolean> {
  const referents = new Set<string>();
  const visit = (object: PolicyObject | undefined): void => {
    for (const id of object ? referencesOf(object) : []) {
      if (isBuiltIn(id) || referents.has(id)) continue;
      referents.add(id);
      visit(known.get(id));
    }
  };
  visit(body);
  const isFresh = async (id: string): Promise<boolean> => {
    if (known.wrote(id)) return true;
    const object = await known.confirm(id);
    const modified = Date.parse(object?.systemData?.lastModifiedAt ?? '');
    return object !== undefined && !(now - modified > PATIENCE);
  };
  return (await Promise.all([...referents].map(isFresh))).includes(true);
}

const FIRST_PAUSE = 150;
const MAX_PAUSE = 20_000;

/**
 * The pause before the next attempt, given the time spent so far. It stays a small share of that time, so a run ends
 * soon after the lag does, and it starts longer when many steps wait, so that their attempts do not use up the quota.
 */
export function pauseAfter(waited: number, waiting: number, random: number): number {
  const pause = Math.min(MAX_PAUSE, Math.max(FIRST_PAUSE + waiting * 25, waited / 12));
  return Math.round(pause * (0.75 + random / 2));
}
