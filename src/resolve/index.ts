import type { DeclaredProject } from '../model/declared.js';
import type { Desired } from '../model/desired.js';
import type { Diagnostic, Subject } from '../model/diagnostics.js';
import { POLICY_KINDS } from '../model/ids.js';
import { isAssignment, isSet } from '../model/kinds/index.js';
import { isDenied, type Live, type Read } from '../model/live.js';
import { claimOf, type Ownership } from '../model/stamp.js';
import type { Work } from '../model/work.js';
import { resolveAssignments } from './assignments.js';
import { resolveAttachments } from './attachments.js';
import { doubtBlanks } from './blanks.js';
import { NATIVE_CONVENTIONS, ResolveContext } from './context.js';
import { epacFormat } from './epac/index.js';
import { doubtSecondCopies } from './exported-policies.js';
import { othersGrants } from './grants.js';
import type { Lookups, ProjectFormat, ScopedProject } from './lookups.js';
import { Members } from './members.js';
import {
  doubtExcludedResourceGroup,
  doubtLostCopies,
  keepUnreachable,
  reportUnfoundExclusion,
} from './missing-scopes.js';
import { PolicyBodies, withServedVersion } from './policy-bodies.js';
import { PolicyNames } from './policy-names.js';
import { checkRegions } from './regions.js';
import { Scopes } from './scopes.js';
import { resolveSet } from './sets.js';
import { withSuspensions } from './suspensions.js';
import { reportUnadopted } from './unadopted.js';

export interface Resolution {
  readonly desired: Desired;
  readonly diagnostics: Diagnostic[];
  /** Answer these and resolve again. Only a result that asks for none counts. */
  readonly reads: readonly Read[];
}

const NATIVE_FORMAT: ProjectFormat = {
  ...NATIVE_CONVENTIONS,
  *resolveAssignmentsAndAttachments(lookups, { assignments, exemptions, enrollments }, hasOverview) {
    const grants = yield* resolveAssignments(lookups, assignments);
    const expired = hasOverview
      ? [
          ...(yield* resolveAttachments(lookups, 'exemption', exemptions, assignments)),
          ...(yield* resolveAttachments(lookups, 'enrollment', enrollments, assignments)),
        ]
      : [];
    return { grants, expired, ownership: lookups.context.project.ownership };
  },
  reportDoubts: doubtLostCopies,
};

/** Turns a project's names, patterns and shorthands into the bodies and grants that the tenant should hold. */
export function* resolve(project: DeclaredProject, live: Live, now: number): Work<Resolution> {
  yield 'Resolving names and scopes.';
  const format = project.epac ? epacFormat(project.epac, project.environment.root, live.tree) : NATIVE_FORMAT;
  const context = new ResolveContext(project, live, now, format);
  const scopes = new Scopes(context);
  const hasOverview = readOverview(context);
  const scoped = {
    definitions: yield* scopes.withIds('definition', project.definitions),
    sets: yield* scopes.withIds('set', project.sets),
    assignments: yield* scopes.withIds('assignment', project.assignments),
    exemptions: yield* scopes.withIds('exemption', project.exemptions),
    enrollments: yield* scopes.withIds('enrollment', project.enrollments),
  };
  const policies = new PolicyNames(context, scopes, { definition: scoped.definitions, set: scoped.sets });
  const [bodies, members] = [new PolicyBodies(context), new Members(context, policies)];
  const lookups: Lookups = { context, scopes, policies, bodies, members };

  // Each stage asks for what it lacks and passes over whatever waits on that, so one round gathers many reads.
  resolvePolicies(lookups, scoped);
  const { grants, expired, ...resolved } = yield* format.resolveAssignmentsAndAttachments(lookups, scoped, hasOverview);
  const ownership = withSuspensions(resolved.ownership, lookups);
  const others = othersGrants(context, bodies);
  checkRegions(context, scopes);
  keepUnreachable(lookups);
  readDeployedPolicies(lookups, ownership);
  policies.reportUnchecked();
  format.reportDoubts?.(lookups, scoped, expired);
  for (const unfound of scopes.unfoundExclusions) reportUnfoundExclusion(context, unfound);
  for (const excluded of scopes.excludedResourceGroups) doubtExcludedResourceGroup(context, excluded);
  reportUnadopted(context, grants);
  doubtBlanks(context);
  doubtSecondCopies(lookups, scoped);

  const { allow, commit, exemptionRules } = project;
  const objects = [...context.desired.values()];
  const desired = { ownership, objects, grants, othersGrants: others, kept: context.kept, expired, allow, commit };
  return { desired: { ...desired, exemptionRules }, diagnostics: context.diagnostics.all, reads: context.wants.reads };
}

function resolvePolicies(lookups: Lookups, { definitions, sets }: ScopedProject): void {
  const { context } = lookups;
  for (const { declared, id } of definitions.filter(({ writable }) => writable)) {
    const properties = context.withMetadata(withServedVersion(context, 'definition', declared.properties));
    context.add({ object: { kind: 'definition', id, properties }, origin: declared.origin });
  }
  for (const set of sets) {
    const subject = (): Subject => ({ kind: 'set', names: [set.id || set.declared.name] });
    context.diagnostics.about(() => resolveSet(lookups, set), subject);
  }
}

/** Asks for what every run needs. False until that is answered. */
function readOverview(context: ResolveContext): boolean {
  const { root, origin } = context.project.environment;
  // Not every cloud has enrollments, so they are listed only where the files name one.
  for (const kind of POLICY_KINDS.filter((each) => each !== 'enrollment'))
    context.require({ what: 'list', kind, id: root }, `the ${kind}s at ${root}`, origin);
  const outcome = context.wants.ask({ what: 'ours', id: root });
  if (outcome?.status === 'failed') {
    const message = `Could not search Resource Graph, so objects of ours at scopes that the files do not name, and other people's exemptions, cannot be seen: ${outcome.code}: ${outcome.message}`;
    const remedy = isDenied(outcome)
      ? 'Let this principal query Resource Graph: it takes Reader at the root.'
      : 'Run the command again.';
    context.diagnostics.error(origin, 'search-failed', message, remedy);
  }
  return outcome !== undefined || context.live.offline;
}

/** The plan compares what is enforced now with what will be, so it needs the policies that are live too. */
function readDeployedPolicies({ context, bodies }: Lookups, ownership: Ownership): void {
  for (const object of context.live.objects.values()) {
    if (!(isSet(object) || isAssignment(object)) || claimOf(object, ownership) !== 'ours') continue;
    const state = bodies.readReferences(object);
    if (typeof state === 'object' && !context.isKept(object.id)) context.readFailed(state.failure, state.id, undefined);
  }
}
