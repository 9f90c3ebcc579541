// Declares the policy objects that a folder holds, each at the scope that its files give it.

import { groupBy, uniqueBy } from '../../../model/collections.js';
import type { DeclaredDefinition, DeclaredSet, ScopeName } from '../../../model/declared.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import {
  idKey,
  isGuid,
  type ObjectId,
  type PolicyKind,
  parseObjectId,
  sameId,
  scopeLevel,
  TENANT_SCOPE,
} from '../../../model/ids.js';
import { stableJson } from '../../../model/json.js';
import type { AttachmentKind } from '../../../model/kinds/attachment.js';
import type { Field, Located } from '../../documents/located.js';
import { assignmentFromSource } from '../../entries/assignment.js';
import { attachmentFromAzure, declareAttachment } from '../../entries/attachment.js';
import { readDefinition, readSet } from '../../entries/policies.js';
import { scopeName } from '../../entries/scope-names.js';
import { propertiesOf } from '../../policy-files/classify.js';
import type { FileEntry } from '../../policy-files/families.js';
import { withPlainMembers, withPlainPolicy } from '../libraries.js';
import type { SourceContent } from '../source-kind.js';

export interface FoundObject extends FileEntry {
  readonly kind: PolicyKind;
  /** The one that the names of its folders give. */
  readonly folderScope?: string;
}

/** `settings` are those of the source. */
export function declaredBy(found: readonly FoundObject[], settings: Located, diagnostics: Diagnostics): SourceContent {
  const given = (key: string): ScopeName | undefined => (settings.has(key) ? scopeName(settings.at(key)) : undefined);
  // Lists that were exported at several scopes each hold what those inherit.
  const distinct = uniqueBy(found, ({ entry, fallbackName, folderScope }) =>
    stableJson([entry.value as never, entry.has('id') || `${fallbackName} ${folderScope}`]),
  );
  const read = <T>(kind: PolicyKind, readOne: (object: FoundObject) => T | undefined) =>
    distinct.flatMap((object) => {
      const item = object.kind === kind ? readOne(object) : undefined;
      return item === undefined
        ? []
        : [
            {
              item,
              scope: statedScopeOf(object, diagnostics),
              isExport: object.entry.has('id') || object.folderScope !== undefined,
            },
          ];
    });
  const named = ({ entry, fallbackName }: FoundObject, short: Located | undefined, ...more: Field[]) =>
    short?.withFields([['name', entry.holding(fallbackName)], ...more, ...short.fields()]);
  const definitions = read('definition', (each) => readDefinition(each.entry, diagnostics, each.fallbackName));
  const sets = read('set', (each) => readSet(each.entry, diagnostics, each.fallbackName));
  const assignments = read('assignment', (each) => named(each, assignmentFromSource(each.entry, diagnostics)));
  const references = [
    ...sets.flatMap(({ item }) => item.members.map(({ policy }) => policy)),
    ...assignments.map(({ item }) => item.at(item.has('set') ? 'set' : 'policy').text),
  ];
  const storage = new Storage(references, given('storeAt'), given('scope'));
  const attachments = (kind: AttachmentKind) =>
    distinct.flatMap((object) => {
      if (object.kind !== kind) return [];
      const scope = object.entry.holding((statedScopeOf(object, diagnostics) ?? given('scope'))?.text);
      const short = named(object, attachmentFromAzure(kind, object.entry, diagnostics)?.without('scope'), [
        'scope',
        scope,
      ]);
      return (short && declareAttachment(kind, short, diagnostics)) ?? [];
    });
  const stored = {
    definitions: definitions.map(({ item, scope }) => storage.place('definition', item, scope)),
    sets: sets.map(({ item, scope }) => storage.place('set', item, scope)),
  };
  return {
    definitions: stored.definitions,
    sets: stored.sets.map((set) => withPlainMembers(set, storage.goesByName)),
    assignments: assignments.map(({ item, scope, isExport }) => ({
      isExport,
      settings: withPlainPolicy(item, storage.goesByName),
      scope: scope ?? given('scope'),
    })),
    exemptions: attachments('exemption'),
    enrollments: attachments('enrollment'),
  };
}

function statedScopeOf({ entry, folderScope }: FoundObject, diagnostics: Diagnostics): ScopeName | undefined {
  const written = (propertiesOf(entry).has('scope') ? propertiesOf(entry) : entry).at('scope');
  const [byId, byKey] = [parseObjectId(entry.at('id').text)?.scope, written.text.replace(/\/$/, '')];
  if (byId && byKey && !sameId(byId, byKey)) {
    const message = `Its "id" puts it at ${byId}, and its "scope" at ${byKey}.`;
    diagnostics.error(written, 'invalid-scope', message, 'Make the two agree, or list the file under "exclude".');
  }
  const place = byId ? entry.at('id').holding(byId) : byKey ? written.holding(byKey) : entry.holding(folderScope);
  return place.value ? scopeName(place) : undefined;
}

/** Decides where definitions and sets are stored, and which of the IDs that refer to them must give way to that. */
class Storage {
  readonly #referredAt: ReadonlyMap<string, readonly ObjectId[]>;
  readonly #forced: ScopeName | undefined;
  readonly #fallback: ScopeName | undefined;
  readonly #moved = new Set<string>();

  constructor(references: readonly string[], forced: ScopeName | undefined, fallback: ScopeName | undefined) {
    this.#referredAt = groupBy(
      references.flatMap((id) => parseObjectId(id) ?? []),
      keyOf,
    );
    this.#forced = forced;
    this.#fallback = fallback;
  }

  /** One whose file names no scope is stored where the others expect it, if they agree on a real scope. */
  place<T extends DeclaredDefinition | DeclaredSet>(kind: PolicyKind, policy: T, stated: ScopeName | undefined): T {
    if (stated && !this.#forced) return { ...policy, scope: stated };
    const key = keyOf({ kind, name: policy.name });
    const [only, other] = uniqueBy(this.#referredAt.get(key) ?? [], ({ scope }) => idKey(scope)).map(
      ({ scope }) => scope,
    );
    const isReal = only && other === undefined && scopeLevel(only) !== undefined && /^[\w./()-]+$/.test(only);
    this.#moved.add(key);
    return {
      ...policy,
      scope: this.#forced ?? this.#fallback ?? (isReal ? { text: only, position: policy.origin } : undefined),
    };
  }

  /** A copy of a built-in may have kept its name, and does not take its place. */
  readonly goesByName = (id: ObjectId): boolean =>
    this.#moved.has(keyOf(id)) && (id.scope !== TENANT_SCOPE || !isGuid(id.name));
}

function keyOf({ kind, name }: Pick<ObjectId, 'kind' | 'name'>): string {
  return `${kind} ${name.toLowerCase()}`;
}
