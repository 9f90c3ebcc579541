import { isBuiltIn, nameOf, parseObjectId } from '../../model/ids.js';
import { isJsonObject, type Json } from '../../model/json.js';
import type { FieldDiff } from '../../plan/plan.js';
import type { Line, Mark } from '../document/blocks.js';
import type { Places } from '../places.js';

/** Past this, a value is laid out over several lines. */
const LONGEST_INLINE = 140;

export function diffLines({ path, before, after }: FieldDiff, places: Places): Line[] {
  const field = pathText(path);
  if (before !== undefined && after !== undefined) {
    const [was, is] = [valueText(before), valueText(after)];
    const both = fromTo(was, is);
    if (both.length <= LONGEST_INLINE) return [{ mark: '~', text: `${field}: ${both}` }];
    return valueLines('-', field, before, was).concat(valueLines('+', field, after, is));
  }
  const [mark, value] = after === undefined ? (['-', before ?? null] as const) : (['+', after] as const);
  const member = path.length === 2 && path[0] === 'members' ? memberText(value, places) : undefined;
  return member
    ? [{ mark, text: `${field}: ${member}` }]
    : valueLines(mark, field, value, briefText(path, value, places));
}

/** `policyRule.if.allOf[0].equals`, `metadata["cost centre"]`. */
export function pathText(path: FieldDiff['path']): string {
  return path
    .map((key, index) => {
      if (typeof key === 'number' || !/^[\w()-]+$/.test(key)) return `[${JSON.stringify(key)}]`;
      return index === 0 ? key : `.${key}`;
    })
    .join('');
}

export function valueText(value: Json | undefined): string {
  if (value === undefined) return 'unset';
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (!isJsonObject(value)) return `[${value.map(valueText).join(', ')}]`;
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([key, each]) => `${JSON.stringify(key)}: ${valueText(each)}`).join(', ')}}`;
}

export function transitionText(before: Json | undefined, after: Json | undefined): string {
  return fromTo(valueText(before), valueText(after));
}

function fromTo(before: string, after: string): string {
  return `${before} → ${after}`;
}

function valueLines(mark: Mark, field: string, value: Json, inline = valueText(value)): Line[] {
  if (typeof value !== 'object' || inline.length <= LONGEST_INLINE) return [{ mark, text: `${field}: ${inline}` }];
  return `${field}: ${JSON.stringify(value, undefined, 2)}`.split('\n').map((text) => ({ mark, text }));
}

/** A reference that is only added or removed goes by its name. One that changes shows both IDs whole. */
function briefText(path: FieldDiff['path'], value: Json, places: Places): string | undefined {
  if (path.length !== 1 || typeof value !== 'string') return undefined;
  if (path[0] === 'policyAssignmentId') return places.object(value);
  return path[0] === 'policyDefinitionId' ? policyText(value, places) : undefined;
}

function policyText(id: string, places: Places): string {
  const name = nameOf(id);
  const title = isBuiltIn(id) && places.title(name) && places.policy(name);
  return [isBuiltIn(id) && 'built-in', parseObjectId(id)?.kind === 'set' && 'set', name, title]
    .filter(Boolean)
    .join(' ');
}

/** A whole member on one line, however long: adding one to a set is one line of the plan. */
function memberText(member: Json, places: Places): string | undefined {
  if (!isJsonObject(member) || typeof member.policyDefinitionId !== 'string') return undefined;
  const { policyDefinitionId, parameters, ...rest } = member;
  const settings = [...Object.entries(isJsonObject(parameters) ? parameters : {}), ...Object.entries(rest)];
  const given = settings.map(([name, value]) => `${name}: ${valueText(value)}`).join(', ');
  return policyText(policyDefinitionId, places) + (given && ` (${given})`);
}
