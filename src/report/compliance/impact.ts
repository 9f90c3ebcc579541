import type { Impact, ImpactKind, ImpactTotals, MemberImpact, Unseen } from '../../compliance/impact/result.js';
import { groupBy } from '../../model/collections.js';
import { effectName } from '../../model/kinds/definition.js';
import { type Block, type Item, limited } from '../document/blocks.js';
import type { Places } from '../places.js';
import { counted, figure, listed } from '../wording.js';
import { blockersText, memberLabel } from './remediation.js';

export const IMPACT_PHRASES: readonly (readonly [kind: ImpactKind, phrase: string])[] = [
  ['denied', 'newly denied on their next write'],
  ['nonCompliant', 'newly non-compliant'],
  ['remediated', 'to be remediated'],
  ['blocked', 'whose remediation a Deny would block'],
  ['unknown', 'that only Azure can judge'],
];

const MAX_SCOPES = 10;
const MAX_MEMBERS = 20;
const MAX_TYPES = 5;

/** Unless it is to be `whole`, the lesser subscriptions and members are only counted. */
export function impactBlocks(impact: Impact, places: Places, whole: boolean): Block[] {
  const { totals, members, scopes, resources } = impact;
  const grave = members.filter(({ denied, blocked }) => denied ?? blocked).length;
  const most = (count: number): number => (whole ? Infinity : count);
  const byScope = scopes.map((each): Item => ({ text: `${places.name(each.scope)}: ${listed(sharesOf(each))}` }));
  const byMember = members.map((member) => itemOf(member, places));
  const isCut = members.some((member) =>
    IMPACT_PHRASES.some(([kind]) => (member[kind]?.count ?? 0) > (member[kind]?.examples.length ?? 0)),
  );
  return [
    { type: 'paragraph', text: impactSummary(impact), tone: totals.denied > 0 ? 'warning' : 'strong' },
    { type: 'list', items: limited(byMember, most(Math.max(grave, MAX_MEMBERS)), 'policy') },
    { type: 'list', title: 'Impact by subscription', items: limited(byScope, most(MAX_SCOPES), 'subscription') },
    ...impactCaveats(impact, most(MAX_TYPES)),
    ...(isCut
      ? [
          {
            type: 'paragraph',
            tone: 'quiet',
            text: `--impact-out FILE lists all ${counted(resources.length, 'resource')}.`,
          } as const,
        ]
      : []),
  ];
}

export function impactSummary({ evaluated, totals, unseen, incomplete }: Impact): string {
  const findings = [...sharesOf(totals), ...(incomplete ? ['more may be affected, as a read failed'] : [])];
  const outcome = findings.length > 0 ? listed(findings) : 'none is affected';
  const caveat = unseen.length > 0 ? ' Others could not be seen.' : '';
  return `Impact on ${counted(evaluated, 'existing resource')}: ${outcome}.${caveat}`;
}

/** What was not seen, and what was assumed. */
export function impactCaveats({ unseen, assumptions }: Impact, most: number): Block[] {
  const typeText = ({ type, effects }: Unseen): string =>
    `${type === '*' ? 'rules that name no type' : type} (${effects.map(effectName).join(', ')})`;
  const items = [...groupBy(unseen, ({ reason }) => reason)].map(
    ([reason, group]): Item => ({ mark: '!', text: `${listed(group.map(typeText), most)}: ${reason}.` }),
  );
  const guesses = `This rests on ${counted(assumptions.length, 'assumption')}. ${assumptions.slice(0, 3).join(' ')}`;
  return [
    { type: 'list', title: 'Not seen', items },
    ...(assumptions.length > 0 ? [{ type: 'paragraph', text: guesses, tone: 'quiet' } as const] : []),
  ];
}

function sharesOf(totals: Partial<ImpactTotals>): string[] {
  return IMPACT_PHRASES.flatMap(([kind, phrase]) => (totals[kind] ? `${figure(totals[kind])} ${phrase}` : []));
}

function itemOf(member: MemberImpact, places: Places): Item {
  const kinds = IMPACT_PHRASES.flatMap(([kind]) =>
    member[kind] && kind !== 'blocked' ? { kind, ...member[kind] } : [],
  );
  // The kinds mostly concern the same resources, so the examples of the gravest will do.
  const { count = 0, examples = [] } = member.denied ?? member.blocked ?? kinds[0] ?? {};
  const rest = count > examples.length ? [{ text: `and ${figure(count - examples.length)} more` }] : [];
  return {
    mark: (member.denied ?? member.blocked) ? '!' : '~',
    text: memberLabel(member, places),
    aside: effectName(member.effect),
    notes: [
      listed(sharesOf(Object.fromEntries(kinds.map((each) => [each.kind, each.count])))),
      ...blockersText(member.blockedBy, places),
    ],
    lines: [...examples.map(({ resourceId, reason }) => ({ text: `${places.name(resourceId)}: ${reason}` })), ...rest],
  };
}
