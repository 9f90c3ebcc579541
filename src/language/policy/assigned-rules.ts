// The rules of one assignment, found by a resource's type and location.

import type { Catalog } from '../../model/catalog.js';
import { remember } from '../../model/collections.js';
import { parseObjectId } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { type Assignment, type Definition, isEnforcing, type Override, type Selector } from '../../model/objects.js';
import { type Application, applicationsOf } from '../applications.js';
import { isByLocation, isRegional, overrideFor, selectorAccepts } from '../selectors.js';
import type { AliasTable } from './aliases.js';
import { Rule } from './rule.js';
import type { Subject } from './subject.js';

/** One definition as one assignment applies it. */
export interface AssignedRule {
  readonly assignment: Assignment;
  /** Absent for a definition that is assigned directly. */
  readonly referenceId?: string;
  readonly definition: Definition;
  readonly rule: Rule;
  /** False under `DoNotEnforce` and `Enroll`: compliance is still judged, but writes are left alone. */
  readonly enforced: boolean;
  /** What `policy()` returns. */
  readonly policy: JsonObject;
}

interface Variant {
  readonly rules: readonly AssignedRule[];
  readonly missing: readonly string[];
  readonly byType: Map<string, readonly AssignedRule[]>;
}

type Compiler = (application: Application) => Rule;

/** A definition is often applied alike by many assignments, and they share one compiled rule. */
export function sharingCompiler(aliases: AliasTable | undefined): Compiler {
  const compiled = new Map<Definition, Map<string, Rule>>();
  return ({ definition, values, unknown, effect }) =>
    remember(
      remember(compiled, definition, () => new Map<string, Rule>()),
      JSON.stringify([values, unknown, effect]),
      () => new Rule(definition.properties, { values, unknown, effect, aliases }),
    );
}

export class AssignedRules {
  readonly assignment: Assignment;
  readonly #catalog: Catalog;
  readonly #ruleFor: Compiler;
  readonly #overrides: readonly Override[];
  readonly #variesByLocation: boolean;
  /** By which of the overrides hold, so that locations that are treated alike share their compiled rules. */
  readonly #variants = new Map<string, Variant>();
  readonly #byLocation = new Map<string | undefined, Variant>();

  constructor(assignment: Assignment, catalog: Catalog, ruleFor: Compiler) {
    this.assignment = assignment;
    this.#catalog = catalog;
    this.#ruleFor = ruleFor;
    this.#overrides = assignment.properties.overrides ?? [];
    this.#variesByLocation = this.#overrides.some(isRegional);
  }

  /** The rules that are not disabled, in any location. */
  get everywhere(): readonly AssignedRule[] {
    return [...new Set(this.#distinctLocations().flatMap((location) => this.#variantAt(location).rules))];
  }

  get missing(): readonly string[] {
    return this.#variantAt(undefined).missing;
  }

  /** The rules that are not disabled where the resource is, and that may concern its type. */
  concerning({ location, typeKey }: Pick<Subject, 'location' | 'typeKey'>): readonly AssignedRule[] {
    const { rules, byType } = this.#variantAt(this.#variesByLocation ? location : undefined);
    return (
      byType.get(typeKey) ?? remember(byType, typeKey, () => rules.filter(({ rule }) => rule.concernsType(typeKey)))
    );
  }

  /** False if no resource of this type is concerned, wherever it is. */
  mayConcern(typeKey: string): boolean {
    return this.#variesByLocation || this.concerning({ location: undefined, typeKey }).length > 0;
  }

  /** No location, each that an override names, and one that none names. */
  #distinctLocations(): (string | undefined)[] {
    const selectors = this.#overrides.flatMap((override) => override.selectors ?? []).filter(isByLocation);
    return [undefined, '', ...selectors.flatMap((selector) => [...(selector.in ?? []), ...(selector.notIn ?? [])])];
  }

  #variantAt(location: string | undefined): Variant {
    const known = this.#byLocation.get(location);
    if (known) return known;
    const holds = (selector: Selector) => location !== undefined && selectorAccepts(selector, location);
    const holding = this.#overrides.map(({ selectors }) => (selectors ?? []).filter(isByLocation).every(holds));
    const overrides = this.#overrides
      .filter((_, index) => holding[index])
      .map((override) => ({ ...override, selectors: override.selectors?.filter((each) => !isByLocation(each)) }));
    const variant = remember(this.#variants, holding.join(), () => this.#compile(overrides));
    this.#byLocation.set(location, variant);
    return variant;
  }

  #compile(overrides: readonly Override[]): Variant {
    const { assignment } = this;
    const { properties } = assignment;
    // The SDK and the documentation disagree on the name of this kind.
    const definitionVersion =
      overrideFor(overrides, ['definitionversion', 'policyversion']) ?? properties.definitionVersion;
    const here = { ...assignment, properties: { ...properties, overrides, definitionVersion } };
    const { applications, missing } = applicationsOf(here, this.#catalog);
    const isSet = parseObjectId(properties.policyDefinitionId)?.kind === 'set';
    const rules = applications
      .filter(({ effect }) => effect !== 'disabled')
      .map((application) => ({
        assignment,
        referenceId: application.referenceId,
        definition: application.definition,
        rule: this.#ruleFor(application),
        enforced: isEnforcing(assignment),
        policy: {
          assignmentId: assignment.id,
          definitionId: application.definition.id,
          setDefinitionId: isSet ? properties.policyDefinitionId : '',
          definitionReferenceId: application.referenceId ?? '',
        },
      }));
    return { rules, missing, byType: new Map() };
  }
}
