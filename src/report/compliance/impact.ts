import type { Impact, ImpactKind, MemberImpact } from '../../compliance/impact.js';
import { effectName } from '../../model/kinds/definition.js';
import type { Block, Item } from '../document/blocks.js';
import type { Places } from '../places.js';
import { counted, figure, listed } from '../wording.js';
import { memberLabel } from './remediation.js';

const PHRASES: readonly (readonly [kind: ImpactKind, phrase: string])[] = [
  ['denied', 'newly denied on their next write'],
  ['nonCompliant', 'newly non-compliant'],
  ['remediated', 'to be remediated'],
  ['unknown', 'that only Azure can judge'],
];

export function impactBlocks({ evaluated, totals, members, assumptions, incomplete }: Impact, places: Places): Block[] {
  const parts = PHRASES.flatMap(([kind, phrase]) => (totals[kind] > 0 ? `${figure(totals[kind])} ${phrase}` : []));
  const findings = [...parts, ...(incomplete ? ['more may be affected, as a read failed'] : [])];
  const outcome = findings.length > 0 ? listed(findings) : 'none is affected';
  const summary = `Impact on ${counted(evaluated, 'existing resource')}: ${outcome}.`;
  const guesses = `This rests on ${counted(assumptions.length, 'assumption')}. ${assumptions.slice(0, 3).join(' ')}`;
  return [
    { type: 'paragraph', text: summary, tone: totals.denied > 0 ? 'warning' : 'strong' },
    { type: 'list', items: members.map((member) => itemOf(member, places)) },
    ...(assumptions.length > 0 ? [{ type: 'paragraph', text: guesses, tone: 'quiet' } as const] : []),
  ];
}

function itemOf(member: MemberImpact, places: Places): Item {
  const kinds = PHRASES.flatMap(([kind, phrase]) => (member[kind] ? [{ ...member[kind], phrase }] : []));
  // The kinds mostly concern the same resources, so the examples of the gravest will do.
  const { count = 0, examples = [] } = kinds[0] ?? {};
  const rest = count > examples.length ? [{ text: `and ${figure(count - examples.length)} more` }] : [];
  return {
    mark: member.denied ? '!' : '~',
    text: memberLabel(member, places),
    aside: effectName(member.effect),
    notes: [listed(kinds.map((each) => `${figure(each.count)} ${each.phrase}`))],
    lines: [...examples.map(({ resourceId, reason }) => ({ text: `${places.name(resourceId)}: ${reason}` })), ...rest],
  };
}
