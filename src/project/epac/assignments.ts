// A branch yields one assignment for each of its entries and scopes.

import * as z from 'zod';
import { sizeOf, VALUES_PER_OBJECT } from '../../model/budget.js';
import type { DeclaredAssignment, DeclaredRole, PolicyName } from '../../model/declared.js';
import type { Diagnostics } from '../../model/diagnostic-list.js';
import { undeclared } from '../../model/diagnostics.js';
import { nameOf, sameId, scopeLevel } from '../../model/ids.js';
import { type JsonObject, sameText } from '../../model/json.js';
import { nearest, suggest } from '../../model/nearest.js';
import { EPAC_OWNER_KEY } from '../../model/stamp.js';
import type { Field, Located } from '../documents/located.js';
import { scopeName } from '../entries/scope-names.js';
import { conform, word } from '../shapes/conform.js';
import { assignmentProperties } from '../shapes/entries.js';
import type { EpacDocuments } from './documents.js';
import { type Branch, type DefinitionEntry, entriesAlong, joined, subjectOfBranches } from './nodes.js';
import { deepest, Leaves, type ParameterFiles } from './parameters.js';
import { type EpacSettings, refuseRetiredPattern } from './settings.js';

const bodyShape = z.object(assignmentProperties);
const roleShape = z.object({ roleDefinitionId: word, scope: word, crossTenant: z.boolean().optional() });

type NamedEntry = AssignedPolicy & { readonly entry: DefinitionEntry };

export class EpacAssignments {
  readonly declared: DeclaredAssignment[] = [];
  readonly #settings: EpacSettings;
  readonly #documents: EpacDocuments;
  readonly #maps: SelectorMaps;
  readonly #leaves: Leaves;

  constructor(settings: EpacSettings, documents: EpacDocuments, parameterFiles: ParameterFiles) {
    this.#settings = settings;
    this.#documents = documents;
    this.#maps = new SelectorMaps(settings, documents.diagnostics);
    this.#leaves = new Leaves(parameterFiles, documents.diagnostics);
  }

