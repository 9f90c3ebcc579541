import { plainJson } from './terminal.js';

/** Rises when a field is removed or changes its meaning, but not when one is added. See docs/json.md. */
const FORMAT_VERSION = 1;

/** A command's result as JSON. `command` tells a reader which fields to expect. */
export function renderJson(command: string, result: object): string {
  return `${plainJson({ formatVersion: FORMAT_VERSION, command, ...result }, 2)}\n`;
}
