import { groupBy } from '../model/collections.js';
import type { Diagnostic } from '../model/diagnostics.js';
import { effectName } from '../model/kinds/definition.js';
import type { Suspension } from '../model/suspension.js';
import type { SuspendedPolicy } from '../suspension/suspend.js';
import { diagnosticsFor } from './diagnostics.js';
import type { Block, Format } from './document/blocks.js';
import { renderDocument, renderJson } from './document/index.js';
import { Places } from './places.js';
import type { ShownPlan } from './plan/result.js';
import { planTitle } from './plan/sections.js';
import { timedEntries } from './plan/timed.js';
import type { Style } from './terminal.js';
import { counted } from './wording.js';

interface Shown extends Pick<ShownPlan, 'ok' | 'environment' | 'scopes'> {
  readonly diagnostics: readonly Diagnostic[];
  readonly status?: 'planned' | 'declined' | 'suspended' | 'resumed';
  readonly suspensions?: readonly Suspension[];
  readonly stops?: readonly SuspendedPolicy[];
  readonly subscriptions?: number;
}

const MAX_NAMED = 8;
const OUTCOMES = {
  planned: undefined,
  declined: 'Nothing was written.',
  suspended: 'Suspended. Azure may take some minutes to honour it. `edict resume` ends it early.',
  resumed: 'Resumed. Azure may take some minutes to enforce it again.',
};

/** With `isShown`, the details were printed before the prompt, so text gives only the outcome. */
export function renderSwitch(
  command: 'suspend' | 'resume',
  result: Shown,
  format: Format,
  style: Style,
  isShown = false,
): string {
  if (format === 'json') return renderJson(command, result);
  const { status, suspensions = [], stops = [], subscriptions = 0 } = result;
  const places = new Places(result.scopes);
  const title = planTitle(result, command === 'suspend' ? 'Suspension' : 'End of a suspension');
  const effects = [...groupBy(stops, ({ effect }) => effect)].map(([effect, some]) => ({
    text: `${effect ? effectName(effect) : 'Effect not read'}: ${places.policies(
      some.map(({ policy }) => policy),
      style.verbose ? Number.POSITIVE_INFINITY : MAX_NAMED,
    )}`,
  }));
  const details: Block[] = [
    ...(format === 'text' ? [{ type: 'heading', text: title } as const] : []),
    {
      type: 'list',
      title: command === 'suspend' ? 'Begins' : 'Ends',
      items: timedEntries(suspensions, 'suspended', places),
    },
    { type: 'list', title: `No longer applied, in ${counted(subscriptions, 'subscription')}`, items: effects },
  ];
  const outcome = status && OUTCOMES[status];
  const blocks: Block[] = [
    ...(status && !(isShown && format === 'text') ? details : []),
    ...(outcome ? [{ type: 'paragraph', tone: 'strong', text: outcome } as const] : []),
    ...diagnosticsFor(format, result.diagnostics),
  ];
  return renderDocument({ title, blocks }, format, style);
}
