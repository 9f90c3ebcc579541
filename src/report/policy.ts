// What `show` prints.

import type { ShownPolicy } from '../compliance/policy-view.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { effectName } from '../model/kinds/definition.js';
import { cells, headerLine } from './csv.js';
import { diagnosticsFor } from './diagnostics.js';
import type { Block, Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import { Places } from './places.js';
import { plainJson, type Style } from './terminal.js';
import { counted, listed } from './wording.js';

interface PolicyResult {
  readonly diagnostics: readonly Diagnostic[];
  readonly policy?: ShownPolicy;
}

export function renderPolicy(result: PolicyResult, format: Format | 'csv', style: Style): string {
  if (format === 'json') return renderJson('show', result);
  const { policy, diagnostics } = result;
  if (format === 'csv') return policy ? effectsTable(policy) : '';
  const blocks = [...diagnosticsFor(format, diagnostics), ...(policy ? policyBlocks(policy, style) : [])];
  return renderDocument({ title: policy?.displayName || policy?.name || 'Policy', blocks }, format, style);
}

/** An assignment's `effects` reads the first two columns. A member whose effect is not known has no row to mislead. */
function effectsTable({ members }: ShownPolicy): string {
  const rows = members.flatMap(({ referenceId, policy, effect, effects = [], displayName, controls }) =>
    effect ? [[referenceId ?? policy, effect, effects.join(' '), displayName, controls.join(' ')]] : [],
  );
  const header = headerLine(['member', 'effect', 'possible', 'displayName', 'controls']);
  return header + rows.map((row) => `${cells(row)}\r\n`).join('');
}

function policyBlocks(policy: ShownPolicy, style: Style): Block[] {
  const { name, displayName, description, rule = [], roles } = policy;
  return [
    { type: 'heading', text: displayName || name },
    { type: 'paragraph', tone: 'quiet', text: factsOf(policy) },
    ...(description ? [{ type: 'paragraph', text: description } as const] : []),
    { type: 'listing', lines: rule.map((text) => ({ text })) },
    parameterList(policy, style),
    {
      type: 'list',
      title: 'Roles',
      items: roles.map(({ role, roleName }) => ({ text: roleName, aside: role === roleName ? '' : role })),
    },
    ...(policy.kind === 'set' ? [memberTable(policy)] : []),
    assignmentList(policy),
  ];
}

function factsOf({ kind, name, builtIn, file, category, mode, version, versions, deprecated }: ShownPolicy): string {
  const others = versions.filter((each) => each !== version);
  const facts = [
    `${builtIn ? 'built-in ' : ''}${kind} ${name}`,
    file,
    category,
    mode && `mode ${mode}`,
    `version ${version}`,
    deprecated && 'deprecated',
    others.length > 0 && `also ${listed(others)}`,
  ];
  return facts.filter(Boolean).join(' · ');
}

function parameterList({ parameters }: ShownPolicy, { verbose }: Style): Block {
  const items = parameters.map(({ name, type, defaultValue, allowedValues = [], description }) => {
    const allowed = allowedValues.map((each) => plainJson(each));
    const notes = [description, allowed.length > 0 && `One of ${listed(allowed, verbose ? undefined : 8)}`];
    return {
      text: name,
      aside: `${type} · ${defaultValue === undefined ? 'required' : `default ${plainJson(defaultValue)}`}`,
      notes: notes.flatMap((note) => note || []),
    };
  });
  return { type: 'list', title: 'Parameters', items };
}

function memberTable({ members }: ShownPolicy): Block {
  return {
    type: 'table',
    title: counted(members.length, 'member'),
    columns: ['Member', 'Effect', 'Policy', 'Controls'],
    rows: members.map(({ referenceId = '', effect = 'unknown', displayName, policy, controls }) => [
      referenceId,
      effect,
      displayName ?? policy,
      controls.join(', '),
    ]),
  };
}

function assignmentList({ assignments }: ShownPolicy): Block {
  if (assignments.length === 0) return { type: 'paragraph', tone: 'quiet', text: 'No file here assigns it.' };
  const places = new Places();
  const items = assignments.map(({ id, set, enforcementMode, effects }) => {
    const facts = [
      set && `through ${set}`,
      effects?.map(effectName).join(', '),
      enforcementMode !== 'Default' && enforcementMode,
    ];
    return { text: places.object(id), aside: facts.filter(Boolean).join(' · ') };
  });
  return { type: 'list', title: 'Assigned in this project', items };
}
