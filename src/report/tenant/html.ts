import type {
  ReportedAssignment,
  ReportedCompliance,
  ReportedExemption,
  ReportedPolicy,
} from '../../compliance/overview/report.js';
import { groupBy, memoize } from '../../model/collections.js';
import { idKey, nameOf } from '../../model/ids.js';
import { effectName } from '../../model/kinds/definition.js';
import type { Block } from '../document/blocks.js';
import { blocksAsHtml } from '../document/html.js';
import {
  type Branch,
  type Facet,
  type Label,
  type Placement,
  renderExplorer,
  sectionOf,
  tagOf,
} from '../html/explorer.js';
import { type Content, html, type Markup } from '../html/markup.js';
import { valueText } from '../plan/diff-lines.js';
import type { Tone } from '../terminal.js';
import { counted, figure, listed, moment, selectionText } from '../wording.js';
import { isExempt, isInForce, type ReportLookup } from './lookup.js';
import {
  commitText,
  complianceText,
  coveredText,
  effectCounts,
  enforcementText,
  expiryText,
  identityText,
  isEndingSoon,
  ownerText,
  regionalText,
  rolesTexts,
  stateText,
} from './phrases.js';

const TRAITS: Readonly<
  Record<string, readonly [label: string, has: (assignment: ReportedAssignment, lookup: ReportLookup) => boolean]>
> = {
  failing: ['Non-compliant', ({ compliance }) => (compliance?.nonCompliant ?? 0) > 0],
  off: ['Not enforced', ({ enforcing, enrollments }) => !enforcing && !enrollments?.length],
  exempted: ['With exemptions', (assignment, lookup) => lookup.exemptionsOn(assignment).length > 0],
  acting: ['With an identity', ({ identity }) => identity !== undefined],
  ours: ['Ours', ({ ours }) => ours],
  others: ['Not ours', ({ ours }) => !ours],
};

export function reportAsHtml(lookup: ReportLookup, caveats: readonly Block[]): string {
  const { report, places, title } = lookup;
  const ids = new Map([...report.assignments, ...report.exemptions].map(({ id }, index) => [id, `e${index}`]));
  const tables = new Map<string, number>();
  return renderExplorer({
    title,
    summary: html`<p class="quiet">${lookup.summary}, as of ${moment(report.generatedAt)}.</p>`,
    places,
    branches: branchesOf(lookup, ids),
    counting: 'in force',
    looksBeneath: false,
    facets: facetsOf(lookup),
    lead: blocksAsHtml(caveats),
    content: [
      sectionOf(
        'Assignments',
        report.assignments.map((each) => assignmentEntry(each, ids.get(each.id), lookup, tables)),
      ),
      sectionOf(
        'Exemptions',
        report.exemptions.map((each) => exemptionEntry(each, ids.get(each.id), lookup)),
      ),
    ],
  });
}

function branchesOf(lookup: ReportLookup, ids: ReadonlyMap<string, string>): Branch[] {
  const { coverage, exemptions } = lookup.report;
  const exemptionsAt = groupBy(exemptions, ({ scope }) => idKey(scope));
  return coverage.map((each) => {
    const assignments = lookup.changesAt(each).map((atScope): Placement => {
      const text = stateText(atScope);
      const rows = lookup
        .assignment(atScope)
        .policies.flatMap(({ referenceId }, row) => (isExempt(atScope, referenceId) ? row : []));
      return {
        entry: ids.get(atScope.assignmentId) ?? '',
        home: atScope.inheritedFrom === undefined,
        tag: text === undefined ? undefined : { text, tone: 'warning' },
        waived: isInForce(atScope) ? rows : 'all',
      };
    });
    const here = each === coverage[0] ? lookup.places.tree.lineage(each.scope) : [idKey(each.scope)];
    const exemptions = here
      .flatMap((key) => exemptionsAt.get(key) ?? [])
      .map(({ id }) => ({ entry: ids.get(id) ?? '' }));
    const count = each.standings.filter(isInForce).length;
    const remarks = each.standings.flatMap(({ assignmentId, compliance }) =>
      compliance ? [[ids.get(assignmentId), remarkOn(compliance)]] : [],
    );
    return {
      id: each.scope,
      parent: each.parent,
      count,
      placements: [...assignments, ...exemptions],
      remarks: Object.fromEntries(remarks),
    };
  });
}

function facetsOf(lookup: ReportLookup): Facet[] {
  const { assignments } = lookup.report;
  const effects = effectCounts(assignments.flatMap(({ policies }) => policies));
  const traits = Object.entries(TRAITS).filter(([, [, has]]) => assignments.some((each) => has(each, lookup)));
  return [
    { name: 'effect', label: 'Effect', options: effects.map(({ effect }) => [effect, effect]) },
    { name: 'trait', label: 'State', options: traits.map(([name, [label]]) => [name, label]) },
  ];
}

