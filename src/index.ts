// The library: one function for each command, and the types of all that they take and give. None prints.
export { type ApplyOptions, type ApplyResult, apply, type WriteOptions } from './actions/apply.js';
export { type UpdateCatalogOptions, type UpdateCatalogResult, updateCatalog } from './actions/catalog.js';
export { type CheckOptions, type CheckResult, check } from './actions/check.js';
export type { CommonOptions, Result } from './actions/command.js';
export { type CompareOptions, type CompareResult, compare } from './actions/compare.js';
export { type ConformanceOptions, type ConformanceResult, conformance } from './actions/conformance.js';
export { type ConvertOptions, type ConvertResult, convert } from './actions/convert.js';
export type { ScopeOptions } from './actions/deployment-scope.js';
export { type DestroyOptions, destroy } from './actions/destroy.js';
export { type DoctorOptions, type DoctorResult, doctor } from './actions/doctor.js';
export { type EmulatorOptions, type RunningEmulator, startEmulator } from './actions/emulator.js';
export { type ExemptOptions, type ExemptResult, exempt } from './actions/exempt.js';
export { type ExplainOptions, type ExplainResult, explain } from './actions/explain.js';
export { type ImportOptions, type ImportResult, importTenant } from './actions/import.js';
export { type InitOptions, type InitResult, init } from './actions/init.js';
export { type LintOptions, type LintResult, lint } from './actions/lint.js';
export type { NewProject } from './actions/new-project.js';
export { type PlanOptions, plan } from './actions/plan.js';
export type { PlanResult } from './actions/plan-result.js';
export { type PulledObject, type PullOptions, type PullResult, pull } from './actions/pull.js';
export { type ReleasedObject, type ReleaseOptions, type ReleaseResult, release } from './actions/release.js';
export { type RemediateOptions, type RemediateResult, remediate } from './actions/remediate.js';
export { type ReportOptions, report } from './actions/report.js';
export { type SearchOptions, search } from './actions/search.js';
export { type ShowOptions, type ShowResult, show } from './actions/show.js';
export { type ResumeOptions, resume, type SuspendOptions, type SuspendResult, suspend } from './actions/suspend.js';
export { type TestOptions, type TestResult, test } from './actions/test.js';
export { type ValidateOptions, type ValidateResult, validate } from './actions/validate.js';
export type { Case } from './analysis/cases.js';
export type { Direction, Example, RuleComparison } from './analysis/compare.js';
export type { CatalogOptions } from './catalog/catalog.js';
export type { DeploymentKind } from './check/deployment.js';
export type { Explanation } from './check/explain/index.js';
export type { CheckFinding } from './check/findings.js';
export type { CheckedResource } from './check/index.js';
export type { CheckOutcome, ResourceVerdict } from './check/judge.js';
export type { ResourceSource } from './check/resource.js';
export type { MetCondition } from './check/wording.js';
export type { DoctorFinding } from './compliance/doctor/finding.js';
export type {
  Affected,
  AffectedResource,
  Impact,
  ImpactFinding,
  ImpactKind,
  ImpactTotals,
  MemberImpact,
  Unseen,
} from './compliance/impact/result.js';
export type { Blocker, MemberName } from './compliance/members.js';
export type {
  AssignmentAtScope,
  Report,
  ReportedAssignment,
  ReportedCompliance,
  ReportedControl,
  ReportedEnrollment,
  ReportedExemption,
  ReportedIdentity,
  ReportedMember,
  ReportedPolicy,
  ReportedResource,
  ReportedRole,
  ReportedScope,
} from './compliance/overview/report.js';
export type { ComplianceChange, ReportChange, Since } from './compliance/overview/since.js';
export type { ShownMember, ShownPolicy } from './compliance/policy-view.js';
export type {
  DeploymentError,
  RemediationOutcome,
  RemediationReport,
  ResourceCounts,
  ResourceFailure,
  TaskSummary,
} from './compliance/remediation/report.js';
export type { RemediationOptions } from './compliance/remediation/run.js';
export type { RemediationTarget } from './compliance/remediation/targets.js';
export type { MissingRole } from './compliance/roles.js';
export type { CaseResult } from './compliance/rule-tests/result.js';
export type { Basis } from './conformance/probe.js';
export type { ConformanceReport, ProbeOutcome, Timing } from './conformance/suite.js';
export type { RunStatus } from './deploy/converge.js';
export type { PublishedPlan as Plan, PublishedStep as Step } from './deploy/published-plan.js';
export type { UnmanagedObject } from './deploy/unmanaged.js';
export type { RegionalEffect } from './effective/regions.js';
export type { LeftOut } from './export/import.js';
export type { PipelineService } from './export/pipeline.js';
export type { HazardKind } from './model/answers.js';
export type { AzureCode, Code, CodeKind } from './model/codes.js';
export type { ComplianceCounts, ComplianceState, MemberStates } from './model/compliance.js';
export type { Credential } from './model/credential.js';
export type { Cloud, RemediationSettings } from './model/declared.js';
export type { GrantNeed } from './model/desired.js';
export type { Diagnostic, Position, Severity, Subject } from './model/diagnostics.js';
export type { EdictEvent, RequestEvent, StepEvent, StepOutcome, StepSummary } from './model/events.js';
export type { FoundSource } from './model/found-source.js';
export type { ObjectKind, PolicyKind } from './model/ids.js';
export type { Json, JsonObject } from './model/json.js';
export type { Override } from './model/kinds/assignment.js';
export type { Counts } from './model/kinds/index.js';
export type { ResourceSelector, Selector } from './model/kinds/kind.js';
export type { BuiltInSummary } from './model/policy-lookup.js';
export type { ScopeNode } from './model/scope-tree.js';
export type { Suspension, TimedExemption } from './model/suspension.js';
export type {
  Change,
  Consequence,
  Edge,
  EffectChange,
  EffectGroup,
  FieldDiff,
  GrantChange,
  Hazard,
  ObjectChange,
  Reach,
  RuleChange,
  Sides,
  Terms,
  WritePurpose,
} from './plan/plan.js';
export type { Selection } from './plan/selection.js';
export type { ShownEnvironment } from './report/plan/result.js';
export type { SearchResult } from './report/search.js';
export type { ReportResult } from './report/tenant/lookup.js';
export type { BuiltInMatch } from './resolve/built-in-search.js';
export type { SuspendedPolicy } from './suspension/suspend.js';
