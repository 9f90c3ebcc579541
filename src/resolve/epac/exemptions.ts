// An entry yields one exemption for each of its scopes and each assignment that it applies to there.

import type { WarningCode } from '../../model/codes.js';
import { groupBy } from '../../model/collections.js';
import type { EpacExemption, ScopeName } from '../../model/declared.js';
import { type Origin, type Position, positionOf } from '../../model/diagnostics.js';
import { idKey, nameOf, objectId, resourceGroupOf, scopeLevel, subscriptionOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Exemption, ExemptionProperties } from '../../model/kinds/exemption.js';
import { isTwin } from '../context.js';
import { hasExpired } from '../exemptions.js';
import type { Lookups } from '../lookups.js';
import { tidyId } from '../scope-names.js';
import { type Target, Targets } from './exemption-targets.js';
import { entryNameOf, type Sweep } from './sweep.js';
import type { Territory } from './territory.js';

interface Expanded {
  readonly name: string;
  readonly origin: Origin;
  readonly scope: ScopeName;
  readonly properties: ExemptionProperties;
}

export class Exemptions {
  readonly #lookups: Lookups;
  readonly #territory: Territory;
  readonly #sweep: Sweep;
  readonly #targets: Targets;
  /** The live exemptions, by the lower-case name of the entry that they came from. */
  readonly #liveByEntry: ReadonlyMap<string, readonly Exemption[]>;

  constructor(lookups: Lookups, territory: Territory, sweep: Sweep) {
    this.#lookups = lookups;
    this.#territory = territory;
    this.#sweep = sweep;
    this.#targets = new Targets(lookups, sweep);
    const live = [...lookups.context.live.objects.values()].filter((each) => each.kind === 'exemption');
    this.#liveByEntry = groupBy(
      live.filter((each) => !isTwin(each)),
      (each) => entryNameOf(each).toLowerCase(),
    );
  }

  /** Adds each exemption to what is desired, or keeps its live copy. Gives the IDs of those that have expired. */
  resolve(entries: readonly EpacExemption[]): string[] {
    const { context, scopes } = this.#lookups;
    if (context.live.offline && entries[0]) {
      const message = 'Exemptions by policy, by set or by pattern depend on the tenant, so only their form is checked.';
      context.report('note', 'unchecked-assignment', entries[0].origin, message, 'Run `edict plan`.');
    }
    return entries.flatMap((entry) => {
      const [isExpired, expanded] = context.about(
        'exemption',
        entry.name,
        () => [hasExpired(context, entry), this.#expand(entry)] as const,
      );
      if (isExpired) {
        const ids = expanded.map(({ name, scope }) => objectId('exemption', scope.text, name));
        for (const id of ids) context.keepLive(id);
        return ids;
      }
      for (const { declared, id, writable } of scopes.place('exemption', expanded)) {
        if (writable)
          context.add({ object: { kind: 'exemption', id, properties: declared.properties }, origin: entry.origin });
      }
      return [];
    });
  }

  #expand(entry: EpacExemption): Expanded[] {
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
          this.#lookups.context.warn('policy-not-assigned', name.position, message, 'Correct the scope, or remove it.');
        }
        return exemptionsAt({ ...name, text: scope }, entry, targets ?? []);
      }),
    );
  }

  #scopesOf(entry: EpacExemption, name: ScopeName): readonly string[] {
    const { context } = this.#lookups;
    const unknown = (cause: string) => this.#skip(entry, name.position, 'scope-skipped', `"${name.text}" ${cause}`);
    const fits = this.#territory.testFor(name);
    if (fits) {
      const matches = this.#territory.matching(name);
      if (matches === undefined || context.live.offline) return [];
      // Resource Graph may have missed a resource group that holds a live copy.
      const held = this.#liveCopiesOf(entry).flatMap(({ id }) => resourceGroupOf(id) ?? []);
      const known = new Set(matches.map(idKey));
      const missed = held.filter((each) => !known.has(idKey(each)) && known.add(idKey(each)) && fits(each));
      const all = [...matches, ...missed.filter((each) => this.#territory.exists(each, name.position))];
      return all.length > 0 ? all : unknown('matches no scope under the root');
    }
    const scope = tidyId(name.text);
    if (!scopeLevel(scope) || scope === '') return unknown('is not a scope');
    const exists = this.#territory.exists(resourceGroupOf(scope) ?? subscriptionOf(scope) ?? scope, name.position);
    return exists === false ? unknown('is not under the root') : exists ? [scope] : [];
  }

  /** What may be a slip deletes nothing: the entry's live copies stay for as long as their assignments do. */
  #skip(entry: EpacExemption, at: Position, code: WarningCode, cause: string): [] {
    const { context } = this.#lookups;
    for (const { id, properties } of this.#liveCopiesOf(entry)) {
      if (this.#sweep.stays(properties.policyAssignmentId)) context.keep('ids', id);
    }
    const message = `${cause}, so exemption "${entry.name}" is skipped. Its live copies stay while their assignments do.`;
    context.warn(code, at, message, 'Correct it, or remove it.');
    return [];
  }

  #liveCopiesOf({ name }: EpacExemption): readonly Exemption[] {
    return this.#liveByEntry.get(name.toLowerCase()) ?? [];
  }
}

function exemptionsAt(
  scope: EpacExemption['scopes'][number],
  entry: EpacExemption,
  targets: readonly Target[],
): Expanded[] {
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
