// A plan is immutable, sorted, serialisable data. `changes` says what will differ; `steps` says how to get there.

import type { Example, RuleComparison } from '../analysis/compare.js';
import type { HazardKind } from '../model/answers.js';
import type { PolicyKind } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { Override } from '../model/kinds/assignment.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { ResourceSelector } from '../model/kinds/kind.js';

export interface Plan {
  readonly changes: readonly Change[];
  readonly consequences: readonly Consequence[];
  readonly hazards: readonly Hazard[];
  /** In an order that the edges allow. A step's `id` is its index. */
  readonly steps: readonly Step[];
  /** Changes that `only` or `skip` leave, in whole or in part, for a later run. */
  readonly deferred: readonly Change[];
  /** The display names of the built-ins that the changes involve, by lower-case name. */
  readonly builtInTitles: Readonly<Record<string, string>>;
}

export type Change = ObjectChange | GrantChange;

export interface ObjectChange {
  readonly action: 'create' | 'update' | 'replace' | 'delete';
  readonly kind: PolicyKind;
  readonly id: string;
  readonly name: string;
  readonly scope: string;
  readonly displayName?: string;
  /** Every field that differs. None for a deletion. */
  readonly diffs: readonly FieldDiff[];
  /** What forces a replacement, or why the change is needed when the diffs do not say. */
  readonly reasons: readonly string[];
  /** What a replacement or a deletion loses. */
  readonly costs: readonly string[];
  /** The object exists without our stamp. */
  readonly adopts?: true;
  /** Of an assignment: the IDs of those that go, and whose work it carries on. */
  readonly succeeds?: readonly string[];
  /** Of a definition that stays: its rule or its mode changes. */
  readonly changesRule?: true;
  /** Of such a definition, unless a consequence compares it with the values that it is assigned. */
  readonly comparison?: RuleComparison;
  /** Of an assignment that is written, where any of it differs from what it had, or from the one that it takes over from. */
  readonly reach?: Sides<Reach>;
  /** Of an exemption or enrollment. */
  readonly terms?: Sides<Terms>;
  /** With either of those: what the assignment applies there, before or after. */
  readonly bearsOn?: { readonly enforced: boolean; readonly effects: readonly EffectGroup[] };
}

/** A side is left out where the object does not exist. */
export interface Sides<T> {
  readonly before?: T;
  readonly after?: T;
}

/** What limits an assignment to some of the resources at its scope. */
export interface Reach {
  readonly notScopes: readonly string[];
  readonly overrides: readonly Override[];
  readonly resourceSelectors: readonly ResourceSelector[];
}

export interface Terms {
  readonly assignmentId: string;
  /** None means all. */
  readonly members: readonly string[];
  /** Absent if it covers all resources. */
  readonly resourceSelectors?: readonly ResourceSelector[];
  readonly expiresOn?: string;
}

export interface FieldDiff {
  /** Keys from the top. Set members are under `members`, by reference ID. */
  readonly path: readonly (string | number)[];
  readonly before?: Json;
  readonly after?: Json;
}

export interface GrantChange {
  /** An update changes the condition. */
  readonly action: 'create' | 'update' | 'delete';
  readonly kind: 'grant';
  /** Unique within the plan. It is no Azure ID: the principal may not exist yet. */
  readonly id: string;
  readonly assignmentId: string;
  readonly scope: string;
  readonly role: string;
  readonly roleName: string;
  /** The policies that ask for the role. */
  readonly neededBy: readonly string[];
  /** Their parameters that name the scope. */
  readonly parameters?: readonly string[];
  readonly condition?: string;
}

/** What an assignment will do differently, whether it changes itself or only its set or definitions do. */
export interface Consequence {
  readonly assignmentId: string;
  readonly scope: string;
  /** The definition or set that it assigns. */
  readonly policyId: string;
  /** It is someone else's, and applies a policy of ours. */
  readonly foreign?: true;
  readonly notScopes?: readonly string[];
  /** The groups and subscriptions that are exempt from all of it. */
  readonly exemptScopes?: readonly string[];
  /** How many subscriptions it reaches, less those. */
  readonly subscriptions: number;
  readonly enforcing: Sides<boolean>;
  /** Present if either side has the mode Enroll, and so enforces only at the scopes that are enrolled. */
  readonly enrolling?: Sides<boolean>;
  readonly effects: readonly EffectChange[];
  /** Where its enforcement mode changes: the policies whose effect does not. */
  readonly kept?: readonly EffectGroup[];
  /** Parameter values that members end up with, where they differ. */
  readonly values: readonly {
    readonly policy: string;
    readonly effect: string;
    readonly diffs: readonly FieldDiff[];
  }[];
  /** Present where a member's rule or values differ. */
  readonly rules?: readonly RuleChange[];
  /** Policies that come into force where an exemption or enrollment stays as it is, as their reference IDs change. */
  readonly renamed?: readonly {
    readonly attachmentId: string;
    readonly effects: readonly EffectGroup[];
  }[];
  /** Of a new assignment that takes the place of one at its scope: how it differs from that one. */
  readonly takeover?: Pick<
    Consequence,
    'assignmentId' | 'enforcing' | 'enrolling' | 'effects' | 'kept' | 'values' | 'rules'
  >;
}

