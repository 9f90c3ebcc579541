import type { Diagnostics } from '../model/diagnostic-list.js';
import { ROOT_FORMS, rootScope } from '../project/settings.js';
import { LONGEST_STAMPED_NAME } from '../project/shapes/settings.js';
import { halt } from './outcome.js';

const PLAIN_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u;

/** Refuses names that would not do in a stamp. */
export function checkNames(names: Readonly<Record<string, string | undefined>>, diagnostics: Diagnostics): void {
  for (const [what, name] of Object.entries(names)) {
    if (name === undefined || (PLAIN_NAME.test(name) && name.length <= LONGEST_STAMPED_NAME)) continue;
    const remedy = `Use up to ${LONGEST_STAMPED_NAME} letters, digits, hyphens and dots.`;
    diagnostics.push({
      severity: 'error',
      code: 'invalid-option',
      message: `The ${what} cannot be "${name}".`,
      remedy,
    });
  }
}

export function checkedRoot(written: string, diagnostics: Diagnostics): string {
  const root = rootScope(written);
  if (root !== undefined) return root;

  diagnostics.push({
    severity: 'error',
    code: 'invalid-option',
    message: `"${written}" cannot be a root.`,
    remedy: ROOT_FORMS,
  });
  halt();
}
