// Which of the live objects that the files do not produce go, and which stay.

import type { EpacRules } from '../../model/declared.js';
import { defenderPurposeOf } from '../../model/defender.js';
import { idKey, nameOf, POLICY_KINDS, sameId, scopeLevel, scopeOf } from '../../model/ids.js';
import { getPath, sameText } from '../../model/json.js';
import type { Exemption } from '../../model/kinds/exemption.js';
import { isAssignment, isAttachment, isExemption, type PolicyObject, referencesOf } from '../../model/kinds/index.js';
import { bearsOurMark, type Claim, claimantOf, grantMadeFor, isTwin, type Ownership } from '../../model/stamp.js';
import type { ResolveContext } from '../context.js';
import { type EpacLookups, type EpacScopes, patternTest } from './scopes.js';

export class Deletions {
  readonly #context: ResolveContext;
  readonly #rules: EpacRules;
  readonly #epacScopes: EpacScopes;
  readonly #hidden: ReadonlyMap<string, readonly ((id: string) => boolean)[]>;
  /** The keys of what other environments declare. */
  readonly #siblings: ReadonlySet<string>;

  constructor({ context, rules, epacScopes }: EpacLookups) {
    this.#context = context;
    this.#rules = rules;
    this.#epacScopes = epacScopes;
    this.#hidden = new Map(POLICY_KINDS.map((kind) => [kind, (rules.hidden[kind] ?? []).map(patternTest)]));
    this.#siblings = new Set(rules.siblings.flatMap(({ ids }) => ids.map(idKey)));
  }

  /** Whether EPAC sees the assignment with this ID, and so its exemptions. */
  seesAssignment(id: string): boolean {
    const scope = scopeOf(id);
    const isInTree = this.#epacScopes.contains(scope) && scopeLevel(scope) !== 'resource';
    return isInTree && !this.#epacScopes.isExcluded(scope) && !this.#isHidden('assignment', id);
  }

  /** Whether a live object is deleted by this run. */
  removes(object: PolicyObject): boolean {
    return isTwin(object) ? this.#context.isOurs(object) : this.#isUnwanted(object);
  }

  /** Whether the object with this ID is there after this run. One that cannot be read may be. */
  stays(id: string): boolean {
    const { live, wants } = this.#context;
    const object = live.objects.get(idKey(id));
    return object ? !this.removes(object) : wants.ask({ what: 'object', id })?.status !== 'absent';
  }

  /** Keeps what must stay, and gives the ownership under which the planner deletes the rest. */
  finish(): Ownership {
    const context = this.#context;
    const { ownership } = context.project;
    const undeclared = [...context.live.objects.values()].filter(({ id }) => !context.desired.has(idKey(id)));
    const going = this.#withoutReferenced(undeclared.filter((object) => this.removes(object)));
    this.#doubtUnreadSiblings(going);
    const rulings: [string, Claim][] = [];
    for (const object of undeclared) {
      const isMarked = bearsOurMark(object, ownership);
      if (going.has(object) === isMarked) continue;
      // An attachment that counts as someone else's is carried across the replacement of its assignment.
      if (isMarked && !isAttachment(object) && context.isOurs(object)) context.keepLive(object.id);
      else rulings.push([idKey(object.id), isMarked ? 'foreign' : 'ours']);
    }
    this.#keepUnseenGrants();
    return { ...ownership, rulings: Object.fromEntries(rulings) };
  }

