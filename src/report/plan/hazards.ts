import { groupBy } from '../../model/collections.js';
import { managementGroupScope, parseObjectId } from '../../model/ids.js';
import { getPath, isJsonArray, isJsonObject, type Json } from '../../model/json.js';
import { roleName } from '../../model/roles.js';
import type { FieldDiff, Hazard } from '../../plan/plan.js';
import type { Block, Item, Line } from '../document/blocks.js';
import type { Places } from '../places.js';
import { plainJson } from '../terminal.js';
import { counted, listed, shortened } from '../wording.js';
import { type Detail, fitLines } from './detail.js';
import { diffLines } from './diff-lines.js';

const GROUP_PREFIX = new RegExp(`(?<= )${managementGroupScope('')}(?=[^/\\s]+(\\s|$))`, 'gi');
const LONE_GUID = /(?<= )[0-9a-f-]{36}(?![\w-])/gi;

function openHazards(hazards: readonly Hazard[]): Hazard[] {
  return hazards.filter(({ accepted }) => !accepted);
}

/** `--allow gap,drift`: what lets an apply past these hazards. */
export function allowFlag(hazards: readonly Hazard[]): string {
  return `--allow ${[...new Set(hazards.map(({ kind }) => kind))].join(',')}`;
}

export function isWeakening({ kind }: Hazard): boolean {
  return kind === 'weaken';
}

/** All but `weaken`, the open ones first. */
export function otherHazards(hazards: readonly Hazard[]): Hazard[] {
  return hazards.filter((each) => !isWeakening(each)).sort((a, b) => Number(a.accepted) - Number(b.accepted));
}

/** Those, with the standing answers that would accept them. */
export function hazardBlocks(hazards: readonly Hazard[], places: Places, detail: Detail): Block[] {
  const ordered = otherHazards(hazards);
  const [shown, cut] = [ordered.slice(0, detail.hazards), ordered.slice(detail.hazards)];
  const notice: Block = {
    type: 'paragraph',
    tone: 'warning',
    text: `Not shown, for lack of room: ${kindsCounted(cut)}.`,
  };
  return [
    { type: 'list', title: 'Hazards', items: shown.map((hazard) => hazardItem(hazard, places, detail)) },
    ...(cut.length > 0 ? [notice] : []),
    ...answerBlocks(shown),
  ];
}

export function answerBlocks(hazards: readonly Hazard[]): Block[] {
  const answers = [...new Set(openHazards(hazards).flatMap(standingAnswer))];
  if (answers.length === 0) return [];
  return [
    { type: 'paragraph', text: 'To accept these for good, add to edict.yaml:' },
    { type: 'listing', lines: ['allow:', ...answers].map((text) => ({ text })) },
  ];
}

/** The one sentence about hazards that is never left out. */
export function hazardWarning(hazards: readonly Hazard[]): Block[] {
  const open = openHazards(hazards);
  if (open.length === 0) return [];
  const others = open.filter((each) => !isWeakening(each));
  const needs = [
    ...(others.length > 0 ? [allowFlag(others)] : []),
    ...(others.length < open.length ? ['a review (a yes at the prompt, or a saved plan) or --allow weaken'] : []),
  ];
  return [
    {
      type: 'paragraph',
      tone: 'warning',
      text: `This plan has ${kindsCounted(open)}. Applying it needs ${needs.join(', and ')}`,
    },
  ];
}

function kindsCounted(hazards: readonly Hazard[]): string {
  return listed(
    [...groupBy(hazards, ({ kind }) => kind)].map(([kind, group]) => counted(group.length, `${kind} hazard`)),
  );
}

export function answerTo(hazard: Hazard): Pick<Item, 'mark' | 'aside'> {
  return hazard.accepted ? { mark: '✓', aside: 'accepted in edict.yaml' } : { mark: '!', aside: allowFlag([hazard]) };
}

export function hazardItem(hazard: Hazard, places: Places, { width, hazardLines }: Detail): Item {
  const { kind, message, remedy, accepted } = hazard;
  // With the names that people know, where the message has IDs.
  const headline = message.replace(GROUP_PREFIX, '').replace(LONE_GUID, (name) => places.policy(name));
  return {
    ...answerTo(hazard),
    text: shortened(`${kind}: ${places.titled(headline)}`, width),
    notes: remedy && !accepted ? [remedy] : [],
    lines: fitLines(detailLines(hazard, places), hazardLines, width),
  };
}

function detailLines({ kind, details }: Hazard, places: Places): Line[] {
  if (details === undefined) return [];
  const edits = getPath(details, 'edits');
  if (kind === 'drift' && isJsonArray(edits)) {
    if (edits.length === 0) return [];
    return [
      { text: 'From what the files say to what Azure holds:' },
      ...edits.flatMap((edit) => editLines(edit, places)),
    ];
  }
  const rules = getPath(details, 'rules');
  if (kind === 'gap' && isJsonArray(rules))
    return rules.length > 1 ? rules.map((rule) => ({ text: String(rule) })) : [];
  return JSON.stringify(details, undefined, 2)
    .split('\n')
    .map((text) => ({ text }));
}

function editLines(edit: Json, places: Places): Line[] {
  return isJsonObject(edit)
    ? diffLines({ path: edit.path as FieldDiff['path'], before: edit.files, after: edit.live }, places)
    : [];
}

/** A hazard of the plan as a whole has none. */
function standingAnswer({ kind, objectId, role }: Hazard): string[] {
  const object = parseObjectId(objectId ?? '');
  if (object === undefined) return [];
  const caution = kind === 'drift' ? '  # also undoes every later edit, unasked' : '';
  const limit = role === undefined ? '' : `, role: ${yamlText(roleName(role))}`;
  return [`  - { hazard: ${kind}, ${object.kind}: ${yamlText(object.name)}${limit} }${caution}`];
}

function yamlText(text: string): string {
  const isBare = /^[a-z][\w-]*( [\w-]+)*$/i.test(text) && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(text);
  return isBare ? text : plainJson(text);
}