/** `tables` numbers the lists of policies so far. Only the first entry with a list holds it, which keeps the page small. */
function assignmentEntry(
  assignment: ReportedAssignment,
  id: string | undefined,
  lookup: ReportLookup,
  tables: Map<string, number>,
): Markup {
  const { name, displayName, description, scope, policies, compliance } = assignment;
  const enforcement = enforcementText(assignment);
  const traits = Object.entries(TRAITS).flatMap(([trait, [, has]]) => (has(assignment, lookup) ? trait : []));
  const known = tables.size;
  const table = memoize(tables, JSON.stringify(policies), () => known);
  const effects = effectCounts(policies).map(({ effect, count }) =>
    tagOf(policies.length > 1 ? `${figure(count)} ${effect}` : effect, toneOf(effect)),
  );
  const owner = ownerText(assignment);
  const remark = compliance && remarkOn(compliance);
  return html`<li id="${id}" data-entry data-trait="${traits.join(' ')}"><details>
    <summary><div class="spread">
    <div><div class="strong">${displayName || name}</div>
    <div class="quiet small">${name} · <span class="standing origin">at</span> ${lookup.places.name(scope)}${owner && ` · ${owner}`} <span class="standing remark ${remark?.tone}">${remark?.text}</span></div></div>
    <div class="tags"><span class="standing tag" hidden></span>${enforcement && tagOf(enforcement, 'warning')}<span class="effects">${effects}</span></div>
    </div></summary>
    <div class="inside">
    ${description && html`<p>${description}</p>`}
    ${factsOf(assignment, lookup)}
    <div data-rows="${table}"${table === known && html` data-table="${table}"`}>${table === known && policyTable(policies)}</div>
    </div></details></li>`;
}

function factsOf(assignment: ReportedAssignment, lookup: ReportLookup): Markup {
  const { places, report } = lookup;
  const { policyId, parameters, notScopes, resourceSelectors, identity, unread } = assignment;
  const exemptions = lookup.exemptionsOn(assignment);
  const facts: [string, readonly Content[]][] = [
    ['Assigns', [nameOf(policyId)]],
    ['Parameters', Object.entries(parameters).map(([name, value]) => `${name}: ${valueText(value)}`)],
    ['Leaves out', notScopes.length > 0 ? [listed(notScopes.map((scope) => places.name(scope)))] : []],
    ['Enrolled', (assignment.enrollments ?? []).map((each) => `${places.name(each.scope)}: ${coveredText(each)}`)],
    ['Only for', resourceSelectors.length > 0 ? [selectionText(resourceSelectors)] : []],
    [
      'Exemptions',
      exemptions.map(
        (each) => `${places.object(each.id)}: ${coveredText(each)}; ${expiryText(each, report.generatedAt)}`,
      ),
    ],
    ['Identity', identity ? [identityText(identity)] : []],
    ['Roles', identity?.roles.length === 0 ? [tagOf('none', 'warning')] : identity ? rolesTexts(identity, places) : []],
    ['Commit', assignment.commit ? [assignment.commit] : []],
    ['Unread', unread.length > 0 ? [`${counted(unread.length, 'policy')}: ${listed(unread.map(nameOf))}`] : []],
  ];
  return html`<dl class="facts">${facts.map(
    ([term, lines]) =>
      lines.length > 0 && html`<dt>${term}</dt><dd>${lines.map((line) => html`<div>${line}</div>`)}</dd>`,
  )}</dl>`;
}

function policyTable(policies: readonly ReportedPolicy[]): Markup {
  const columns = ['Policy', 'Reference', 'Effect'];
  const rows = policies.map((policy) => {
    const effect = effectName(policy.effect);
    return html`<tr data-effect="${effect}"><td>${policy.displayName}</td><td class="quiet small">${
      policy.referenceId ?? nameOf(policy.id)
    }</td><td>${tagOf(effect, toneOf(effect))} ${regionalText(policy)}</td></tr>`;
  });
  return html`<table><thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead><tbody>${rows}</tbody></table>`;
}

function exemptionEntry(
  exemption: ReportedExemption,
  id: string | undefined,
  { places, report }: ReportLookup,
): Markup {
  const { name, displayName, description, category, expired, assignmentId } = exemption;
  const tone = expired ? 'bad' : isEndingSoon(exemption, report.generatedAt) ? 'warning' : 'quiet';
  return html`<li id="${id}" data-entry data-trait="exempted ${exemption.ours ? 'ours' : 'others'}" class="leaf"><div class="spread">
    <div><div class="strong">${displayName || name}</div>
    <div class="quiet small">${places.object(exemption.id)} · from ${places.object(assignmentId)}: ${coveredText(exemption)}${!exemption.ours && ' · not ours'}${exemption.commit && ` · ${commitText(exemption)}`}</div>
    ${description && html`<div class="small">${description}</div>`}</div>
    <div class="tags">${tagOf(category)}${tagOf(expiryText(exemption, report.generatedAt), tone)}</div>
    </div></li>`;
}

function remarkOn(compliance: ReportedCompliance): Label {
  return { text: complianceText(compliance), tone: compliance.nonCompliant > 0 ? 'bad' : 'good' };
}

function toneOf(effect: string): Tone {
  if (effect.startsWith('Deny')) return 'bad';
  if (effect.startsWith('Audit')) return 'changed';
  return ['DeployIfNotExists', 'Modify', 'Append', 'Mutate'].includes(effect) ? 'good' : 'quiet';
}
