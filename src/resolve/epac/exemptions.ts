// An entry yields one exemption for each of its scopes and each assignment that it applies to there.

import type { WarningCode } from '../../model/codes.js';
import { groupBy } from '../../model/collections.js';
import type { EpacExemption, ScopeName } from '../../model/declared.js';
import { type Origin, type Position, positionOf } from '../../model/diagnostics.js';
import {
  idKey,
  isBuiltIn,
  nameOf,
  objectId,
  parseObjectId,
  resourceGroupOf,
  sameId,
  scopeKeyOf,
  scopeLevel,
  scopeOf,
  subscriptionOf,
  TENANT_SCOPE,
} from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import type { Exemption, ExemptionProperties } from '../../model/kinds/exemption.js';
import { isAssignment, isExemption, isSet } from '../../model/kinds/index.js';
import type { Member } from '../../model/kinds/set.js';
import { readOf } from '../../model/live.js';
import { didYouMean } from '../../model/nearest.js';
import { isTwin } from '../../model/stamp.js';
import { computeAtOnce, flatMapEach, type Work } from '../../model/work.js';
import { hasExpired } from '../attachments.js';
import { isDefined } from '../context.js';
import type { Lookups } from '../lookups.js';
import { tidyId } from '../scope-names.js';
import { type Deletions, entryNameOf } from './deletions.js';
import type { EpacLookups } from './scopes.js';

interface ExpandedExemption {
  readonly name: string;
  readonly origin: Origin;
  readonly scope: ScopeName;
  readonly properties: ExemptionProperties;
}

export class EpacExemptions {
  readonly #lookups: EpacLookups;
  readonly #deletions: Deletions;
  readonly #targets: EpacExemptionTargets;
  /** The live exemptions, by the lower-case name of the entry that they came from. */
  readonly #liveByEntry: ReadonlyMap<string, readonly Exemption[]>;