  #isUnwanted(object: PolicyObject): boolean {
    const context = this.#context;
    const { ownership } = context.project;
    if (context.isDeclared(object.id) || context.isKept(object.id) || !this.#isVisible(object)) return false;
    if (this.#isSiblings(object) || this.#epacScopes.isInExcludedGroup(scopeOf(object.id))) return false;
    if (bearsOurMark(object, ownership)) return true;
    if (!ownership.seeksUnmarked || claimantOf(object) !== undefined) return false;
    if (this.#epacScopes.isSpared(scopeOf(object.id))) return false;
    if (!isAssignment(object)) return true;
    const purpose = defenderPurposeOf(object);
    return purpose === undefined || !this.#rules.keepsDefender[purpose];
  }

  #isVisible(object: PolicyObject): boolean {
    if (!this.#context.conventions.manages(object)) return false;
    if (isExemption(object)) return this.seesAssignment(this.#context.originalOf(object.properties.policyAssignmentId));
    if (isAssignment(object)) {
      return this.seesAssignment(object.id) && !/^system/i.test(object.properties.assignmentType ?? '');
    }
    return !this.#epacScopes.isExcluded(scopeOf(object.id)) && !this.#isHidden(object.kind, object.id);
  }

  #isHidden(kind: string, id: string): boolean {
    return this.#hidden.get(kind)?.some((fits) => fits(id)) ?? false;
  }

  #isSiblings(object: PolicyObject): boolean {
    if (!isExemption(object)) return this.#siblings.has(idKey(object.id));
    const scope = scopeOf(object.id);
    const writer = getPath(object.properties.metadata, 'epacMetadata', 'pacSelector');
    return this.#rules.siblings.some(({ selector, exemptions }) =>
      exemptions.some(
        ({ name, scopes }) =>
          sameText(name, entryNameOf(object)) &&
          (writer === selector || scopes.some(({ text }) => sameId(text, scope))),
      ),
    );
  }

  /** Nobody asked for an unmarked policy to go by name, so one that is still in use stays. */
  #withoutReferenced(candidates: readonly PolicyObject[]): Set<PolicyObject> {
    const { live, desired, wants } = this.#context;
    const going = new Set(candidates);
    for (const kind of ['set', 'definition'] as const) {
      const unmarked = candidates.filter((object) => object.kind === kind && !this.#context.isOurs(object));
      if (unmarked.length === 0) continue;
      const staying = [...live.objects].flatMap(([key, object]) =>
        going.has(object) || desired.has(key) ? [] : object,
      );
      const users = [...staying, ...[...desired.values()].map(({ object }) => object)];
      const used = new Set(users.flatMap(referencesOf).map(idKey));
      for (const object of unmarked) {
        const isSearched = wants.ask({ what: 'referrers', id: object.id })?.status === 'found';
        if (isSearched && !used.has(idKey(object.id))) continue;
        going.delete(object);
        const message = `The ${kind} ${nameOf(object.id)} is not in the files, but it may still be in use, so it stays.`;
        this.#context.diagnostics.note(undefined, 'kept-for-referrer', message);
      }
    }
    return going;
  }

  #keepUnseenGrants(): void {
    const { live, project } = this.#context;
    for (const grant of live.grants.values()) {
      const id = grantMadeFor(grant, project.ownership);
      if (id === undefined || this.#context.isDeclared(id)) continue;
      if (!this.#rules.managed.includes('assignment') || !this.seesAssignment(id)) this.#context.keep('grantsOf', id);
    }
  }

  #doubtUnreadSiblings(going: Iterable<PolicyObject>): void {
    const { live, project } = this.#context;
    for (const { selector, root } of this.#rules.siblings.filter(({ isPartial }) => isPartial)) {
      const names = [...going].flatMap(({ id }) => (live.tree.contains(root, scopeOf(id)) ? id : []));
      if (names.length === 0) continue;
      const message = `The environment "${selector}" shares this one's mark and scopes, and its files have errors, so there is no telling what it declares.`;
      const remedy = `Mend what \`edict validate --env ${selector}\` reports.`;
      this.#context.diagnostics.warn(project.environment.origin, 'unread-file', message, remedy, {
        kind: 'project',
        names,
      });
    }
  }
}

/** The name of the entry that a live exemption came from. */
export function entryNameOf({ id, properties }: Exemption): string {
  const name = getPath(properties.metadata, 'epacMetadata', 'originalName');
  return typeof name === 'string' ? name : nameOf(id);
}
