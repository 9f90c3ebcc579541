// The report as text and Markdown: what is in force at the topmost scope, then what each lower one adds or lifts.

import type { AssignmentAtScope, Report, ReportedAssignment, ReportedScope } from '../../compliance/overview/report.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { idKey, nameOf, scopeOf } from '../../model/ids.js';
import { effectName } from '../../model/kinds/definition.js';
import { titleOf } from '../../model/names.js';
import type { Block, Line } from '../document/blocks.js';
import type { Places } from '../places.js';
import { counted, figure, listed, moment, selectorsText } from '../wording.js';
import { isExempt, isInForce, type ReportLookup } from './lookup.js';
import {
  commitText,
  complianceText,
  coveredText,
  effectsText,
  enforcementText,
  expiryText,
  identityText,
  ownerText,
  regionalText,
  rolesTexts,
  stateText,
} from './phrases.js';

export function reportBlocks(lookup: ReportLookup, withPolicies: boolean): Block[] {
  const { report } = lookup;
  return [
    { type: 'paragraph', text: `${lookup.summary}, as of ${moment(report.generatedAt)}.` },
    { type: 'listing', lines: treeLines(lookup) },
    ...report.coverage.flatMap((coverage) => scopeBlocks(coverage, lookup)),
    exemptionTable(lookup),
    identityTable(lookup),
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
    resourceSelectors.length > 0 && `only ${selectorsText(resourceSelectors)}`,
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

function exemptionTable({ report, places }: ReportLookup): Block {
  const hasNotes = report.exemptions.some(({ commit, file }) => commit ?? file);
  const titled = titledIn(report, places);
  return {
    type: 'table',
    title: 'Exemptions',
    columns: ['Exemption', 'Scope', 'Assignment', 'Category', 'Expiry', 'Covers', ...(hasNotes ? ['Notes'] : [])],
    rows: report.exemptions.map((exemption) => [
      titleOf({ id: exemption.id, properties: exemption }),
      places.name(exemption.scope),
      titled(exemption.assignmentId),
      exemption.category,
      expiryText(exemption, report.generatedAt),
      coveredText(exemption),
      ...(hasNotes ? [[commitText(exemption), exemption.file].filter(Boolean).join('; ')] : []),
    ]),
  };
}

function titledIn({ assignments }: Report, places: Places): (assignmentId: string) => string {
  const byKey = new Map(assignments.map((each) => [idKey(each.id), each]));
  return (id) => `${titleOf({ id, properties: byKey.get(idKey(id)) ?? {} })} at ${places.name(scopeOf(id))}`;
}

function identityTable({ report, places }: ReportLookup): Block {
  const titled = titledIn(report, places);
  return {
    type: 'table',
    title: 'Identities',
    columns: ['Assignment', 'Identity', 'Roles'],
    rows: report.assignments.flatMap(({ id, identity }) =>
      identity ? [[titled(id), identityText(identity), rolesTexts(identity, places).join('; ') || 'none']] : [],
    ),
  };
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
