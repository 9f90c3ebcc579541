import { memoizeTexts } from './collections.js';
import { isBuiltIn } from './ids.js';
import { getPath } from './json.js';
import type { Policy } from './kinds/index.js';

/** A `definitionVersion`: `N.*.*` or `N.M.*`, optionally ending in `-preview`. */
export interface Pin {
  readonly major: number;
  readonly minor?: number;
}

export function parsePin(text: string): Pin | undefined {
  const [, major, minor] = /^(\d+)\.(\d+|\*)\.\*(?:-preview)?$/i.exec(text) ?? [];
  if (major === undefined) return undefined;
  return { major: Number(major), minor: minor === '*' ? undefined : Number(minor) };
}

const numbersOf = memoizeTexts((version): readonly number[] =>
  version.split('.', 3).map((part) => Number.parseInt(part, 10) || 0),
);

export function isPreview(version: string): boolean {
  return /-preview$/i.test(version);
}

/** Sorts the newest first, and a release before the preview of the same number. */
export function newestFirst(a: string, b: string): number {
  const [left, right] = [numbersOf(a), numbersOf(b)];
  const differences = [0, 1, 2].map((index) => (right[index] ?? 0) - (left[index] ?? 0));
  return differences.find((difference) => difference !== 0) ?? Number(isPreview(a)) - Number(isPreview(b));
}

export function majorOf(version: string): number {
  return numbersOf(version)[0] ?? 0;
}

/** The `-preview` suffix is ignored: Microsoft's own sets disagree with their members about it. */
export function matchesPin(version: string, pin: Pin): boolean {
  const [major, minor] = numbersOf(version);
  return major === pin.major && (pin.minor === undefined || minor === pin.minor);
}

/** An API that predates versions shows a built-in's only in its metadata. */
export function versionOf({ id, properties: { version, metadata } }: Policy): string {
  const label = version === undefined && isBuiltIn(id) ? getPath(metadata, 'version') : undefined;
  return version ?? (typeof label === 'string' ? label : '1.0.0');
}

/** Every version that Azure says it has of a policy, newest first. */
export function listedVersions(policy: Policy): readonly string[] {
  return [versionOf(policy), ...(policy.properties.versions ?? [])].sort(newestFirst);
}

/** The pin that follows a version's major. */
export function majorPin(version: string): string {
  return `${majorOf(version)}.*.*${isPreview(version) ? '-preview' : ''}`;
}

/** Whether Azure gave a built-in without saying which versions it has. */
export function isUnversioned({ id, properties }: Policy): boolean {
  return properties.version === undefined && isBuiltIn(id);
}

/** The versions that Azure keeps of a custom policy beside its current one. */
export function olderVersionsOf(policy: Policy): string[] {
  return (policy.properties.versions ?? []).filter((version) => newestFirst(version, versionOf(policy)) !== 0);
}