  constructor(lookups: EpacLookups, deletions: Deletions) {
    this.#lookups = lookups;
    this.#deletions = deletions;
    this.#targets = new EpacExemptionTargets(lookups, deletions);
    const live = [...lookups.context.live.objects.values()].filter(isExemption);
    this.#liveByEntry = groupBy(
      live.filter((each) => !isTwin(each)),
      (each) => entryNameOf(each).toLowerCase(),
    );
  }

  /** Adds each exemption to what is desired, or keeps its live copy. Gives the IDs of those that have expired. */
  resolve(entries: readonly EpacExemption[]): Work<string[]> {
    const { context, scopes } = this.#lookups;
    if (context.live.offline && entries[0]) {
      const message = 'Exemptions by policy, by set or by pattern depend on the tenant, so only their form is checked.';
      context.diagnostics.note(entries[0].origin, 'unchecked-assignment', message, 'Run `edict plan`.');
    }
    return flatMapEach(entries, (entry) => {
      const [isExpired, expanded] = context.diagnostics.about(
        () => [hasExpired(context, entry), this.#expand(entry)] as const,
        () => ({ kind: 'exemption', names: [entry.name] }),
      );
      if (isExpired) {
        const ids = expanded.map(({ name, scope }) => objectId('exemption', scope.text, name));
        for (const id of ids) context.keepLive(id);
        return ids;
      }
      for (const { declared, id, writable } of computeAtOnce(scopes.withIds('exemption', expanded))) {
        if (writable)
          context.add({ object: { kind: 'exemption', id, properties: declared.properties }, origin: entry.origin });
      }
      return [];
    });
  }

  #expand(entry: EpacExemption): ExpandedExemption[] {
    const target = this.#targets.find(entry);
    if (target === 'unknown') {
      const cause = `The ${entry.target.kind} "${entry.target.text}" is not known, or is deleted by this run`;
      return this.#skip(entry, positionOf(entry.origin, 'policyAssignmentId'), 'unknown-target', cause);
    }
    if (target === undefined) return [];
    return entry.scopes.flatMap((name) =>
      this.#scopesOf(entry, name).flatMap((scope) => {
        const targets = this.#targets.at(scope, entry, target.id);
        if (targets?.length === 0) {
          const message = `Exemption "${entry.name}" is not written at ${scope}: no assignment of its target applies there.`;
          const remedy = 'Correct the scope, or remove it.';
          this.#lookups.context.diagnostics.warn(name.position, 'policy-not-assigned', message, remedy);
        }
        if (targets && targets.length > 1 && entry.target.kind !== 'definition') {
          const assignments = targets.map(({ assignmentId }) => assignmentId).join(' and ');
          const message = `Exemption "${entry.name}" would be written twice under one name at ${scope}, as its set is assigned by ${assignments}.`;
          const remedy = 'Write one exemption for each, with a name of its own and a policyAssignmentId.';
          return this.#lookups.context.diagnostics.error(name.position, 'duplicate-id', message, remedy) ?? [];
        }
        return exemptionsAt({ ...name, text: scope }, entry, targets ?? []);
      }),
    );
  }

  #scopesOf(entry: EpacExemption, name: ScopeName): readonly string[] {
    const { context, epacScopes } = this.#lookups;
    const unknown = (cause: string) => this.#skip(entry, name.position, 'scope-skipped', `"${name.text}" ${cause}`);
    const fits = epacScopes.testFor(name);
    if (fits) {
      const matches = epacScopes.matching(name);
      if (matches === undefined || context.live.offline) return [];
      // Resource Graph may have missed a resource group that holds a live copy.
      const held = this.#liveCopiesOf(entry).flatMap(({ id }) => resourceGroupOf(id) ?? []);
      const known = new Set(matches.map(idKey));
      const missed = held.filter((each) => !known.has(idKey(each)) && known.add(idKey(each)) && fits(each));
      const all = [...matches, ...missed.filter((each) => epacScopes.exists(each, name.position))];
      return all.length > 0 ? all : unknown('matches no scope under the root');
    }
    const scope = tidyId(name.text);
    if (!scopeLevel(scope) || scope === '') return unknown('is not a scope');
    const exists = epacScopes.exists(resourceGroupOf(scope) ?? subscriptionOf(scope) ?? scope, name.position);
    return exists === false ? unknown('is not under the root') : exists ? [scope] : [];
  }

  /** What may be a slip deletes nothing: the entry's live copies stay for as long as their assignments do. */
  #skip(entry: EpacExemption, at: Position, code: WarningCode, cause: string): [] {
    const { context } = this.#lookups;
    for (const { id, properties } of this.#liveCopiesOf(entry)) {
      if (this.#deletions.stays(properties.policyAssignmentId)) context.keep('ids', id);
    }
    const message = `${cause}, so exemption "${entry.name}" is skipped. Its live copies stay while their assignments do.`;
    context.diagnostics.warn(at, code, message, 'Correct it, or remove it.');
    return [];
  }

  #liveCopiesOf({ name }: EpacExemption): readonly Exemption[] {
    return this.#liveByEntry.get(name.toLowerCase()) ?? [];
  }
}

function exemptionsAt(
  scope: EpacExemption['scopes'][number],
  entry: EpacExemption,
  targets: readonly EpacExemptedPart[],
): ExpandedExemption[] {
  const { properties, provenance, origin } = entry;
  return targets.map((target) => {
    const { assignmentId, referenceIds, isChecked } = target;
    const assignmentName = nameOf(assignmentId);
    const namesakes = targets.filter((other) => sameText(nameOf(other.assignmentId), assignmentName));
    const ordinal = namesakes.length > 1 ? `[${String(namesakes.indexOf(target)).padStart(2, '0')}]` : undefined;
    const suffix = entry.target.kind === 'definition' ? assignmentName + (ordinal ?? '') : '';
    const extended = (text: string | undefined) => text && [text, scope.postfix, suffix].filter(Boolean).join(' - ');
    const epacMetadata = {
      ...provenance,
      ...{ policyAssignmentName: assignmentName, scopePostfix: scope.postfix, ordinalString: ordinal },
      policyDefinitionReferenceIds: isChecked && JSON.stringify(entry.members, null, 2),
    };
    return {
      ...{ name: suffix ? `${entry.name}-${suffix}` : entry.name, origin, scope },
      properties: {
        ...properties,
        ...{ displayName: extended(properties.displayName), description: extended(properties.description) },
        policyAssignmentId: assignmentId,
        ...(referenceIds.length > 0 && { policyDefinitionReferenceIds: referenceIds }),
        metadata: { ...properties.metadata, epacMetadata },
      },
    };
  });
}

