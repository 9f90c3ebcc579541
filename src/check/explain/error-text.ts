// Finds what a `RequestDisallowedByPolicy` error says, however a tool has wrapped and escaped it. A pasted error is seldom
// whole JSON, so each value is sought by its key.

import { stripVTControlCharacters } from 'node:util';
import type { Finding } from '../../language/policy/index.js';
import { uniqueBy } from '../../model/collections.js';
import { idKey } from '../../model/ids.js';
import { getPath, type Json, objectsIn, sameText, textIn } from '../../model/json.js';
import { parseJson } from '../../project/documents/json.js';

export interface Denial {
  /** The resource's name. */
  readonly resource?: string;
  readonly isDeletion?: boolean;
  /** Absent where the error holds only `message`. */
  readonly assignmentId?: string;
  readonly definitionId?: string;
  readonly referenceId?: string;
  readonly policy?: string;
  /** The assignments' own, as the error quotes them. */
  readonly message?: string;
  readonly findings: readonly Finding[];
}

/** What logs and consoles put before each line: a time, a level, a job and step, or a border. */
const LINE_PREFIX =
  /^(?:[^\t\n]*\t[^\t\n]*\t(?=\d{4}-))?(?:\d{4}-\d\d-\d\dT[\d:.]+Z ?)?(?:##\[\w+\])?[ \t]*(?:[│|] ?)?/gm;
const REFUSAL = /Resource\s*['`‘]([^'`’]*)['`’]\s*was\s*disallowed\s*by\s*policy|was\s*disallowed\s*by\s*policy/gi;
const KEYED =
  /["']?\b(policy(?:AssignmentId|DefinitionId|DefinitionReferenceId|DefinitionDisplayName))["']?\s*[:=]\s*["']([^"]*?)["']\s*(?=[,}\n]|$)|["']?(evaluatedExpressions)["']?\s*:\s*(?=\[)|\binfo["']?\s*:\s*\{/gi;
const IDENTIFIED = /"policy(Assignment|Definition)"\s*:\s*\{\s*(?:"name"\s*:\s*"(.*?)"\s*,\s*)?"id"\s*:\s*"([^"]*)"/gis;
const ASSIGNMENT_ID =
  /(?:\/subscriptions|\/providers\/Microsoft\.Management)\/[^\s"']*?\/policyAssignments\/[^\s"',}]+/gi;
const ENTITIES: Readonly<Record<string, string>> = { quot: '"', '#34': '"', apos: "'", '#39': "'", amp: '&' };

/** A console breaks a long line anywhere, so the lines are joined. */
export function plainText(pasted: string): string {
  return stripVTControlCharacters(pasted)
    .replace(/\r\n?/g, '\n')
    .replace(LINE_PREFIX, '')
    .replaceAll('\n', '')
    .replace(/\\+u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/&(quot|#34|apos|#39|amp);/g, (_, name) => ENTITIES[name] ?? '')
    .replace(/\\+[nrt]/g, ' ')
    .replace(/\\+(["'/])/g, '$1');
}

export function denialsIn(text: string): Denial[] {
  const starts = [...text.matchAll(REFUSAL)];
  const parts = starts.map(({ 1: resource, index }, at) => ({
    resource,
    isDeletion: /Deletion\s*of\s*$/i.test(text.slice(Math.max(0, index - 20), index)),
    text: text.slice(index, starts[at + 1]?.index),
  }));
  // Some tools print the details before the message, and a part of an error may have no message.
  const [first] = starts;
  const lead = { ...parts[0], text: text.slice(0, first?.index) };
  const found = [...parts, lead].flatMap(({ resource, isDeletion, text: part }) => {
    const message = /Reasons:\s*['‘](.*?)['’]\s*\.?\s*(?:See\s*error|Policy\s*identifiers|"|$)/is.exec(part)?.[1];
    const named = [...violationsIn(part), ...identifiersIn(part)];
    const bare =
      named.length > 0 || !/RequestDisallowedByPolicy|disallowed\s*by/i.test(text)
        ? []
        : (part.match(ASSIGNMENT_ID) ?? []).map((assignmentId) => ({ assignmentId, findings: [] }));
    const all: Denial[] = [...named, ...bare];
    return (all.length > 0 || part === lead.text ? all : [{ findings: [] }]).map(
      (each): Denial => ({ ...each, resource, isDeletion, message }),
    );
  });
  const isKept = (each: Denial): boolean =>
    !found.some((other) => other !== each && other.resource === each.resource && saysMore(other, each));
  return uniqueBy(found.filter(isKept), ({ resource, assignmentId, definitionId, referenceId }) =>
    `${resource} ${assignmentId} ${definitionId} ${referenceId}`.toLowerCase(),
  );
}

/** An error tells of one denial several times: in its message, in its details, and in each tool's echo of them. */
function saysMore(a: Denial, b: Denial): boolean {
  const keys = ['assignmentId', 'definitionId', 'referenceId'] as const;
  const weightOf = (each: Denial): number => keys.filter((key) => each[key]).length + each.findings.length;
  return keys.every((key) => !b[key] || idKey(a[key] ?? '') === idKey(b[key])) && weightOf(a) > weightOf(b);
}

/** A violation begins with `info`, or else with a key that comes again. */
function violationsIn(text: string): Denial[] {
  const all: Record<string, string>[] = [];
  for (const { 0: whole, 1: key, 2: value, 3: list, index } of text.matchAll(KEYED)) {
    const name = (key ?? list)?.toLowerCase();
    if (name === undefined || name in (all.at(-1) ?? { [name]: '' })) all.push({});
    if (name !== undefined) (all.at(-1) as Record<string, string>)[name] = value ?? text.slice(index + whole.length);
  }
  return all
    .filter((each) => each.policyassignmentid)
    .map((each) => ({
      assignmentId: each.policyassignmentid,
      definitionId: each.policydefinitionid,
      referenceId: each.policydefinitionreferenceid || undefined,
      policy: each.policydefinitiondisplayname,
      findings: findingsIn(each.evaluatedexpressions ?? ''),
    }));
}

function identifiersIn(text: string): Denial[] {
  const all: { assignmentId?: string; definitionId?: string; policy?: string; findings: [] }[] = [];
  for (const [, kind = '', name, id] of text.matchAll(IDENTIFIED)) {
    if (/^a/i.test(kind)) all.push({ assignmentId: id, findings: [] });
    else Object.assign(all.at(-1) ?? {}, { definitionId: id, policy: name });
  }
  return all;
}

/** The text begins with the list, and the parser takes no more than that. */
function findingsIn(text: string): Finding[] {
  return objectsIn(parseJson(text).value as Json).flatMap((each) => {
    const [subject, operator] = [textIn(each, 'path') || textIn(each, 'expression'), textIn(each, 'operator')];
    const [expected, actual] = ['targetValue', 'expressionValue'].map((key) => getPath(each, key));
    if (!subject || !operator || expected === undefined) return [];
    const isCount = /^count$/i.test(textIn(each, 'expressionKind') ?? '');
    return {
      path: '',
      subject: isCount ? `count of ${subject}` : subject,
      operator,
      expected,
      actual: actual ?? undefined,
      holds: /^true$/i.test(String(each.result)),
    };
  });
}

/** An ID as Terraform spells it out, and as everything else does. The last group is what follows the resource group. */
const SCOPE_PATTERNS = [
  /Subscription:\s*"([\da-f-]{36})"(?:\s*Resource\s*Group\s*Name:\s*"([^"]+)")?((?:\s*[\w ]{1,60}:\s*"[^"]*")*)/gi,
  /\/subscriptions\/([\da-f-]{36})(?:\/resourceGroups\/([\w.()-]+)(?=[/?"']))?([^\s"'?]*)/gi,
];

/**
 * The resource group, or else the subscription, that the refused request went to. A log tells of other requests too, so
 * it is the place of the resource's own ID, or else of the deployment, and none if there are several.
 */
export function placeIn(text: string, resource: string | undefined): string | undefined {
  const found = SCOPE_PATTERNS.flatMap((pattern) => [...text.matchAll(pattern)])
    .map(([, guid, group, rest = '']) => ({
      place: `/subscriptions/${guid}${group ? `/resourceGroups/${group}` : ''}`,
      names: [group, ...rest.split(/[/"]/)],
      rest,
    }))
    .filter(({ rest }) => !/\/policy(Assignments|\w*Definitions)\//i.test(rest));
  const own = found.filter(({ names }) => resource !== undefined && names.some((name) => sameText(name, resource)));
  const general = found.filter(({ rest }) => resource === undefined || /^\W*$|\/deployments\//i.test(rest));
  const [only, other] = uniqueBy(own.length > 0 ? own : general, ({ place }) => idKey(place));
  return other === undefined ? only?.place : undefined;
}
