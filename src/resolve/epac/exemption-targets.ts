// The assignments that an exemption entry applies to at one scope.

import { groupBy } from '../../model/collections.js';
import type { EpacExemption } from '../../model/declared.js';
import { type Position, positionOf } from '../../model/diagnostics.js';
import {
  idKey,
  isBuiltIn,
  nameOf,
  objectId,
  parseObjectId,
  resourceGroupOf,
  sameId,
  scopeOf,
  TENANT_SCOPE,
} from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Assignment } from '../../model/kinds/assignment.js';
import type { Member } from '../../model/kinds/set.js';
import { readOf } from '../../model/live.js';
import { didYouMean } from '../../model/nearest.js';
import { isDefined, isTwin } from '../context.js';
import type { Lookups } from '../lookups.js';
import { tidyId } from '../scope-names.js';
import type { Sweep } from './sweep.js';

export interface Target {
  readonly assignmentId: string;
  readonly referenceIds: readonly string[];
  /** The entry's reference IDs were checked against a set. */
  readonly isChecked?: true;
}

export class Targets {
  readonly #lookups: Lookups;
  readonly #sweep: Sweep;
  /** The assignments that EPAC sees once the run is over, by `idKey`. */
  readonly #assignments: ReadonlyMap<string, Assignment>;
  readonly #byScope: ReadonlyMap<string, readonly Assignment[]>;

  constructor(lookups: Lookups, sweep: Sweep) {
    const { live, desired } = lookups.context;
    this.#lookups = lookups;
    this.#sweep = sweep;
    const staying = [...live.objects.values()].filter(
      (each) => each.kind === 'assignment' && sweep.seesAssignment(each.id) && !isTwin(each) && !sweep.removes(each),
    );
    const all = [...staying, ...[...desired.values()].map(({ object }) => object)].filter(
      (each) => each.kind === 'assignment',
    );
    this.#assignments = new Map(all.map((each) => [idKey(each.id), each]));
    this.#byScope = groupBy(this.#assignments.values(), ({ id }) => idKey(scopeOf(id)));
  }

  /** The ID of what an entry names, or `unknown`. */
  find({ target: { kind, text }, properties, origin }: EpacExemption): { id: string } | 'unknown' | undefined {
    const { context, scopes } = this.#lookups;
    const at = positionOf(origin, 'policyAssignmentId');
    const ids = text.includes('/')
      ? [tidyId(text)]
      : [scopes.root, TENANT_SCOPE].map((scope) => objectId(kind, scope, text));
    for (const id of ids.filter((each) => parseObjectId(each)?.kind === kind)) {
      const isKnown = kind === 'assignment' ? this.#assignments.has(idKey(id)) : context.catalog(id) !== undefined;
      if (isKnown) return { id };
      if (context.live.offline || context.isDeclared(id)) return undefined;
      if (properties.assignmentScopeValidation === 'DoNotValidate') return this.#sweep.stays(id) ? { id } : 'unknown';
      if (!isBuiltIn(id) && !scopes.isUnderRoot(scopeOf(id))) continue;
      if (!context.require(readOf(id), id, at)) return undefined;
    }
    return 'unknown';
  }

  /** In the order of their IDs. An assignment counts once for each time that its set holds the entry's policy. */
  at(scope: string, entry: EpacExemption, targetId: string): Target[] | undefined {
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
      .filter(({ id }) => isUnchecked || keys.has(idKey(scopeOf(id))))
      .filter(({ properties }) => !properties.notScopes?.some((each) => keys.has(idKey(each))))
      .sort((a, b) => a.id.localeCompare(b.id, 'en', { sensitivity: 'accent' }));
    const found = candidates.map((each) => {
      if (entry.target.kind === 'definition') return this.#ofPolicy(each, targetId, at);
      return named || sameId(each.properties.policyDefinitionId, targetId) ? this.#whole(each, entry) : [];
    });
    return found.every(isDefined) ? found.flat() : undefined;
  }

  #ofPolicy(assignment: Assignment, policyId: string, at: Position): Target[] | undefined {
    const { id: assignmentId, properties } = assignment;
    if (sameId(properties.policyDefinitionId, policyId)) return [{ assignmentId, referenceIds: [] }];
    const members = this.#membersOf(assignment, at)?.filter((member) => sameId(member.policyDefinitionId, policyId));
    const referenceIds = members?.map((member) => member.policyDefinitionReferenceId) ?? [];
    return members?.map(() => ({ assignmentId, referenceIds }));
  }

  #whole(assignment: Assignment, { members: names, origin }: EpacExemption): Target[] | undefined {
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
    const remedy = didYouMean(
      name,
      ids,
      'Give a reference ID or policyDefinitions/NAME. In a CSV, join several with "&".',
    );
    return this.#lookups.context.error('unknown-member', at, `The assigned set has no member "${name}".`, remedy);
  }

  /** None for a definition, or for a set that is not known. */
  #membersOf({ properties }: Assignment, at: Position): readonly Member[] | undefined {
    const { context, bodies } = this.#lookups;
    const { policyDefinitionId: id, definitionVersion } = properties;
    if (parseObjectId(id)?.kind !== 'set') return [];
    const state = context.desired.has(idKey(id)) ? 'read' : bodies.readOne(id, definitionVersion);
    if (state !== 'read') return state === 'pending' ? undefined : context.readFailed(state.failure, state.id, at);
    const set = context.catalog(id, definitionVersion)?.policy;
    return set?.kind === 'set' ? set.properties.policyDefinitions : [];
  }
}