// The assignments that an exemption entry applies to at one scope.

interface EpacExemptedPart {
  readonly assignmentId: string;
  readonly referenceIds: readonly string[];
  /** The entry's reference IDs were checked against a set. */
  readonly isChecked?: true;
}

class EpacExemptionTargets {
  readonly #lookups: Lookups;
  readonly #deletions: Deletions;
  /** The assignments that EPAC sees once the run is over, by `idKey`. */
  readonly #assignments: ReadonlyMap<string, Assignment>;
  readonly #byScope: ReadonlyMap<string, readonly Assignment[]>;

  constructor(lookups: Lookups, deletions: Deletions) {
    const { live, desired } = lookups.context;
    this.#lookups = lookups;
    this.#deletions = deletions;
    const staying = [...live.objects.values()].filter(
      (each) => isAssignment(each) && deletions.seesAssignment(each.id) && !isTwin(each) && !deletions.removes(each),
    );
    const all = [...staying, ...[...desired.values()].map(({ object }) => object)].filter(isAssignment);
    this.#assignments = new Map(all.map((each) => [idKey(each.id), each]));
    this.#byScope = groupBy(this.#assignments.values(), ({ id }) => scopeKeyOf(id));
  }

  /** The ID of what an entry names, or `unknown`. */
  find({ target: { kind, text }, properties, origin }: EpacExemption): { id: string } | 'unknown' | undefined {
    const { context, scopes } = this.#lookups;
    const at = positionOf(origin, 'policyAssignmentId');
    const ids = text.includes('/')
      ? [tidyId(text)]
      : [scopes.root, TENANT_SCOPE].map((scope) => objectId(kind, scope, text));
    for (const id of ids.filter((each) => parseObjectId(each)?.kind === kind)) {
      const isKnown = kind === 'assignment' ? this.#assignments.has(idKey(id)) : context.findPolicy(id) !== undefined;
      if (isKnown) return { id };
      if (context.live.offline || context.isDeclared(id)) return undefined;
      if (properties.assignmentScopeValidation === 'DoNotValidate')
        return this.#deletions.stays(id) ? { id } : 'unknown';
      if (!isBuiltIn(id) && !scopes.isUnderRoot(scopeOf(id))) continue;
      if (!context.require(readOf(id), id, at)) return undefined;
    }
    return 'unknown';
  }

