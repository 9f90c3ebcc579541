// The report as text and Markdown: what is in force at the topmost scope, then what each lower one adds or lifts.

import type {
  AssignmentAtScope,
  ReportedAssignment,
  ReportedExemption,
  ReportedRole,
  ReportedScope,
} from '../../compliance/overview/report.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { nameOf } from '../../model/ids.js';
import { effectName } from '../../model/kinds/definition.js';
import { titleOf } from '../../model/names.js';
import type { Block, Item, Line } from '../document/blocks.js';
import { counted, figure, listed, moment, selectionText } from '../wording.js';
import { complianceBlocks, complianceSummary } from './compliance.js';
import { byEnd, isExempt, isInForce, type ReportLookup } from './lookup.js';
import {
  commitText,
  complianceText,
  coveredText,
  effectsText,
  enforcementText,
  expiryText,
  identityText,
  needText,
  ownerText,
  reachText,
  regionalText,
  stateText,
} from './phrases.js';

const MAX_NAMED = 2;

export function reportBlocks(lookup: ReportLookup, withPolicies: boolean, withResources: boolean): Block[] {
  const { report } = lookup;
  return [
    { type: 'paragraph', text: `${lookup.summary}, as of ${moment(report.generatedAt)}.` },
    { type: 'paragraph', text: complianceSummary(lookup) },
    { type: 'listing', lines: treeLines(lookup) },
    ...complianceBlocks(lookup, withResources),
    ...report.coverage.flatMap((coverage) => scopeBlocks(coverage, lookup)),
    exemptionTable(lookup),
    identityList(lookup, withResources ? Infinity : MAX_NAMED),
    ...(withPolicies ? policyLists(lookup) : []),
  ];
}

function treeLines({ report: { coverage }, places }: ReportLookup): Line[] {
  const children = groupBy(coverage.slice(1), ({ parent }) => parent);
  const rows = (each: ReportedScope, stem: string, indent: string): (readonly [string, string])[] => {
    const below = children.get(each.scope) ?? [];
    const own = each.standings.filter(({ inheritedFrom }) => inheritedFrom === undefined).length;
    const failing = each.standings.filter(({ compliance }) => compliance?.nonCompliant).length;
    const counts = [
      `${counted(each.standings.filter(isInForce).length, 'assignment')} in force`,
      own > 0 && `${figure(own)} made here`,
      failing > 0 && `${figure(failing)} not complied with`,
    ]
      .filter(Boolean)
      .join(', ');
    return [
      [stem + places.name(each.scope), counts],
      ...below.flatMap((child) =>
        child === below.at(-1)
          ? rows(child, `${indent}└─ `, `${indent}   `)
          : rows(child, `${indent}├─ `, `${indent}│  `),
      ),
    ];
  };
  const drawn = coverage.slice(0, 1).flatMap((top) => rows(top, '', ''));
  const width = drawn.reduce((most, [name]) => Math.max(most, name.length), 0);
  return drawn.map(([name, counts]) => ({ text: `${name.padEnd(width)}  ${counts}` }));
}

function scopeBlocks(coverage: ReportedScope, lookup: ReportLookup): Block[] {
  const { places } = lookup;
  const changesAt = lookup.changesAt(coverage);
  const shown = new Set(changesAt);
  const sources = groupBy(
    coverage.standings.filter((each) => !shown.has(each) && isInForce(each)),
    ({ inheritedFrom = '' }) => places.name(inheritedFrom),
  );
  const inherited = listed([...sources].map(([source, group]) => `${figure(group.length)} from ${source}`));
  return [
    {
      type: 'table',
      title: `At ${places.name(coverage.scope)}${inherited && `, besides ${inherited}`}`,
      columns: ['Assignment', 'Policy', 'From', 'Effects', 'Compliance', 'Notes'],
      rows: changesAt.map((atScope) => assignmentRow(atScope, lookup)),
    },
  ];
}

