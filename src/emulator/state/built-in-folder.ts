import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { decodeText } from '../../disk/decoding.js';
import { idKey, nameOf } from '../../model/ids.js';
import { isJsonArray, isJsonObject, type Json } from '../../model/json.js';
import type { Policy, PolicyProperties } from '../bodies.js';
import { EmulatorError, messageOf } from '../errors.js';
import { parseJsonText } from '../json-text.js';
import { builtInBody } from './built-ins.js';

const REMEDY = 'Name the built-in-policies folder of a checkout of Azure/azure-policy.';

/** Parsing takes most of the start-up, so a file that has not changed is parsed once in a process. */
const parsedFiles = new Map<string, { readonly mark: string; readonly policies: readonly Policy[] }>();

function policiesIn(content: Json, path: string): Policy[] {
  if (isJsonArray(content)) return content.flatMap((item) => policiesIn(item, path));
  if (!isJsonObject(content) || !isJsonObject(content.properties)) return [];
  const { id, name, properties } = content;
  if (!isJsonObject(properties.policyRule) && !isJsonArray(properties.policyDefinitions)) return [];
  const nameInId = typeof id === 'string' ? nameOf(id.replace(/\/versions\/[^/]+$/i, '')) : undefined;
  const ownName = nameInId ?? (typeof name === 'string' ? name : basename(path, '.json'));
  return [builtInBody(ownName, properties as PolicyProperties)];
}

function readPolicies(path: string): readonly Policy[] {
  const { mtimeMs, size } = statSync(path);
  const mark = `${mtimeMs}/${size}`;
  const earlier = parsedFiles.get(path);
  if (earlier?.mark === mark) return earlier.policies;
  const policies = policiesIn(parseJsonText(decodeText(readFileSync(path)), path), path);
  parsedFiles.set(path, { mark, policies });
  return policies;
}

function readFolder(folder: string): Policy[] {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => /\.json$/i.test(name));
  const isGovernment = (name: string): boolean => /(^|[\\/])Azure Government[\\/]/i.test(name);
  const read = (names: string[]): Policy[] => names.sort().flatMap((name) => readPolicies(join(folder, name)));
  const inPublicCloud = read(files.filter((name) => !isGovernment(name)));
  const taken = new Set(inPublicCloud.map(({ id }) => idKey(id)));
  return [...inPublicCloud, ...read(files.filter(isGovernment)).filter(({ id }) => !taken.has(idKey(id)))];
}

/** Every body in the folder. A name that the public cloud has is not taken from the Government folders. */
export function readBuiltIns(folder: string): Policy[] {
  let policies: Policy[];
  try {
    policies = readFolder(resolve(folder));
  } catch (error) {
    const message = `Cannot read the built-ins in ${folder}: ${messageOf(error)}`;
    throw new EmulatorError('built-ins-unreadable', message, REMEDY, error);
  }
  if (policies.length === 0) throw new EmulatorError('built-ins-empty', `${folder} holds no built-ins.`, REMEDY);
  return policies;
}
