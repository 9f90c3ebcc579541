// The tree of an assignment file, as the branches from its top to each leaf.
import * as z from 'zod';
import type { PolicyName } from '../../model/declared.js';
import type { Subject } from '../../model/diagnostics.js';
import { EPAC_OWNER_KEY } from '../../model/stamp.js';
import type { Located } from '../documents/located.js';
import { anyObject, anything, text, word } from '../shapes/conform.js';
import { assignmentProperties } from '../shapes/entries.js';
import type { EpacDocuments } from './documents.js';

const objects = z.array(anyObject).optional();
const bySelector = anyObject.optional();
const { definitionVersion, enforcementMode, nonComplianceMessages } = assignmentProperties;

const nodeShape = z.object({
  nodeName: word,
  assignment: anyObject.optional(),
  definitionEntry: anyObject.optional(),
  definitionEntryList: objects,
  children: objects,
  scope: bySelector,
  notScopes: bySelector,
  notScope: bySelector,
  parameters: anyObject.optional(),
  metadata: anyObject.optional(),
  enforcementMode,
  definitionVersion,
  overrides: objects,
  resourceSelectors: objects,
  nonComplianceMessages,
  parameterFile: text.optional(),
  parameterSelector: text.optional(),
  nonComplianceMessageColumn: text.optional(),
  additionalRoleAssignments: bySelector,
  managedIdentityLocations: bySelector,
  userAssignedIdentity: bySelector,
  ignoreBranch: z.boolean().optional(),
  epacCloudEnvironments: anything.optional(),
});

const namingShape = z.object({
  name: text.optional(),
  displayName: text.optional(),
  description: text.optional(),
  append: z.boolean().optional(),
});

const POLICY_KEYS = {
  policyName: 'definition',
  policyId: 'definition',
  policySetName: 'set',
  policySetId: 'set',
  initiativeName: 'set',
  initiativeId: 'set',
} as const;

const entryShape = z.object({
  ...Object.fromEntries(Object.keys(POLICY_KEYS).map((key) => [key, word.optional()])),
  assignment: anyObject.optional(),
  definitionVersion,
  nonComplianceMessages,
});

/** The keys that decide which assignments there are, and their IDs. */
const VITAL_KEYS = ['assignment', 'definitionEntry', 'definitionEntryList', 'children', 'scope', 'name', 'append'];

type NameParts = z.infer<typeof namingShape>;

export interface DefinitionEntry {
  readonly written: Located<z.infer<typeof entryShape>>;
  readonly policy: Located<PolicyName>;
  readonly naming: NameParts;
}

export interface AssignmentNode {
  readonly written: Located<z.infer<typeof nodeShape>>;
  readonly naming: NameParts;
  readonly entries?: readonly DefinitionEntry[];
}

/** From the top node to a leaf. */
export type Branch = readonly AssignmentNode[];

/** What is said of a node is about the assignments of the branches through it. */
export function branchesOf(entry: Located, documents: EpacDocuments, above: Branch = []): Branch[] {
  return documents.diagnostics.about(() => branchesThrough(entry, documents, above), subjectOfBranches);
}

export function subjectOfBranches(branches: readonly Branch[]): Subject {
  const names = branches.flatMap((branch) => entriesAlong(branch).map((entry) => joined(branch, entry, 'name')));
  return { kind: 'assignment', names: [...new Set(names)] };
}

export function entriesAlong(branch: Branch): readonly DefinitionEntry[] {
  return branch.find((node) => node.entries)?.entries ?? [];
}

export function joined(branch: Branch, { naming }: DefinitionEntry, key: Exclude<keyof NameParts, 'append'>): string {
  const [ofBranch, ofEntry] = [branch.map((node) => node.naming[key] ?? '').join(''), naming[key] ?? ''];
  return naming.append ? ofBranch + ofEntry : ofEntry + ofBranch;
}

function branchesThrough(entry: Located, documents: EpacDocuments, above: Branch): Branch[] {
  const { diagnostics } = documents;
  const before = diagnostics.errorCount;
  const written = documents.exactly(entry, nodeShape, VITAL_KEYS);
  if (written === undefined || written.value.ignoreBranch) return [];
  const node = { written, naming: namingOf(written, documents), entries: entriesOf(written, documents) };
  checkPlace(node, above, documents);
  const isSound = diagnostics.errorCount === before;
  const children = written.at('children').items();
  const branch = [...above, node];
  const branches = children.length === 0 ? [branch] : children.flatMap((child) => branchesOf(child, documents, branch));
  return isSound ? branches : [];
}

function namingOf(holder: Located, documents: EpacDocuments): NameParts {
  if (!holder.has('assignment')) return {};
  return documents.exactly(holder.at('assignment'), namingShape, VITAL_KEYS)?.value ?? {};
}

function entriesOf(node: Located, documents: EpacDocuments): DefinitionEntry[] | undefined {
  const { diagnostics } = documents;
  const [key, other] = ['definitionEntry', 'definitionEntryList'].filter((each) => node.has(each));
  if (key === undefined) return undefined;
  if (other !== undefined) {
    const message = `A node cannot have both "${key}" and "${other}".`;
    return diagnostics.error(node.at(other), 'invalid-value', message, 'Keep one.');
  }
  return node
    .at(key)
    .items()
    .flatMap((item) => {
      const written = documents.exactly(item, entryShape, VITAL_KEYS);
      if (written === undefined) return [];
      const [named, another] = Object.entries(POLICY_KEYS).filter(([name]) => written.has(name));
      if (named === undefined || another !== undefined) {
        const remedy = 'Give one of policyName, policyId, policySetName and policySetId.';
        return diagnostics.error(item, 'invalid-value', 'An entry must name exactly one policy or set.', remedy) ?? [];
      }
      const name = written.at(named[0]);
      return {
        written,
        policy: name.holding({ kind: named[1], text: name.text }),
        naming: namingOf(written, documents),
      };
    });
}

function checkPlace({ written, entries }: AssignmentNode, above: Branch, { diagnostics }: EpacDocuments): void {
  const refuse = (key: string, message: string, remedy: string) =>
    diagnostics.error(written.at(key), 'misplaced-key', message, remedy);
  if (entries && above.some((node) => node.entries)) {
    const key = written.has('definitionEntry') ? 'definitionEntry' : 'definitionEntryList';
    refuse(key, 'A node above this one already names the policies of this branch.', 'Keep one of the two.');
  }
  for (const key of [EPAC_OWNER_KEY, 'roles'].filter((name) => written.at('metadata').has(name))) {
    const message = `The metadata key "${key}" is EPAC's own.`;
    diagnostics.error(written.at('metadata').at(key), 'invalid-value', message, 'Remove it.');
  }
  if (!above.some((node) => node.written.has('scope'))) return;
  if (written.has('scope')) refuse('scope', 'A node above this one already has "scope".', 'Keep one of the two.');
  for (const key of ['notScopes', 'notScope'].filter((name) => written.has(name))) {
    refuse(key, `"${key}" is below the node with "scope".`, 'Move it to that node, or above it.');
  }
}