function assignmentRow(atScope: AssignmentAtScope, lookup: ReportLookup): string[] {
  const assignment = lookup.assignment(atScope);
  const { id, displayName, policyId, policyDisplayName, policies, resourceSelectors, unread, file } = assignment;
  const notes = [
    stateText(atScope),
    enforcementText(assignment, atScope),
    resourceSelectors.length > 0 && selectionText(resourceSelectors),
    unread.length > 0 && `${counted(unread.length, 'policy')} could not be read`,
    ownerText(assignment),
    commitText(assignment),
    file,
  ];
  return [
    titleOf({ id, properties: { displayName } }),
    titleOf({ id: policyId, properties: { displayName: policyDisplayName } }),
    atScope.inheritedFrom === undefined ? 'here' : lookup.places.name(atScope.inheritedFrom),
    effectsText(policies.filter(({ referenceId }) => !isExempt(atScope, referenceId))),
    atScope.compliance ? complianceText(atScope.compliance) : '',
    notes.filter(Boolean).join('; '),
  ];
}

/** The first to end comes first. */
function exemptionTable(lookup: ReportLookup): Block {
  const { report, places } = lookup;
  const optional: [string, (exemption: ReportedExemption) => string | undefined][] = [
    ['Ticket', ({ ticket }) => ticket],
    ['Reason', ({ description }) => description],
    ['Notes', (each) => [...(each.breaches ?? []), commitText(each), each.file].filter(Boolean).join('; ')],
  ];
  const filled = optional.filter(([, cellOf]) => report.exemptions.some(cellOf));
  return {
    type: 'table',
    title: 'Exemptions',
    columns: [
      'Exemption',
      'Scope',
      'Reach',
      'Assignment',
      'Category',
      'Expiry',
      'Covers',
      ...filled.map(([name]) => name),
    ],
    rows: byEnd(report.exemptions).map((exemption) => [
      titleOf({ id: exemption.id, properties: exemption }),
      places.name(exemption.scope),
      reachText(exemption),
      lookup.titleOf(exemption.assignmentId),
      exemption.category,
      expiryText(exemption, report.generatedAt),
      coveredText(exemption),
      ...filled.map(([, cellOf]) => cellOf(exemption) ?? ''),
    ]),
  };
}

function identityList(lookup: ReportLookup, most: number): Block {
  const items = lookup.report.assignments.flatMap((assignment): Item[] => {
    const { id, identity } = assignment;
    if (identity === undefined) return [];
    const alike = groupBy(identity.roles, (role) => `${role.roleName} ${needText(role, assignment)}`);
    const notes = [...alike.values()].map((roles) => {
      const [first, scopes] = [roles[0] as ReportedRole, roles.map(({ scope }) => lookup.places.name(scope))];
      return `${first.roleName} at ${listed(scopes, most)}, ${needText(first, assignment, most)}`;
    });
    return [
      { text: lookup.titleOf(id), aside: identityText(identity), notes: notes.length > 0 ? notes : ['No roles'] },
    ];
  });
  return { type: 'list', title: 'Identities', items };
}

/** Assignments of one name with the same policies share a list. */
function policyLists({ report, places }: ReportLookup): Block[] {
  const alike = groupBy(report.assignments, ({ name, displayName, policies }) =>
    JSON.stringify([name, displayName, policies]),
  );
  const lists = [...alike.values()].map((group): Block => {
    const { name, displayName, policies } = group[0] as ReportedAssignment;
    const scopes = uniqueBy(
      group.map(({ scope }) => places.name(scope)),
      String,
    );
    const items = policies.map((policy) => ({
      text: `${effectName(policy.effect)}: ${policy.displayName}`,
      aside: [regionalText(policy), policy.referenceId ?? nameOf(policy.id)].filter(Boolean).join(' · '),
    }));
    return {
      type: 'list',
      title: `${name} at ${listed(scopes, 3)}${displayName ? `: ${displayName}` : ''}`,
      items,
      folded: true,
    };
  });
  return lists.length > 0 ? [{ type: 'heading', text: 'Policies of each assignment' }, ...lists] : [];
}
