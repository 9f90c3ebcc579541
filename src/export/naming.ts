import { type Catalog, createCatalog } from '../model/catalog.js';
import { idKey, isBuiltIn, isGuid, nameOf, objectId, parseObjectId, sameId, scopeLevel } from '../model/ids.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { majorOf, versionOf } from '../model/versions.js';
import type { Estate } from './estate.js';
import { isGenerated } from './file-names.js';

/** Gives each reference its shortest spelling that cannot be taken for something else. */
export class Naming {
  readonly estate: Estate;
  readonly #own: ReadonlyMap<string, PolicyObject>;
  readonly #catalog: Catalog;
  readonly #subscriptionNames: ReadonlySet<string | undefined>;
  readonly #captions: Map<string, string>;

  /** What each GUID in a spelling stands for is added to `captions`. */
  constructor(estate: Estate, captions: Map<string, string>) {
    const { objects, live } = estate;
    this.estate = estate;
    this.#captions = captions;
    this.#own = new Map(objects.map((object) => [idKey(object.id), object]));
    this.#catalog = createCatalog((key) => this.#own.get(key) ?? live.objects.get(key), live.builtIns);
    const subscriptions = live.tree.nodes.filter(({ id }) => scopeLevel(id) === 'subscription');
    this.#subscriptionNames = new Set(subscriptions.map(({ displayName }) => displayName?.toLowerCase()));
  }

  object(id: string): PolicyObject | undefined {
    return this.#own.get(idKey(id)) ?? this.estate.live.objects.get(idKey(id));
  }

  /** A definition, set or assignment, as named by an object at `scope`. */
  reference(id: string, scope: string): string {
    const { kind = 'definition', name = '' } = parseObjectId(id) ?? {};
    const namesakes = this.estate.live.tree.lineage(scope).map((above) => objectId(kind, above, name));
    const meant = isBuiltIn(id)
      ? (namesakes.find((other) => this.object(other)) ?? id)
      : namesakes.find((other) => this.#own.has(idKey(other)));
    const text = meant !== undefined && sameId(meant, id) && name === name.trim() ? name : id;
    const { displayName } = (this.object(id) ?? this.#catalog(id)?.policy)?.properties ?? {};
    return this.#captioned(text, isGenerated(name) ? displayName : undefined);
  }

  /** A subscription keeps its ID, since its name may change. */
  scope(id: string): string {
    const node = this.estate.live.tree.node(id);
    if (node === undefined) return id;
    const name = nameOf(node.id);
    const isClear = scopeLevel(id) === 'managementGroup' && !this.#subscriptionNames.has(name.toLowerCase());
    return isGuid(name) ? this.#captioned(node.id, node.displayName) : isClear ? name : node.id;
  }

  isRoot(scope: string): boolean {
    return sameId(scope, this.estate.root);
  }

  /** Undefined for the pin that Azure gives a custom policy that was never versioned. */
  pin(policyId: string, pin: string | undefined): string | undefined {
    const policy = isBuiltIn(policyId) ? undefined : this.#catalog(policyId)?.policy;
    return policy && pin === '1.*.*' && majorOf(versionOf(policy)) === 1 ? undefined : pin;
  }

  #captioned(text: string, caption: string | undefined): string {
    if (caption) this.#captions.set(text, caption);
    return text;
  }
}
