// The scopes under the root as EPAC sees them: which exist, which a pattern means, and which the settings exclude.

import { compareText, memoize } from '../../model/collections.js';
import { displayNamePatternOf, type EpacRules, type ScopeName } from '../../model/declared.js';
import type { Position } from '../../model/diagnostics.js';
import { idKey, type ScopeLevel, sameId, scopeLevel } from '../../model/ids.js';
import { hasWildcard } from '../../model/wildcard.js';
import type { ResolveContext } from '../context.js';
import type { Lookups } from '../lookups.js';
import { tidyId } from '../scope-names.js';
import type { UnfoundScope } from '../scopes.js';

/** What EPAC's own stages are handed. */
export interface EpacLookups extends Lookups {
  readonly rules: EpacRules;
  readonly epacScopes: EpacScopes;
}

type ScopeTest = (scope: string) => boolean;

export class EpacScopes {
  readonly root: string;
  /** The groups and subscriptions that the settings name and the root does not hold. */
  readonly unfound = { global: [] as UnfoundScope[], excluded: [] as UnfoundScope[] };
  readonly #context: ResolveContext;
  readonly #rules: EpacRules;
  readonly #global: readonly ScopeTest[];
  readonly #excluded: readonly ScopeTest[];
  readonly #matches = new Map<string, readonly string[]>();
  #globalMatches: readonly string[] | undefined;

  constructor(context: ResolveContext, rules: EpacRules) {
    this.#context = context;
    this.#rules = rules;
    this.root = context.project.environment.root;
    this.#global = rules.globalNotScopes.map((name) => this.#settingTest(name, this.#ofOwnLevel(name.text), 'global'));
    this.#excluded = rules.excludedScopes.map((name) => {
      const written = displayNamePatternOf(name.text);
      if (written === undefined) return this.#settingTest(name, this.#ofOwnLevel(name.text), 'excluded');
      const expression = new RegExp(written, 'i');
      const fits = this.#byDisplayName((text) => expression.test(text));
      return this.#settingTest(name, fits, 'excluded');
    });
  }

  contains(scope: string): boolean {
    return this.#context.live.tree.contains(this.root, scope);
  }

  /** Whether a group, subscription or resource group is under the root. Offline, any may be. */
  exists(scope: string, at: Position): boolean | undefined {
    const { live, wants } = this.#context;
    if (live.offline) return true;
    if (scopeLevel(scope) !== 'resourceGroup' || !this.contains(scope)) return this.contains(scope);
    if (wants.ask({ what: 'resourceGroups', id: this.root }) === undefined) return undefined;
    if (live.resources.has(idKey(scope))) return true;
    // Resource Graph lags, so only Resource Manager's word counts against a resource group.
    const status = this.#context.require({ what: 'resource', id: scope }, scope, at);
    return status && status === 'found';
  }

  /** The test for a pattern in an assignment or an exemption. Undefined for a literal scope. */
  testFor({ text }: ScopeName): ScopeTest | undefined {
    const pattern = displayNamePatternOf(text);
    if (pattern !== undefined) return this.#byDisplayName(patternTest(pattern));
    return hasWildcard(text) ? patternTest(tidyId(text)) : undefined;
  }

  /** The scopes at or below the root that a pattern means. */
  matching(name: ScopeName): readonly string[] | undefined {
    const mayMeanGroups = displayNamePatternOf(name.text) === undefined && !/^\/providers\//i.test(name.text);
    const scopes = this.#scopes(mayMeanGroups, name.position);
    return scopes && memoize(this.#matches, name.text, () => scopes().filter(this.testFor(name) ?? (() => false)));
  }

  /** The topmost scopes that `globalNotScopes` means. */
  globalMatches(): readonly string[] | undefined {
    const ofGroups = this.#rules.globalNotScopes.find(({ text }) => levelOfPattern(text) === 'resourceGroup');
    const scopes = this.#scopes(ofGroups !== undefined, ofGroups?.position);
    this.#globalMatches ??= scopes?.().filter((scope) => this.isGlobalMatch(scope));
    return this.#globalMatches;
  }

  isGlobalMatch(scope: string): boolean {
    return sameId(this.#topmost(scope, this.#global) ?? '', scope);
  }

  isInGlobalMatch(scope: string): boolean {
    return this.#topmost(scope, this.#global) !== undefined;
  }

  /** Whether EPAC neither looks nor assigns at a scope. It may assign in a resource group of `excludedScopes`. */
  isExcluded(scope: string): boolean {
    const topmost = this.#topmost(scope, this.#excluded);
    const isInSubscription = !sameId(scope, this.root) && scopeLevel(scope) !== 'managementGroup';
    return (
      (this.#rules.excludesSubscriptions && isInSubscription) ||
      (topmost !== undefined && scopeLevel(topmost) !== 'resourceGroup') ||
      this.isInGlobalMatch(scope)
    );
  }

  /** Whether a scope lies in a resource group that `excludedScopes` lists. Nothing is deleted there. */
  isInExcludedGroup(scope: string): boolean {
    return scopeLevel(this.#topmost(scope, this.#excluded) ?? '') === 'resourceGroup';
  }

  /** Whether the settings ask that what others have put at a scope be left alone. */
  isSpared(scope: string): boolean {
    return this.isExcluded(scope) || this.#topmost(scope, this.#excluded) !== undefined;
  }

  #topmost(scope: string, tests: readonly ScopeTest[]): string | undefined {
    if (tests.length === 0) return undefined;
    const lineage = this.#context.live.tree.lineage(scope);
    const belowRoot = lineage.slice(0, lineage.indexOf(idKey(this.root)));
    return belowRoot.findLast((key) => tests.some((fits) => fits(key)));
  }

  /** Undefined until the resource groups are read, if they are wanted. */
  #scopes(withResourceGroups: boolean, at: Position | undefined): (() => string[]) | undefined {
    const { tree, resources, offline } = this.#context.live;
    const read = { what: 'resourceGroups', id: this.root } as const;
    if (withResourceGroups && !offline && !this.#context.require(read, 'the resource groups', at)) return undefined;
    return () => {
      const groups = [...resources.values()].filter(({ id }) => scopeLevel(id) === 'resourceGroup');
      const ids = [...tree.nodes, ...groups].map(({ id }) => id);
      return ids.filter((id) => this.contains(id)).sort(compareText);
    };
  }

  #byDisplayName(fits: (displayName: string) => boolean): ScopeTest {
    return (scope) => {
      const node = scopeLevel(scope) === 'subscription' ? this.#context.live.tree.node(scope) : undefined;
      return node !== undefined && fits(node.displayName ?? '');
    };
  }

  #ofOwnLevel(pattern: string): ScopeTest {
    const [level, fits] = [levelOfPattern(pattern), patternTest(tidyId(pattern))];
    return (scope) => scopeLevel(scope) === level && fits(scope);
  }

  #settingTest(name: ScopeName, fits: ScopeTest, setting: keyof EpacScopes['unfound']): ScopeTest {
    const { tree, offline } = this.#context.live;
    const isJudged = !offline && !hasWildcard(name.text) && levelOfPattern(name.text) !== 'resourceGroup';
    if (isJudged && !tree.descendants(this.root).some(({ id }) => fits(id)))
      this.unfound[setting].push({ name, scope: tidyId(name.text) });
    return fits;
  }
}

