// One attempt at one step.

import { type Azure, AzureError, type CallOptions } from '../../azure/index.js';
import type { EdictError } from '../../model/diagnostics.js';
import type { StepOutcome, StepSummary } from '../../model/events.js';
import { idKey, sameId, scopeOf } from '../../model/ids.js';
import { sameJson } from '../../model/json.js';
import { principalOf } from '../../model/kinds/assignment.js';
import { isExpired } from '../../model/kinds/attachment.js';
import { grantId } from '../../model/kinds/grant.js';
import type { Attachment } from '../../model/kinds/index.js';
import {
  isAssignment,
  isAttachment,
  isEnrollment,
  type PolicyObject,
  withProperties,
} from '../../model/kinds/index.js';
import type { DeleteStep, GrantStep, Step, WriteStep } from '../../plan/plan.js';
import { type KnownState, WrongRead } from './known-state.js';
import type { OtherRuns } from './other-runs.js';

export type Fault = NonNullable<StepOutcome['fault']>;

interface OperationContext {
  readonly azure: Azure;
  readonly known: KnownState;
  readonly otherRuns: OtherRuns;
  /** Lists afresh the attachments on an assignment, whoever owns them. */
  readonly attachmentsOn: (assignmentId: string) => Promise<readonly Attachment[]>;
}

const SCOPE_GONE = /^((ResourceGroup|Subscription|Resource|ParentResource)NotFound|(ReadOnly)?DisabledSubscription)$/i;

export class Operations {
  readonly #context: OperationContext;
  /** By the step that wrote the assignment. */
  readonly #principals = new Map<number, string | undefined>();
  readonly #sends = new Map<number, number>();
  readonly #checked = new Set<number>();

  constructor(context: OperationContext) {
    this.#context = context;
  }

  /** Resolves with a reason if there turned out to be nothing to do. */
  async attempt(step: Step, options: CallOptions): Promise<Fault | undefined> {
    try {
      await this.#context.otherRuns.check(step, options);
      if (step.kind === 'grant') return await this.#changeRole(step, options);
      await this.#checkAttachments(step);
      if (step.action === 'write') return await this.#write(step, options);
      const deleted = await this.#context.azure.delete(step.objectId, options);
      if (isAssignment(deleted)) this.#context.otherRuns.noteDeleted(deleted);
      this.#context.known.record(step.objectId, undefined);
      return undefined;
    } catch (error) {
      if (!(error instanceof AzureError && SCOPE_GONE.test(error.code))) throw error;
      return { code: error.code, message: error.message, requestId: error.requestId };
    }
  }

