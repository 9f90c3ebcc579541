// The settings that a tenant does not state.
import { compareText, groupBy } from '../model/collections.js';
import { nameOf } from '../model/ids.js';
import type { Live } from '../model/live.js';
import { hasIdentity, type PolicyObject } from '../model/objects.js';
import { stampOf } from '../model/stamp.js';
import { slug } from './file-names.js';

/** Two projects with one owner would delete each other's objects. */
export function unusedOwner(wish: string, tenants: readonly Live[]): string {
  const used = new Set(tenants.flatMap(({ objects }) => [...objects.values()].map((each) => stampOf(each)?.owner)));
  const stem = slug(wish);
  let owner = stem;
  for (let count = 2; used.has(owner); count++) owner = `${stem}-${count}`;
  return owner;
}

export function ownerFor(root: string): string {
  return `${nameOf(root)}-policy`;
}

export function commonestLocation(objects: readonly PolicyObject[]): string | undefined {
  const locations = objects.flatMap((each) => (each.kind === 'assignment' && hasIdentity(each) && each.location) || []);
  const ranked = [...groupBy(locations, (location) => location)].sort(
    ([a, ofA], [b, ofB]) => ofB.length - ofA.length || compareText(a, b),
  );
  return ranked[0]?.[0];
}
