// What a run knows of one target.

import { isExcluded } from '../../effective/coverage.js';
import { compareText } from '../../model/collections.js';
import { idKey, isBuiltIn, normalLocation, resourceGroupOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import { isSet, type PolicyObject } from '../../model/kinds/index.js';
import type { PolicyLookup } from '../../model/policy-lookup.js';
import { blockersAmong, type MemberName, memberKey, memberPath } from '../members.js';
import type { MissingRole, NeededGrant } from '../roles.js';
import { type ComplianceSession, subscriptionsIn } from '../session.js';
import type { DeploymentError, RemediationOutcome, TaskSummary } from './report.js';
import type { RemediationTarget } from './targets.js';

const INEFFECTIVE: DeploymentError = {
  code: 'StillNonCompliant',
  message:
    'The deployment succeeded, yet the resource is not compliant: what the policy writes does not satisfy its own rule.',
};

/** Resources are held by `idKey`. */
export class Job {
  readonly target: RemediationTarget;
  readonly assignment: Assignment;
  readonly key: string;
  readonly needs: readonly NeededGrant[];
  /** The custom objects that decide what it does. */
  readonly sources: readonly PolicyObject[];
  /** When the latest of those was written. */
  readonly changedAt: number;
  /** The subscriptions and resource groups that a scan must cover. */
  readonly scanScopes: readonly string[];

  /** What the latest data shows to be non-compliant. */
  nonCompliant = new Set<string>();
  /** Those among them that only Edict's own evaluation shows. */
  estimated = new Set<string>();
  /** For how many resources its evaluation fails, or conflicts with another's. */
  inError = 0;
  /** The subscriptions for which Azure has judged the assignment since it last changed. */
  judged = new Set<string>();
  /** Resources and scopes that no task may reach: not enrolled, or excluded or exempt before Azure knows it. */
  readonly spared = new Set<string>();
  /** The ID of each resource that was ever found non-compliant. */
  readonly found = new Map<string, string>();
  /** Those that a task was asked to fix, and those for which a deployment then succeeded. */
  readonly tried = new Set<string>();
  readonly deployed = new Set<string>();
  /** Those deployed since the last scan, which are taken to be fixed until one says otherwise. */
  readonly unverified = new Set<string>();
  readonly faults = new Map<string, DeploymentError>();
  readonly tasks = new Map<string, TaskSummary>();
  /** The members that would deny each one's remediation, as far as a dry run can tell. */
  readonly blockers = new Map<string, readonly MemberName[]>();
  missingRoles: readonly MissingRole[] = [];
  /** How many more resources it may change. */
  allowance: number;
  readonly #session: ComplianceSession;

  constructor(session: ComplianceSession, target: RemediationTarget, setting: JobSetting) {
    const { assignment, findPolicy, needs, changedAt = 0 } = setting;
    this.#session = session;
    this.target = target;
    this.assignment = assignment;
    this.key = memberKey(target.assignmentId, target.referenceId);
    this.needs = needs.filter(({ neededBy }) => neededBy.length === 0 || neededBy.includes(target.policy));
    this.sources = sourcesOf(assignment, target, findPolicy);
    this.changedAt = Math.max(changedAt, ...this.sources.map(writtenAt));
    this.allowance = target.maxResources ?? Number.POSITIVE_INFINITY;
    const reached = target.scopes.flatMap((scope) => resourceGroupOf(idKey(scope)) ?? subscriptionsIn(session, scope));
    this.scanScopes = reached.filter((scope) => !this.isLeftOut(scope));
  }

  get name(): string {
    return memberPath(this.target);
  }

  /** Whether a resource is within the target's bounds. */
  concerns(resourceId: string, location: string): boolean {
    const { scopes, locations } = this.target;
    const { tree } = this.#session.tenant.live;
    const isLocated = locations === undefined || locations.includes(normalLocation(location));
    return isLocated && scopes.some((scope) => tree.contains(scope, resourceId)) && !this.isLeftOut(resourceId);
  }

  note(resourceId: string): void {
    this.nonCompliant.add(idKey(resourceId));
    if (!this.found.has(idKey(resourceId))) this.found.set(idKey(resourceId), resourceId);
  }

  record(resourceId: string, fault: DeploymentError | undefined): void {
    const key = idKey(resourceId);
    this.note(resourceId);
    this.tried.add(key);
    if (fault) this.faults.set(key, fault);
    else {
      this.faults.delete(key);
      this.deployed.add(key);
      this.unverified.add(key);
    }
  }

  get left(): string[] {
    return [...this.nonCompliant].filter((key) => !this.unverified.has(key)).sort(compareText);
  }

  get blocked(): string[] {
    return this.blockers.size === 0 ? [] : this.left.filter((key) => this.blockers.has(key));
  }

  get outcome(): RemediationOutcome {
    const { left, missingRoles } = this;
    const failures = left.flatMap((key) => {
      const fault = this.faults.get(key) ?? (this.deployed.has(key) ? INEFFECTIVE : undefined);
      return fault ? [{ resourceId: this.found.get(key) ?? key, ...fault }] : [];
    });
    const counts = { found: this.found.size, fixed: this.found.size - left.length, left: left.length };
    const estimated = this.estimated.size > 0 || undefined;
    const refusals = this.blocked.map((key) => this.blockers.get(key) ?? []);
    const blocking = refusals.length > 0 && { blocked: refusals.length, blockedBy: blockersAmong(refusals) };
    return {
      ...this.target,
      ...counts,
      ...blocking,
      estimated,
      tasks: [...this.tasks.values()],
      failures,
      missingRoles,
    };
  }

  isLeftOut(scope: string): boolean {
    return (
      this.#session.isExcluded(scope) || isExcluded(this.assignment, this.#session.tenant.live.tree.lineage(scope))
    );
  }
}

interface JobSetting {
  readonly assignment: Assignment;
  readonly findPolicy: PolicyLookup;
  /** Those of the whole assignment. */
  readonly needs: readonly NeededGrant[];
  /** A change that the objects' own dates may not show, such as an exemption's removal. */
  readonly changedAt?: number;
}

/** Milliseconds since the epoch; 0 if Azure does not say. */
export function writtenAt({ systemData, properties: { metadata } }: PolicyObject): number {
  return Date.parse(String(metadata?.updatedOn ?? metadata?.createdOn ?? systemData?.lastModifiedAt)) || 0;
}

/** Only built-ins have several bodies, so pins and overrides make no difference here. */
function sourcesOf(
  assignment: Assignment,
  { referenceId }: RemediationTarget,
  findPolicy: PolicyLookup,
): PolicyObject[] {
  const policy = findPolicy(assignment.properties.policyDefinitionId)?.policy;
  const members = isSet(policy) ? policy.properties.policyDefinitions : [];
  const member = members.find((each) => sameText(each.policyDefinitionReferenceId, referenceId));
  const definition = member && findPolicy(member.policyDefinitionId)?.policy;
  return [assignment, policy ?? [], definition ?? []].flat().filter(({ id }) => !isBuiltIn(id));
}