  async #write(step: WriteStep, options: CallOptions): Promise<Fault | undefined> {
    const { azure, known } = this.#context;
    const body = step.foreign && step.purpose !== 'create' ? await this.#freshAttachment(step) : step.body;
    if (body === undefined) return { code: 'ExemptionGone', message: 'Its owner has deleted it since it was read.' };
    if (isAttachment(body) && isExpired(body, azure.time.now())) {
      return { code: 'ExemptionExpired', message: 'It has expired since it was read.' };
    }
    const onSend = () => this.#sends.set(step.id, (this.#sends.get(step.id) ?? 0) + 1);
    const stored = await azure.put(body, { ...options, onSend });
    const isFirst = this.#sends.get(step.id) === 1 && known.get(step.objectId) === undefined;
    if (isFirst && isAssignment(stored)) this.#context.otherRuns.noteCreated(stored);
    known.record(step.objectId, stored);
    if (isAssignment(stored)) this.#principals.set(step.id, principalOf(stored));
    if (!isAsExpected(stored, step)) throw new WrongRead(step.objectId);
    return undefined;
  }

  /** Someone else's attachment keeps whatever its owner has made of it since the plan. */
  async #freshAttachment({ objectId, body }: WriteStep): Promise<Attachment | undefined> {
    const { known } = this.#context;
    const [read, planned] = [known.get(objectId), body] as [Attachment | undefined, Attachment];
    const fresh = (await known.fetch(objectId)) as Attachment | undefined;
    const { policyAssignmentId, policyDefinitionReferenceIds } = planned.properties;
    // It is not known whether Azure deletes enrollments with their assignment, and to lose one ends protection.
    if (fresh === undefined) return isEnrollment(planned) && known.wasDeleted(policyAssignmentId) ? planned : undefined;
    const isRetargeted = !sameId(fresh.properties.policyAssignmentId, policyAssignmentId);
    const hasMembers = (other?: Attachment): boolean =>
      sameJson(
        fresh.properties.policyDefinitionReferenceIds ?? [],
        other?.properties.policyDefinitionReferenceIds ?? [],
      );
    if (isRetargeted || !(hasMembers(read) || hasMembers(planned))) throw new WrongRead(objectId);
    return withProperties(fresh, { policyDefinitionReferenceIds });
  }

  /** An attachment made since the plan has no copy on the twin, and may not attach to the recreated assignment. */
  async #checkAttachments({ id, objectId, knownAttachments }: WriteStep | DeleteStep): Promise<void> {
    if (knownAttachments === undefined || this.#checked.has(id)) return;
    const { azure, known, attachmentsOn } = this.#context;
    const planned = new Set(knownAttachments);
    for (const attachment of await attachmentsOn(objectId)) {
      if (planned.has(idKey(attachment.id)) || isExpired(attachment, azure.time.now())) continue;
      await known.confirm(attachment.id);
    }
    this.#checked.add(id);
  }

  async #changeRole(step: GrantStep, options: CallOptions): Promise<Fault | undefined> {
    const { azure } = this.#context;
    const { scope, role, principal, description, condition, delegatedIdentity } = step;
    const principalId = typeof principal === 'string' ? principal : this.#principals.get(principal.step);
    if (principalId === undefined) {
      if (typeof principal !== 'string' && this.#principals.has(principal.step)) throw new WrongRead(step.assignmentId);
      return { code: 'NoIdentity', message: 'Its assignment was not written.' };
    }
    const id = step.objectId ?? grantId(scope, principalId, role);
    try {
      if (step.action === 'revoke') await azure.delete(id, options);
      else
        await azure.put(
          { kind: 'grant', id, scope, role, principalId, description, condition, delegatedIdentity },
          options,
        );
    } catch (error) {
      // The role is held all the same, and the next run tries again.
      if (step.purpose === 'restamp' && error instanceof AzureError && error.status === 403)
        return faultOf(error, step);
      // A grant of the same principal, role and scope meets the need, whoever made it.
      if (!(error instanceof AzureError && error.code === 'RoleAssignmentExists')) throw error;
    }
    return undefined;
  }
}

function isAsExpected(stored: PolicyObject, { expects }: WriteStep): boolean {
  const { createdOn, principalId } = expects ?? {};
  const created = Date.parse(String(stored.properties.metadata?.createdOn));
  // Lists and answers spell one instant with different numbers of digits.
  if (Math.abs(created - Date.parse(createdOn ?? '')) > 0) return false;
  return principalId === undefined || (isAssignment(stored) && principalOf(stored) === principalId);
}

export function summaryOf(step: Step): StepSummary {
  const { action, kind, serves } = step;
  const purpose = step.action !== 'delete' && step.purpose && { purpose: step.purpose };
  if (step.kind === 'grant')
    return { action, kind, id: step.assignmentId, serves, scope: step.scope, role: step.role, ...purpose };
  return { action, kind, id: step.objectId, serves, scope: scopeOf(step.objectId), ...purpose };
}

export function faultOf(error: EdictError, step: Step): Fault {
  const requestId = error instanceof AzureError ? error.requestId : undefined;
  return { code: error.code, message: error.message, requestId, remedy: remedyFor(error, step) };
}

function remedyFor(error: EdictError, step: Step): string {
  if (error.code === 'ScopeLocked') return 'Lift the resource lock that the message names, then apply again.';
  if (!(error instanceof AzureError) || error.status !== 403) {
    return error.remedy ?? 'Mend what the message names, then apply again: the run goes on from where it stopped.';
  }
  const { scope } = summaryOf(step);
  return step.kind === 'grant'
    ? `The signed-in principal needs Role Based Access Control Administrator at ${scope}, with no condition that bars this role. Another principal can do this part with --only roles.`
    : `The signed-in principal needs Resource Policy Contributor at ${scope}. Grant it, then apply again.`;
}
