// The rules that hold for every kind of object.

import { nameOf, scopeLevel, scopeOf } from '../model/ids.js';
import { isAssignment, type PolicyObject, STAMP_KEY } from '../model/kinds/index.js';
import { MAX_DISPLAY_NAME_CHARACTERS, MAX_NAME_CHARACTERS } from '../model/limits.js';
import type { Owner } from '../model/stamp.js';
import { asWarning, error, type Fault, overLimit, show, showAll, warning } from './fault.js';

const MAX_GROUP_ASSIGNMENT_NAME_CHARACTERS = 24;
const MAX_METADATA_CHARACTERS = 1024;
const MAX_BODY_BYTES = 1_048_576;
/** The stamp's hash, keys and flags. Its owner and the ID in a twin's `twinOf` are measured. */
const FIXED_STAMP_BYTES = 256;

export function envelopeFaults(object: PolicyObject, owner: Owner): Fault[] {
  return [
    ...nameLength(object),
    ...nameCharacters(object),
    ...textLengths(object),
    ...metadataLengths(object),
    ...bodySize(object, owner),
  ];
}

function nameLength(object: PolicyObject): Fault[] {
  const { id } = object;
  const atGroup = isAssignment(object) && scopeLevel(scopeOf(id)) === 'managementGroup';
  return overLimit(nameOf(id).length, 'name', {
    code: 'name-too-long',
    most: atGroup ? MAX_GROUP_ASSIGNMENT_NAME_CHARACTERS : MAX_NAME_CHARACTERS,
    of: atGroup ? 'characters in its name at a management group' : 'characters in its name',
    remedy: 'Shorten the name, and put the longer text in displayName.',
  });
}

function nameCharacters({ id }: PolicyObject): Fault[] {
  // A name with a slash in it spans several segments of the ID.
  const name = id.replace(/^.*?\/providers\/Microsoft\.Authorization\/policy[a-z]+\//is, '');
  const refuse = (cause: string) => [error('name', 'invalid-name', cause, 'Rename it.')];
  const banned = [...new Set(name.match(/[<>*%&:\\?+/#\p{Cc}]/gu))];
  if (banned.length > 0) return refuse(`has ${showAll(banned)} in its name ${show(name)}, which Azure refuses`);
  if (name === '') return refuse('has an empty name');
  if (/[ .]$/.test(name)) return refuse('has a name that ends in a space or a period, which Azure refuses');
  if (!name.includes('.')) return [];
  const cause = "has a period in its name, which Azure's documentation allows but its API specification does not";
  return [warning('name', 'period-in-name', cause, 'If Azure refuses the name, use a hyphen instead.')];
}

function textLengths({ properties }: PolicyObject): Fault[] {
  const limits = [
    ['displayName', MAX_DISPLAY_NAME_CHARACTERS, 'display-name-too-long'],
    ['description', 512, 'description-too-long'],
  ] as const;
  return limits.flatMap(([key, most, code]) =>
    overLimit(properties[key]?.length ?? 0, key, { code, most, of: `characters in its ${key}`, remedy: 'Shorten it.' }),
  );
}

function metadataLengths({ properties }: PolicyObject): Fault[] {
  return Object.entries(properties.metadata ?? {}).flatMap(([key, value]) => {
    if (key === STAMP_KEY) return [];
    const isText = typeof value === 'string';
    const faults = overLimit((isText ? value : JSON.stringify(value ?? null)).length, `metadata.${key}`, {
      code: 'metadata-too-long',
      most: MAX_METADATA_CHARACTERS,
      of: `characters in the metadata property ${show(key)}`,
      remedy: 'Shorten it, or split it over several properties.',
    });
    // How Azure measures a nested value is unknown, and guest configuration policies hold longer ones.
    return isText ? faults : faults.map(asWarning);
  });
}

function bodySize(object: PolicyObject, { owner, environment, root }: Owner): Fault[] {
  const bytes = Buffer.byteLength(JSON.stringify([object, owner, environment, root]));
  return overLimit(bytes + FIXED_STAMP_BYTES, '', {
    code: 'body-too-large',
    most: MAX_BODY_BYTES,
    of: "bytes of compact JSON with Edict's stamp",
    remedy: 'Split it in two.',
  });
}