function levelOfPattern(pattern: string): ScopeLevel {
  if (/\/resourceGroups\//i.test(pattern)) return 'resourceGroup';
  return /^\/subscriptions\//i.test(pattern) ? 'subscription' : 'managementGroup';
}

/** The test for one of PowerShell's wildcard patterns: `*` crosses slashes, and `?` and `[a-z]` match one character. */
export function patternTest(pattern: string): (text: string) => boolean {
  const runs = pattern.toLowerCase().split('*').map(characterTests);
  return (text) => {
    const characters = [...text.toLowerCase()];
    let next = 0;
    return runs.every((run, index) => {
      const last = characters.length - run.length;
      const fitsAt = (start: number): boolean => run.every((fits, offset) => fits(characters[start + offset] ?? ''));
      // The first run is tied to the start and the last to the end. Any other takes the first place that fits.
      const earliest = index === runs.length - 1 ? Math.max(next, last) : next;
      const latest = index === 0 ? Math.min(0, last) : last;
      for (let start = earliest; start <= latest; start++) {
        next = start + run.length;
        if (fitsAt(start)) return true;
      }
      return false;
    });
  };
}

function characterTests(run: string): ((character: string) => boolean)[] {
  return (run.match(/\[[^\]]+\]|./gsu) ?? []).map((token) => {
    if (token === '?') return () => true;
    if (!/^\[.+\]$/s.test(token)) return (character) => character === token;
    const ranges = [...token.slice(1, -1).matchAll(/(.)(?:-(.))?/gsu)];
    return (character) => ranges.some(([, low = '', high = low]) => low <= character && character <= high);
  });
}
