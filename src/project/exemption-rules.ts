import type { ExemptionRules } from '../model/exemption-rules.js';
import type { Located } from './documents/located.js';

/** Each holder has been checked against a shape with the key. A later one's rules replace those of the same name. */
export function readExemptionRules(holders: readonly Located[]): ExemptionRules | undefined {
  const rules = new Map(holders.flatMap((holder) => holder.at('exemptionRules').fields()));
  if (rules.size === 0) return undefined;
  const days = (rules.get('maxDays')?.value ?? {}) as number | ExemptionRules['maxDays'];
  return {
    maxDays: typeof days === 'number' ? { Waiver: days, Mitigated: days } : days,
    widestScope: rules.get('widestScope')?.value as ExemptionRules['widestScope'],
    require: (rules.get('require')?.items() ?? []).map(({ text }) => text),
    never: (rules.get('never')?.items() ?? []).map(({ text, position }) => ({ name: text, position })),
  };
}
