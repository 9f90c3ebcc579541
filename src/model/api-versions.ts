// The first API version that takes each newer property, from Azure's REST specification. An older one refuses it.
import type { PolicyKind } from './ids.js';
import { type JsonObject, sameText } from './json.js';
import { isVersionOverride } from './kinds/assignment.js';
import { isAssignment, isPolicy, type PolicyObject } from './kinds/index.js';

/** The version at which the cloud serves each kind. One that has not been read is absent, and is taken to lack nothing. */
export type ServedVersions = Readonly<Partial<Record<PolicyKind, string>>>;

export interface Feature {
  /** As a file spells it. */
  readonly name: string;
  /** The property that holds it. */
  readonly field: string;
  readonly since: string;
  isUsedBy(object: PolicyObject): boolean;
}

/** Brought `version` and `definitionVersion`. */
const VERSIONING = '2023-04-01';

function property(name: string, since: string): Feature {
  return { name, field: name, since, isUsedBy: ({ properties }) => (properties as JsonObject)[name] !== undefined };
}

function selector(name: string, since: string): Feature {
  const isUsedBy = (object: PolicyObject): boolean =>
    !isPolicy(object) &&
    (object.properties.resourceSelectors ?? []).some(({ selectors }) =>
      selectors.some(({ kind }) => sameText(kind, name)),
    );
  return { name, field: 'resourceSelectors', since, isUsedBy };
}

const ROLLOUT = selector('resourceRolloutPercentage', '2026-06-01');

const FEATURES: Readonly<Record<PolicyKind, readonly Feature[]>> = {
  definition: [property('externalEvaluationEnforcementSettings', '2025-03-01')],
  set: [],
  assignment: [
    {
      name: 'an override of the version',
      field: 'overrides',
      since: VERSIONING,
      isUsedBy: (object) => isAssignment(object) && (object.properties.overrides ?? []).some(isVersionOverride),
    },
    property('assignmentType', '2024-04-01'),
    {
      name: 'Enroll',
      field: 'enforcementMode',
      since: '2025-03-01',
      isUsedBy: (object) => isAssignment(object) && object.properties.enforcementMode === 'Enroll',
    },
    property('selfServeExemptionSettings', '2025-11-01'),
    selector('userPrincipalId', '2026-01-01'),
    selector('groupPrincipalId', '2026-01-01'),
    ROLLOUT,
  ],
  exemption: [
    selector('userPrincipalId', '2024-12-01'),
    selector('groupPrincipalId', '2024-12-01'),
    property('exemptionManagementMode', '2025-12-01'),
    ROLLOUT,
  ],
  enrollment: [ROLLOUT],
};

function isServed(since: string, version: string | undefined): boolean {
  return version === undefined || version >= since;
}

/** What an object uses that the cloud does not take. */
export function lackedFeatures(object: PolicyObject, served: ServedVersions = {}): Feature[] {
  return FEATURES[object.kind].filter((each) => !isServed(each.since, served[object.kind]) && each.isUsedBy(object));
}

/** Whether objects of a kind have a `version`, and can pin that of a policy. */
export function hasVersioning(kind: PolicyKind, served: ServedVersions = {}): boolean {
  return isServed(VERSIONING, served[kind]);
}

/** Whether an error's code is how Resource Manager refuses a version, or a type at that version. */
export function isVersionRefusal(code: string): boolean {
  return /ApiVersion|^InvalidResourceType$|^NoRegisteredProviderFound$/i.test(code);
}