  add(branch: Branch): void {
    this.#documents.diagnostics.about(
      () => this.#add(branch),
      () => subjectOfBranches([branch]),
    );
  }

  #add(branch: Branch): void {
    const { diagnostics } = this.#documents;
    const before = diagnostics.errorCount;
    const end = (branch.at(-1) as Branch[number]).written;
    const entries = entriesAlong(branch);
    const scopeMap = deepest(branch, 'scope');
    const named = entries.map((entry) => ({ entry, policy: entry.policy.value, name: joined(branch, entry, 'name') }));
    const scopes = scopeMap && this.#maps.both(scopeMap);
    if (scopes?.length === 0) return;

    const lacks = (what: string) =>
      diagnostics.error(end, 'missing-key', `No node from the top to this one has ${what}.`, 'Add it to one of them.');
    if (scopes === undefined) lacks('"scope"');
    if (entries.length === 0) lacks('"definitionEntry" or "definitionEntryList"');
    if (named.some(({ name }) => name === '')) lacks('an "assignment" with a "name"');
    for (const scope of scopes ?? []) this.#checkScope(scope);
    this.#checkEntries(branch, named);
    const { leaf, written } = this.#leaves.of(branch, entries);
    const notScopes = branch.flatMap((node) =>
      ['notScopes', 'notScope'].flatMap((key) => this.#maps.both(node.written.at(key))),
    );
    for (const scope of notScopes) refuseRetiredPattern(scope, this.#documents);
    const roles = branch.flatMap((node) => this.#rolesOf(node.written));
    const location = this.#deepestSelected(branch, 'managedIdentityLocations');
    for (const [index, each] of named.entries()) {
      const body = conform(this.#bodyOf(branch, each), bodyShape, 'azure', diagnostics);
      if (body === undefined || diagnostics.errorCount > before) continue;
      const identity = this.#identityOf(branch, each);
      const places = end.withFields([
        ...body.fields(),
        ['name', deepest(branch, 'assignment') ?? each.entry.written],
        ['policyDefinitionId', each.entry.policy],
        ['parameters', end.withFields(written.map((value): Field => [value.value.name, value.holding(true)]))],
        ...(identity ? [['identity', identity] as Field] : []),
      ]);
      const assignment = {
        name: each.name,
        origin: places.origin(),
        policy: each.policy,
        properties: body.value,
        notScopes: notScopes.map(scopeName),
        identity: identity?.text,
        location: location?.text || undefined,
        roles,
        effects: [],
        previously: [],
        epac: { leaf, entry: index },
      };
      const cost = (scopes?.length ?? 0) * Math.max(VALUES_PER_OBJECT, sizeOf(body.value));
      this.#documents.files.budget.spend(cost, () => `the scopes of the assignment "${each.name}"`, end.position);
      this.declared.push(...(scopes ?? []).map((scope) => ({ ...assignment, scope: scopeName(scope) })));
    }
  }

  #checkScope(scope: Located): void {
    const level = scopeLevel(scope.text.trim().replace(/\/$/, ''));
    if (level !== undefined && level !== 'tenant' && level !== 'resource' && !scope.text.includes('*')) return;
    const remedy = 'Give the full ID of a management group, subscription or resource group.';
    this.#documents.diagnostics.error(scope, 'invalid-scope', `Nothing can be assigned at "${scope.text}".`, remedy);
  }

  #checkEntries(branch: Branch, named: readonly NamedEntry[]): void {
    const { diagnostics } = this.#documents;
    const overrides = appended(branch, 'overrides');
    for (const item of [...overrides, ...appended(branch, 'resourceSelectors')])
      reportUnmatched(item, named, diagnostics);
    if (named.length < 2) return;
    const refuse = (at: Located, remedy: string) =>
      diagnostics.error(
        at,
        'invalid-value',
        'This branch has several entries, and this does not say which it is for.',
        remedy,
      );
    for (const item of overrides.filter((each) => !isQualified(each))) refuse(item, 'Add "policyId" or "policySetId".');
    for (const item of appended(branch, 'nonComplianceMessages')) refuse(item, 'Move it into its entry.');
  }

  #bodyOf(branch: Branch, named: NamedEntry): Located {
    const { entry } = named;
    const end = (branch.at(-1) as Branch[number]).written;
    const texts = deepest(branch, 'assignment') ?? entry.written;
    const list = (items: readonly Located[]) => (items[0] ? items[0].withItems(items) : end.holding(undefined));
    const qualified = (key: string) =>
      list(appended(branch, key).flatMap((item) => (appliesTo(item, named) ? item.without(...QUALIFIERS) : [])));
    const pin = entry.written.value.definitionVersion
      ? entry.written.at('definitionVersion')
      : deepest(branch, 'definitionVersion');
    return end.withFields([
      ['displayName', texts.holding(joined(branch, entry, 'displayName') || undefined)],
      ['description', texts.holding(joined(branch, entry, 'description') || undefined)],
      ['metadata', (deepest(branch, 'metadata') ?? end).holding(this.#metadataOf(branch))],
      ['enforcementMode', deepest(branch, 'enforcementMode') ?? end.holding('Default')],
      ['definitionVersion', pin ?? end.holding(undefined)],
      ['overrides', qualified('overrides')],
      ['resourceSelectors', qualified('resourceSelectors')],
      ['nonComplianceMessages', list(appended([entry, ...branch], 'nonComplianceMessages'))],
    ]);
  }

  #metadataOf(branch: Branch): JsonObject {
    const { deployedBy, ownership } = this.#settings;
    const written = branch.flatMap((node) => Object.entries(node.written.value.metadata ?? {}));
    const all = [['assignedBy', deployedBy] as const, ...written, [EPAC_OWNER_KEY, ownership.owner] as const];
    return Object.fromEntries(
      all.filter(([key], index) => all.findLastIndex(([other]) => sameText(key, other)) === index),
    );
  }

  #rolesOf(node: Located): DeclaredRole[] {
    return (this.#maps.either(node.at('additionalRoleAssignments'))?.items() ?? []).flatMap((item) => {
      const role = this.#documents.exactly(item, roleShape);
      if (role === undefined) return [];
      const { roleDefinitionId, crossTenant } = role.value;
      return {
        role: roleDefinitionId,
        scope: scopeName(role.at('scope')),
        position: role.position,
        ...(crossTenant && { crossTenant }),
      };
    });
  }

  /** An ID for every entry, or a list that gives some entries one each. */
  #identityOf(branch: Branch, named: NamedEntry): Located | undefined {
    const items = this.#deepestSelected(branch, 'userAssignedIdentity')?.items() ?? [];
    const item = items.find((each) => appliesTo(each, named) || namesPolicyOf(each, named));
    const id = item?.has('identity') ? item.at('identity') : item;
    if (id === undefined || id.text === '') return undefined;
    if (/\/userAssignedIdentities\/[^/]+$/i.test(id.text) && scopeLevel(id.text) === 'resource') return id;
    const message = `${id.text} is not the ID of a user-assigned identity.`;
    return this.#documents.diagnostics.error(id, 'invalid-value', message, 'Give its full resource ID.');
  }

  #deepestSelected(branch: Branch, key: string): Located | undefined {
    return branch.map(({ written }) => this.#maps.either(written.at(key))).findLast((value) => value !== undefined);
  }
}