  /** In the order of their IDs. An assignment counts once for each time that its set holds the entry's policy. */
  at(scope: string, entry: EpacExemption, targetId: string): EpacExemptedPart[] | undefined {
    const { context, scopes } = this.#lookups;
    const at = positionOf(entry.origin, 'policyAssignmentId');
    const named = entry.target.kind === 'assignment' ? this.#assignments.get(idKey(targetId)) : undefined;
    if (entry.target.kind === 'assignment' && !named) return [{ assignmentId: targetId, referenceIds: entry.members }];
    // Offline there is no telling which assignments lie above a scope.
    if (context.live.offline) return named && this.#whole(named, entry);
    const above = scopes.upwardsFrom(resourceGroupOf(scope) ?? scope);
    const listed = above.filter((each) => scopes.isUnderRoot(each));
    if (!named && !scopes.listAll('assignment', listed, at)) return undefined;
    const keys = new Set(above.map(idKey));
    const isUnchecked = entry.properties.assignmentScopeValidation === 'DoNotValidate' && !scopes.isUnderRoot(scope);
    const candidates = (named ? [named] : [...keys].flatMap((key) => this.#byScope.get(key) ?? []))
      .filter(({ id }) => isUnchecked || keys.has(scopeKeyOf(id)))
      .filter(({ properties }) => !properties.notScopes?.some((each) => keys.has(idKey(each))))
      .sort((a, b) => a.id.localeCompare(b.id, 'en', { sensitivity: 'accent' }));
    const found = candidates.map((each) => {
      if (entry.target.kind === 'definition') return this.#ofPolicy(each, targetId, at);
      return named || sameId(each.properties.policyDefinitionId, targetId) ? this.#whole(each, entry) : [];
    });
    return found.every(isDefined) ? found.flat() : undefined;
  }

  #ofPolicy(assignment: Assignment, policyId: string, at: Position): EpacExemptedPart[] | undefined {
    const { id: assignmentId, properties } = assignment;
    if (sameId(properties.policyDefinitionId, policyId)) return [{ assignmentId, referenceIds: [] }];
    const members = this.#membersOf(assignment, at)?.filter((member) => sameId(member.policyDefinitionId, policyId));
    const referenceIds = members?.map((member) => member.policyDefinitionReferenceId) ?? [];
    return members?.map(() => ({ assignmentId, referenceIds }));
  }

  #whole(assignment: Assignment, { members: names, origin }: EpacExemption): EpacExemptedPart[] | undefined {
    const { id: assignmentId, properties } = assignment;
    const at = positionOf(origin, 'policyDefinitionReferenceIds');
    if (names.length === 0 || parseObjectId(properties.policyDefinitionId)?.kind !== 'set') {
      return [{ assignmentId, referenceIds: [] }];
    }
    const members = this.#membersOf(assignment, at);
    if (members === undefined) return undefined;
    if (members.length === 0) return [{ assignmentId, referenceIds: names }];
    const found = names.map((name) => this.#referenceIds(name, members, at));
    return found.every(isDefined)
      ? [{ assignmentId, referenceIds: [...new Set(found.flat())], isChecked: true }]
      : undefined;
  }

  #referenceIds(name: string, members: readonly Member[], at: Position): string[] | undefined {
    const ids = members.map((member) => member.policyDefinitionReferenceId);
    if (ids.some((id) => sameText(id, name))) return [name];
    const isPolicy = /(^|\/)policyDefinitions\/[^/]+$/i.test(name);
    const ofPolicy = members.filter((member) => isPolicy && sameText(nameOf(member.policyDefinitionId), nameOf(name)));
    if (ofPolicy.length > 0) return ofPolicy.map((member) => member.policyDefinitionReferenceId);
    const otherwise = 'Give a reference ID or policyDefinitions/NAME. In a CSV, join several with "&".';
    const remedy = didYouMean(name, ids, otherwise);
    const message = `The assigned set has no member "${name}".`;
    return this.#lookups.context.diagnostics.error(at, 'unknown-member', message, remedy);
  }

  /** None for a definition, or for a set that is not known. */
  #membersOf({ properties }: Assignment, at: Position): readonly Member[] | undefined {
    const { context, bodies } = this.#lookups;
    const { policyDefinitionId: id, definitionVersion } = properties;
    if (parseObjectId(id)?.kind !== 'set') return [];
    const state = context.desired.has(idKey(id)) ? 'read' : bodies.readOne(id, definitionVersion);
    if (state !== 'read') return state === 'pending' ? undefined : context.readFailed(state.failure, state.id, at);
    const set = context.findPolicy(id, definitionVersion)?.policy;
    return isSet(set) ? set.properties.policyDefinitions : [];
  }
}
