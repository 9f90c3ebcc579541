// What other people had before a transition, they have after it, unless `strand` said otherwise.
import { Coverage, having } from './coverage.js';
import {
  breach,
  byId,
  canonical,
  essenceOf,
  hasExpired,
  isNamed,
  isOurs,
  isSpentSuspension,
  lower,
  nameOf,
  principalOf,
  scopeOf,
  systemPrincipalOf,
  targetOf,
} from './objects.js';
import { isUndisturbed, withOthers } from './prediction.js';
import { holds } from './roles.js';

/** Whether an assignment of ours enforces a cell, other than a bystander, where it was or after a move. */
function isTakenOver(cell, bystanders, owner) {
  const policyOf = ({ assignment }) => lower(assignment.properties.policyDefinitionId);
  const hasLeft = (bystander) => !cell.some(({ id }) => id === bystander.id);
  const carriesOn = (one, bystander) =>
    one.id === bystander.id || (hasLeft(bystander) && policyOf(one) === policyOf(bystander));
  return having('enforced', cell).some(
    (one) => isOurs(one.assignment, owner) && !bystanders.some((bystander) => carriesOn(one, bystander)),
  );
}

/** A cell that the exemption covered, and that an assignment of ours now enforces which did not before. */
function lostCell(exemption, [first, ...detours], last, { owner, isTraceable }) {
  // An assignment that narrows its regions has not ended its exemptions.
  const isHeir = (other) => essenceOf(other) === essenceOf(exemption);
  const covered = [...last.values()].flat().filter(({ by }) => by.some(isHeir));
  const stillCovered = new Set(covered.map(({ rule, chain }) => `${rule} ${chain[0]}`));
  return [...first].find(([key, cell]) => {
    const covering = having('exempt', cell).filter(({ by }) => by.includes(exemption));
    const after = last.get(key) ?? [];
    if (covering.length === 0 || !isTraceable(cell[0].rule) || stillCovered.has(`${cell[0].rule} ${cell[0].chain[0]}`))
      return false;
    const isWaived = ({ by }) => by.includes(exemption);
    const between = detours.map((cells) => cells.get(key) ?? []);
    // An assignment that applied the rule while the exemption held has nothing to do with its end.
    const held = [cell, ...between.filter((one) => one.some(isWaived))];
    const bystanders = held.flat().filter((one) => !isWaived(one) && one.standing !== 'excluded');
    // If an unfinished run ended the waiver and enforced nothing in its place, no run had a hazard to raise.
    return [...between.filter((one) => !held.includes(one)), after].every((one) => isTakenOver(one, bystanders, owner));
  })?.[0];
}

/** An assignment that is switched off, or leaves the scope out, has not been replaced, renamed or moved. */
function hasNothingToWaive(exemption, state, tenant) {
  const { enforcementMode, notScopes = [] } = byId(state.assignments).get(targetOf(exemption))?.properties ?? {};
  const chain = tenant.chain(scopeOf(exemption.id));
  return enforcementMode === 'DoNotEnforce' || notScopes.some((scope) => chain.includes(lower(scope)));
}

