// The settings that a tenant does not state.
import { randomBytes } from 'node:crypto';
import { compareText, groupBy } from '../model/collections.js';
import { nameOf } from '../model/ids.js';
import { hasIdentity } from '../model/kinds/assignment.js';
import type { PolicyObject } from '../model/kinds/index.js';
import { slug } from './file-names.js';

const LONGEST_STEM = 64;

/** Two projects with one owner would delete each other's objects, and the other may not have been deployed yet. */
export function newOwner(name: string): string {
  return `${slug(name).slice(0, LONGEST_STEM)}-${randomBytes(4).toString('hex')}`;
}

export function newOwnerFor(root: string): string {
  return newOwner(`${nameOf(root)}-policy`);
}

export function commonestLocation(objects: readonly PolicyObject[]): string | undefined {
  const locations = objects.flatMap((each) => (each.kind === 'assignment' && hasIdentity(each) && each.location) || []);
  const ranked = [...groupBy(locations, (location) => location)].sort(
    ([a, ofA], [b, ofB]) => ofB.length - ofA.length || compareText(a, b),
  );
  return ranked[0]?.[0];
}