function appended(holders: readonly { readonly written: Located }[], key: string): Located[] {
  return holders.flatMap(({ written }) => written.at(key).items());
}

// An override, a resource selector or an identity may say which of a branch's entries it is for.

const BY_KIND = {
  definition: { id: 'policyId', name: 'policyName' },
  set: { id: 'policySetId', name: 'policySetName' },
} as const;

const QUALIFIERS: readonly string[] = Object.values(BY_KIND).flatMap(Object.values);

interface AssignedPolicy {
  readonly policy: PolicyName;
  /** The assignment's final name. */
  readonly name: string;
}

function isQualified(item: Located): boolean {
  return QUALIFIERS.some((key) => item.has(key));
}

/** EPAC compares a name with the assignment's, although its manual says the policy's. */
function appliesTo(item: Located, { policy, name }: AssignedPolicy): boolean {
  if (!isQualified(item)) return true;
  const keys = BY_KIND[policy.kind];
  const id = item.at(keys.id).text;
  const isSamePolicy = policy.text.includes('/') ? sameId(id, policy.text) : sameText(nameOf(id), policy.text);
  return isSamePolicy || sameText(item.at(keys.name).text, name);
}

function namesPolicyOf(item: Located, { policy }: AssignedPolicy): boolean {
  return sameText(item.at(BY_KIND[policy.kind].name).text, nameOf(policy.text));
}

function reportUnmatched(item: Located, candidates: readonly AssignedPolicy[], diagnostics: Diagnostics): void {
  if (candidates.some((candidate) => appliesTo(item, candidate))) return;
  const meant = candidates.find((candidate) => namesPolicyOf(item, candidate));
  const remedy = meant
    ? `A name here is compared with the assignment's. Write "${meant.name}", or give the policy's ID.`
    : "Give the policy's or set's full ID.";
  const message = 'This is for none of the entries, so it is dropped, as EPAC drops it.';
  diagnostics.warn(item, 'epac-qualifier', message, remedy);
}

// Values that differ by environment: `{ "SELECTOR": value, "*": value }`.

class SelectorMaps {
  readonly #chosen: string;
  readonly #known: readonly string[];
  readonly #diagnostics: Diagnostics;

  constructor({ environment, selectors }: EpacSettings, diagnostics: Diagnostics) {
    this.#chosen = environment.name;
    this.#known = selectors;
    this.#diagnostics = diagnostics;
  }

  /** The items for this environment, and then those for all. */
  both(map: Located): Located[] {
    return this.#values(map).flatMap((value) => value.items());
  }

  /** The value for this environment, or else the one for all. */
  either(map: Located): Located | undefined {
    return this.#values(map)[0];
  }

  /** Doubts the names that no environment has, where this one could be meant. */
  #reportStrays(map: Located): void {
    const fields = map.fields();
    const isNamed = fields.some(([key]) => key === this.#chosen);
    for (const [key, value] of fields) {
      if (key === '*' || this.#known.includes(key)) continue;
      if (isNamed && nearest(key, this.#known) !== this.#chosen) continue;
      const message = `No environment has the pacSelector "${key}", so this value is not used.`;
      this.#diagnostics.warn(value, 'unknown-selector', message, `${suggest(key, this.#known)} Letter case matters.`);
    }
  }

  #values(map: Located): Located[] {
    this.#reportStrays(map);
    for (const [key, field] of map.fields()) {
      if (field.value !== null || (key !== this.#chosen && key !== '*')) continue;
      const [message, remedy] = [`"${key}" has no value.`, 'Give it one, or remove the key.'];
      // It may cost this assignment an exclusion, or the project a whole assignment.
      this.#diagnostics.warn(field, 'blank-value', message, remedy);
      this.#diagnostics.warn(field, 'blank-value', message, remedy, undeclared('assignment'));
    }
    const fields = map.fields().filter(([, { value }]) => value !== null);
    return [this.#chosen, '*'].flatMap((wanted) => fields.flatMap(([key, value]) => (key === wanted ? [value] : [])));
  }
}