/** `detours` are the projects of unfinished runs that differ from the last. What they ended stays ended. */
export function* exemptionBreaches({ baseline, final, detours, hazards }, context) {
  const { owner, tenant, now } = context;
  const adopted = byId(final.exemptions.filter((exemption) => isOurs(exemption, owner)));
  const theirs = baseline.exemptions.filter(
    (one) => !isOurs(one, owner) && !isSpentSuspension(one, context) && !adopted.has(lower(one.id)),
  );
  if (theirs.length === 0) return;
  const between = detours.map((state) => withOthers(state, baseline, owner));
  const coverage = new Coverage([baseline, ...between, final], context);
  const earlier = [baseline, ...between].map((state) => coverage.cells(state));
  const last = coverage.cells(final);
  // A renamed rule is known by its text. If an unfinished run changed that, the last run meets another rule.
  const textOf = ({ properties }) => canonical(properties.policyRule);
  const isTraceable = (rule) => {
    const renamed = !byId(baseline.definitions).has(rule) && byId(final.definitions).get(rule);
    return !renamed || detours.every(({ definitions }) => definitions.some((one) => textOf(one) === textOf(renamed)));
  };
  for (const exemption of theirs) {
    const { id } = exemption;
    if (isNamed(hazards, 'strand', nameOf(id))) continue;
    const heirs = final.exemptions.filter((other) => essenceOf(other) === essenceOf(exemption));
    if (heirs.length === 0) yield breach("others: someone's exemption deleted", `${id} is gone.`);
    const isKeptBy = (state) => isUndisturbed(exemption, baseline, state, tenant);
    if (heirs.length === 0 || hasExpired(exemption, now) || context.isIgnored(id) || !between.every(isKeptBy)) continue;
    const isIdle = [...detours, final].some((state) => hasNothingToWaive(exemption, state, tenant));
    const lost = !isIdle && lostCell(exemption, earlier, last, { owner, isTraceable });
    if (lost)
      yield breach("others: someone's exemption ended", `${id} no longer covers ${lost}, and no hazard said so.`);
    else if (
      isKeptBy(withOthers(final, baseline, owner)) &&
      !heirs.some((heir) => heir.attached && targetOf(heir) === targetOf(exemption))
    ) {
      yield breach("others: someone's exemption detached", `${id} was not written again after its assignment.`);
    }
  }
}

/** What the end of an enrollment leaves unenforced is for the check of `weaken` to judge. */
export function* enrollmentBreaches({ baseline, final, detours, hazards }, { owner, tenant, isIgnored }) {
  const adopted = byId(final.enrollments.filter((enrollment) => isOurs(enrollment, owner)));
  const states = [...detours, final].map((state) => withOthers(state, baseline, owner));
  for (const enrollment of baseline.enrollments.filter((one) => !isOurs(one, owner) && !adopted.has(lower(one.id)))) {
    const { id } = enrollment;
    if (isNamed(hazards, 'strand', nameOf(id))) continue;
    const heirs = final.enrollments.filter((other) => essenceOf(other) === essenceOf(enrollment));
    const isKept = !isIgnored(id) && states.every((state) => isUndisturbed(enrollment, baseline, state, tenant));
    if (heirs.length === 0) yield breach("others: someone's enrollment deleted", `${id} is gone.`);
    else if (isKept && !heirs.some((heir) => heir.attached && targetOf(heir) === targetOf(enrollment)))
      yield breach("others: someone's enrollment detached", `${id} was not written again after its assignment.`);
  }
}

export function* grantBreaches({ baseline, final, detours, hazards }, { owner, tenant, isIgnored }) {
  const remaining = byId(final.grants);
  for (const grant of baseline.grants.filter((one) => !isOurs(one, owner) && !remaining.has(lower(one.id)))) {
    const { principalId, roleDefinitionId, scope } = grant.properties;
    if (final.assignments.some((assignment) => principalOf(assignment) === principalId)) {
      // An unfinished run may have been about to end the identity.
      if (detours.length === 0)
        yield breach("others: someone's grant revoked", `${grant.id} went, but its identity stays.`);
      continue;
    }
    const holder = lower(baseline.assignments.find((one) => systemPrincipalOf(one) === principalId)?.id);
    const heir = byId(final.assignments).get(holder);
    if (!heir || !systemPrincipalOf(heir) || detours.length > 0 || isIgnored(grant.id)) continue;
    const isKept = holds(final, principalOf(heir), { role: nameOf(roleDefinitionId), scope: lower(scope) }, tenant);
    if (!isKept && !isNamed(hazards, 'strand', nameOf(holder))) {
      yield breach(
        "others: someone's grant ended",
        `${holder} lost ${grant.id} in a replacement, and no hazard said so.`,
      );
    }
  }
}
