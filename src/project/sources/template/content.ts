// Declares the policy resources that a template would deploy.

import type { TemplateResource } from '../../../language/template/index.js';
import { type Budget, sizeOf, VALUES_PER_OBJECT } from '../../../model/budget.js';
import { groupBy, uniqueBy } from '../../../model/collections.js';
import type { Diagnostics } from '../../../model/diagnostic-list.js';
import { idKey, type PolicyKind, parseObjectId, sameId, scopeOf, TENANT_SCOPE } from '../../../model/ids.js';
import { stableJson } from '../../../model/json.js';
import type { AttachmentKind } from '../../../model/kinds/attachment.js';
import type { ReaderContext } from '../../context.js';
import type { Located } from '../../documents/located.js';
import { assignmentFromSource } from '../../entries/assignment.js';
import { attachmentFromAzure, declareAttachment } from '../../entries/attachment.js';
import { readDefinition, readSet } from '../../entries/policies.js';
import { scopeName } from '../../entries/scope-names.js';
import type { SourceContent } from '../source-kind.js';
import type { LinkedTemplates } from './links.js';
import { granteeOf, isRoleAssignment, principalsOf, roleEntryOf } from './roles.js';

/** `home` is where the template is deployed, and what the settings call that scope. */
export function contentOf(
  resources: readonly TemplateResource[],
  templates: LinkedTemplates,
  home: { readonly id: string; readonly alias?: string },
  { diagnostics, budget }: ReaderContext,
): SourceContent {
  const grants = groupBy(
    resources.filter(({ type }) => isRoleAssignment(type)),
    granteeOf,
  );
  const rolesOf = (assignment: TemplateResource): Located[] =>
    principalsOf(assignment)
      .flatMap((each) => grants.get(each) ?? [])
      .map((grant) => templates.partAt(grant.path).holding(roleEntryOf(grant, assignment.id)));
  // A module that is used twice may deploy the same definition each time.
  const distinct = uniqueBy(resources, ({ id, body }) => `${idKey(id)} ${stableJson(body)}`);
  refund(distinct, budget);
  const read = <T>(kind: PolicyKind, readOne: (entry: Located) => T | undefined) =>
    distinct.flatMap((resource) => {
      const { id, path, body } = resource;
      if (parseObjectId(id)?.kind !== kind) return [];
      const entry = templates.partAt(path).holding(body);
      const item = isWellPlaced(entry, scopeOf(id), diagnostics) ? readOne(entry) : undefined;
      return item === undefined ? [] : [{ item, resource, scope: scopeName(entry.holding(scopeOf(id))) }];
    });
  const stored = <T>(kind: PolicyKind, readOne: (entry: Located) => T | undefined) =>
    read(kind, readOne).map(({ item, scope }) => ({ ...item, scope }));
  const attachments = (kind: AttachmentKind) =>
    stored(kind, (entry) => {
      const short = attachmentFromAzure(kind, entry, diagnostics);
      return short && declareAttachment(kind, short, diagnostics);
    });
  return {
    definitions: stored('definition', (entry) => readDefinition(entry, diagnostics)),
    sets: stored('set', (entry) => readSet(entry, diagnostics)),
    assignments: read('assignment', (entry) => assignmentFromSource(entry, diagnostics)).map(
      ({ item, resource, scope }) => ({
        settings: item,
        sourceRoles: rolesOf(resource),
        scope,
        scopeAlias: sameId(scope.text, home.id) ? home.alias : undefined,
      }),
    ),
    exemptions: attachments('exemption'),
    enrollments: attachments('enrollment'),
  };
}

/** Evaluation has paid for these, and they are charged again with all that the project declares. */
function refund(resources: readonly TemplateResource[], budget: Budget): void {
  for (const { id, body } of resources) budget.spend(-Math.max(VALUES_PER_OBJECT, sizeOf(body)), () => id);
}

function isWellPlaced(entry: Located, scope: string, diagnostics: Diagnostics): boolean {
  const name = entry.at('name').text;
  const stated = entry.at('properties').at('scope');
  const remedy = 'Set "scope" on the source, or on the module that holds it.';
  if (scope === TENANT_SCOPE) {
    const message = `"${name}" would be deployed at the tenant, which holds no policy.`;
    diagnostics.error(entry, 'invalid-template', message, remedy);
    return false;
  }
  if (stated.text === '' || sameId(stated.text.replace(/\/$/, ''), scope)) return true;
  const message = `"${name}" is deployed at ${scope}, but its "scope" is ${stated.text}.`;
  diagnostics.error(stated, 'invalid-template', message, remedy);
  return false;
}
