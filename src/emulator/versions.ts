import type { Policy } from './bodies.js';

export const FIRST_VERSION = '1.0.0';

function numbersOf(version: string): number[] {
  return version.split('.').map((part) => Number.parseInt(part, 10) || 0);
}

export function isPreview(version: string): boolean {
  return /-preview$/i.test(version);
}

export function isVersion(text: string): boolean {
  return /^\d+\.\d+\.\d+(-[a-z]+)?$/i.test(text);
}

/** A patch cannot be pinned (docs: assignment-structure). */
export function isPin(text: string): boolean {
  return /^\d+\.(\d+|\*)\.\*(-preview)?$/i.test(text);
}

/** Negative when `a` is the newer. */
export function byNewest(a: string, b: string): number {
  const [left, right] = [numbersOf(a), numbersOf(b)];
  for (const place of [0, 1, 2]) {
    const difference = (right[place] ?? 0) - (left[place] ?? 0);
    if (difference !== 0) return difference;
  }
  return Number(isPreview(a)) - Number(isPreview(b));
}

/** `-preview` is not compared: Microsoft's own sets pin released members with it, and previews without. */
export function fitsPin(version: string, pin: string): boolean {
  const [major, minor] = pin.split('.');
  const numbers = numbersOf(version);
  return numbers[0] === Number(major) && (minor === '*' || numbers[1] === Number(minor));
}

export function versionOf(policy: Policy): string {
  return policy.properties.version ?? FIRST_VERSION;
}

/** What the service fills in when no pin is sent: the latest major (Azure/azure-powershell#27831). */
export function defaultPin(policy: Policy | undefined): string {
  const version = policy ? versionOf(policy) : FIRST_VERSION;
  return `${numbersOf(version)[0]}.*.*${isPreview(version) ? '-preview' : ''}`;
}

/** As `versions` has them: newest first, once each, with suffixes in capitals. */
export function versionList(versions: readonly string[]): string[] {
  return [...new Set(versions.map((version) => version.toUpperCase()))].sort(byNewest);
}