/** An assignment with a sensitive value gets no examples. */
export type RuleChange = RuleComparison & {
  readonly policy: string;
  readonly referenceId?: string;
  /** The most forceful that it has afterwards, in any region. */
  readonly effect: string;
  /** Where it differs. The comparison leaves it aside. */
  readonly mode?: Sides<string>;
  /** Where a built-in's version differs, and one of the two is not at hand. */
  readonly version?: Sides<string>;
  /** Only overrides by region give it that effect. */
  readonly regional?: true;
};

export interface EffectGroup {
  /** In lower case. */
  readonly effect: string;
  readonly policies: readonly string[];
  /** Only overrides by region give them this effect. */
  readonly regional?: true;
}

export interface EffectChange {
  /** In lower case. Absent for policies that are added. */
  readonly before?: string;
  /** Absent for policies that are removed. */
  readonly after?: string;
  readonly policies: readonly string[];
  /** These are their most forceful effects, which overrides by region give them on one side at least. */
  readonly regional?: true;
}

export interface Hazard {
  readonly kind: HazardKind;
  readonly message: string;
  /** The object at stake. Absent when the hazard concerns the plan as a whole. */
  readonly objectId?: string;
  /** For `privileged-role`. */
  readonly role?: string;
  /** What to do other than allowing it. */
  readonly remedy?: string;
  /** The `losses` of `weaken`, the edits behind `drift`, or the whole body of what `strand` would end. */
  readonly details?: Json;
  /** A standing answer in the project accepts it. */
  readonly accepted: boolean;
}

/** One way in which an assignment is weakened. */
export type Loss = {
  /** In lower case, as it was. */
  readonly effect: string;
  readonly policies: readonly string[];
  /** The topmost scopes where it is lost. */
  readonly scopes: readonly string[];
  /** How many those scopes lie in or hold. */
  readonly subscriptions: number;
  /** It is lost only for some resources. */
  readonly partial: boolean;
  /** The rule still acts, but it or its values let more through. */
  readonly loosened?: true;
  /** One resource that it lets through. */
  readonly example?: Example;
  /** What does it, as the end of a sentence. */
  readonly cause: string;
  /** The attachment, set or definition whose change does it. */
  readonly causeId?: string;
};

export interface Edge {
  readonly step: number;
  readonly reason: string;
  /** One assignment takes over from another between the two steps, so `settle` goes there. */
  readonly settles?: true;
}

export type Step = WriteStep | DeleteStep | GrantStep;

interface StepBase {
  readonly id: number;
  /** The `id` of the change that the step is part of, or of the unchanged object that it looks after. */
  readonly serves: string;
  readonly after: readonly Edge[];
}

export type WritePurpose =
  | 'create'
  | 'update'
  /** Creates an assignment switched off, so that its exemptions can be written. */
  | 'stage'
  /** Gives a staged assignment the mode Enroll, so that its enrollments can be written. */
  | 'open'
  | 'switch-on'
  /** Silences an assignment while its twin stands in. */
  | 'switch-off'
  /** Gives a set its new members while it keeps old ones or points at twins. */
  | 'interim'
  /** Writes a successor again before its predecessor goes, as a read never justifies removing protection. */
  | 'affirm'
  /** Writes an attachment again because its assignment was recreated. */
  | 'reattach'
  /** Brings only the stamp up to date. */
  | 'restamp';

interface ObjectStep extends StepBase {
  readonly kind: PolicyKind;
  readonly objectId: string;
  /** The keys of the attachments on an assignment that the plan knows of. If another has been made, the run plans again. */
  readonly knownAttachments?: readonly string[];
}

export interface WriteStep extends ObjectStep {
  readonly action: 'write';
  readonly purpose: WritePurpose;
  readonly body: PolicyObject;
  /** It is someone else's attachment, so it is read afresh and only its assignment and members are set. */
  readonly foreign?: true;
  /** What was read of the object that this overwrites. An answer that differs shows that the read was wrong. */
  readonly expects?: { readonly createdOn?: string; readonly principalId?: string };
}

export interface DeleteStep extends ObjectStep {
  readonly action: 'delete';
}

export interface GrantStep extends StepBase {
  readonly action: 'grant' | 'revoke';
  readonly kind: 'grant';
  readonly assignmentId: string;
  readonly scope: string;
  readonly role: string;
  /** A principal's ID, or the step whose answer will hold it. */
  readonly principal: string | { readonly step: number };
  /** For a grant that exists: it gets another condition, or only our stamp. */
  readonly purpose?: 'update' | 'restamp';
  /** Of a live grant. Otherwise the ID follows from scope, principal and role. */
  readonly objectId?: string;
  readonly description?: string;
  readonly condition?: string;
  /** For a grant in a tenant reached through Azure Lighthouse: the assignment, or the user-assigned identity, that holds it. */
  readonly delegatedIdentity?: string;
}

export function isOnObject(step: Step): step is WriteStep | DeleteStep {
  return step.action === 'write' || step.action === 'delete';
}
