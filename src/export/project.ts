// Lays out a native project, for import and convert alike.

import { compareText, groupBy, memoize, uniqueBy } from '../model/collections.js';
import { idKey, isGuid, nameOf, type PolicyKind, scopeLevel, scopeOf } from '../model/ids.js';
import { getIgnoringCase, type Json, type JsonObject, stableJson } from '../model/json.js';
import { ATTACHMENT_KINDS, type AttachmentKind } from '../model/kinds/attachment.js';
import { isDefinition, type ObjectOf, type Policy } from '../model/kinds/index.js';
import { titleOf } from '../model/names.js';
import {
  assignmentEntry,
  attachmentEntry,
  definitionEntry,
  ReferenceNames,
  setEntry,
  withLiteralText,
  withoutBlanks,
} from './entries.js';
import type { ExportedEnvironment } from './environment.js';
import { type FileSet, toJson } from './files.js';
import { mergedEntry } from './merged-entry.js';
import { caseless, FileNames, slug } from './names.js';
import { toYaml } from './yaml.js';

export function projectFiles(owner: string, environments: readonly ExportedEnvironment[]): FileSet {
  const writer = new ProjectWriter(environments);
  writer.addPolicies('definition');
  writer.addPolicies('set');
  writer.addAssignments();
  for (const kind of ATTACHMENT_KINDS) writer.addAttachments(kind);
  writer.addSettings(owner);
  return writer.files;
}

class ProjectWriter {
  readonly files = new Map<string, string>();
  readonly #namings: readonly ReferenceNames[];
  readonly #environments: readonly string[];
  readonly #captions = new Map<string, string>();
  readonly #names = new FileNames();
  readonly #folders = new Map<string, string>();
  readonly #storeAt = new Map<string, string>();

  constructor(environments: readonly ExportedEnvironment[]) {
    this.#namings = environments.map((exported) => new ReferenceNames(exported, this.#captions));
    this.#environments = environments.map(({ name }) => name);
  }

  /** Every environment has the same definitions and sets. */
  addPolicies(kind: Policy['kind']): void {
    const policies = uniqueBy(this.#all(kind), ({ object: { id }, naming }) =>
      idKey(naming.isRoot(scopeOf(id)) ? nameOf(id) : id),
    );
    for (const { object, naming } of policies) {
      const path = (ending: string) => this.#names.reserve(this.#folderOf(object, naming), titleOf(object), ending);
      if (isDefinition(object)) this.files.set(path('.json'), toJson(definitionEntry(object)));
      else this.files.set(path('.yaml'), toYaml(setEntry(object, naming), this.#captions));
    }
  }

  addAssignments(): void {
    const copies = this.#all('assignment').map(({ object, naming }) => ({
      title: titleOf(object),
      environment: naming.exported.name,
      scope: naming.scope(scopeOf(object.id)),
      atRoot: naming.isRoot(scopeOf(object.id)),
      entry: assignmentEntry(object, naming),
    }));
    for (const alike of groupBy(copies, ({ entry }) =>
      stableJson([entry.name ?? '', entry.set ?? '', entry.policy ?? '']),
    ).values()) {
      const path = this.#names.reserve('assignments', alike[0]?.title ?? '', '.yaml');
      this.#addWithVariables(path, mergedEntry(alike, this.#environments));
    }
  }

  /** One file for those of each assignment. */
  addAttachments(kind: AttachmentKind): void {
    const attachments = this.#all(kind).map(({ object, naming }) => {
      const { policyAssignmentId } = object.properties;
      const assignment = naming.object(policyAssignmentId);
      const title = assignment ? titleOf(assignment) : nameOf(policyAssignmentId);
      return { title, environment: naming.exported.name, entry: attachmentEntry(object, naming) };
    });
    for (const [title, neighbours] of groupBy(attachments, (attachment) => attachment.title)) {
      const entries = [...groupBy(neighbours, ({ entry }) => stableJson(entry)).values()].map((alike) => {
        const absent = this.#environments.filter((name) => !alike.some(({ environment }) => environment === name));
        const environments = Object.fromEntries(absent.map((name) => [name, false]));
        return { ...alike[0]?.entry, ...withoutBlanks({ environments }) };
      });
      this.#addWithVariables(this.#names.reserve(`${kind}s`, title, '.yaml'), entries);
    }
  }

  addSettings(owner: string): void {
    const environments = this.#namings.map(({ exported }) => [exported.name, withLiteralText(settingsOf(exported))]);
    const storeAt = Object.fromEntries(this.#storeAt);
    const settings = withoutBlanks({ owner, environments: Object.fromEntries(environments), storeAt });
    this.files.set('edict.yaml', toYaml(settings, this.#captions));
  }

  #addWithVariables(path: string, content: Json): void {
    this.files.set(path, toYaml(withLiteralText(content), this.#captions));
  }

  #all<Kind extends PolicyKind>(kind: Kind): { object: ObjectOf<Kind>; naming: ReferenceNames }[] {
    return this.#namings.flatMap((naming) =>
      naming.exported.objects
        .filter((object): object is ObjectOf<Kind> => object.kind === kind)
        .sort((a, b) => compareText(idKey(a.id), idKey(b.id)))
        .map((object) => ({ object, naming })),
    );
  }

  /** What is stored at the root is sorted by category, and the rest by scope. */
  #folderOf(policy: Policy, naming: ReferenceNames): string {
    const { kind, id, properties } = policy;
    const [top, scope] = [`${kind}s`, scopeOf(id)];
    const folder = (key: string, title: string): string =>
      memoize(this.#folders, `${top} ${key}`, () => this.#names.reserve(top, title));
    if (naming.isRoot(scope)) {
      const category = getIgnoringCase(properties.metadata, 'category');
      const isSorted = isDefinition(policy) && typeof category === 'string' && category.trim() !== '';
      return isSorted ? folder(caseless(slug(category)), category) : top;
    }
    const displayName = naming.exported.live.tree.node(scope)?.displayName;
    const path = folder(idKey(scope), `at-${(isGuid(nameOf(scope)) && displayName) || nameOf(scope)}`);
    this.#storeAt.set(`${path}/**`, naming.scope(scope));
    return path;
  }
}

function settingsOf({ root, location, cloud, lock, notScopes, adoptFrom, live }: ExportedEnvironment): JsonObject {
  return withoutBlanks({
    root: scopeLevel(root) === 'managementGroup' ? nameOf(root) : root,
    location,
    // Under a delegated root, the tenant that signs in is another than the root's.
    tenantId: live.delegations?.has(idKey(root)) ? undefined : live.tenantId,
    cloud: cloud === 'AzureCloud' ? undefined : cloud,
    lock,
    notScopes,
    adoptFrom,
  });
}
