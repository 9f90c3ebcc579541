// The commands that compare the files with Azure, and make Azure follow.

import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import type { ApplyOptions, ApplyResult } from '../../actions/apply.js';
import type { PlanOptions } from '../../actions/plan.js';
import { HAZARD_KINDS, type HazardKind } from '../../model/answers.js';
import type { ObjectKind } from '../../model/ids.js';
import {
  type CommonFlags,
  defineCommand,
  duration,
  filterList,
  listOf,
  oneOf,
  wholeNumber,
  wordsOf,
  yesOption,
} from '../flags.js';

interface SelectionFlags extends CommonFlags {
  readonly only?: readonly ObjectKind[];
  readonly skip?: readonly string[];
  readonly target?: readonly string[];
  readonly remediate?: boolean;
}

interface PlanFlags
  extends SelectionFlags,
    Pick<PlanOptions, 'out' | 'impact' | 'impactOut' | 'maxDenied' | 'unmanaged'> {
  readonly detailedExitcode?: boolean;
}

interface WriteFlags extends SelectionFlags {
  readonly yes?: boolean;
  readonly allow?: readonly HazardKind[];
  readonly settle?: number;
}

const KINDS: Readonly<Record<string, ObjectKind>> = {
  definitions: 'definition',
  sets: 'set',
  assignments: 'assignment',
  exemptions: 'exemption',
  enrollments: 'enrollment',
  roles: 'grant',
};

export function register(program: Command): void {
  withSelectionFlags(defineCommand(program, 'plan', { summary: 'Show what would change', examples: PLAN_EXAMPLES }))
    .option('--out <file>', 'save the plan, for `edict apply FILE`')
    .option('--detailed-exitcode', 'exit with 2 if changes are pending')
    .option('--unmanaged', 'also list what others have made under the root, and count it as pending')
    .option('--impact', 'evaluate the changes over the resources that exist')
    .option('--impact-out <file>', 'write every affected resource as CSV')
    .option('--max-denied <count>', 'fail if more resources than this are newly denied', wholeNumber())
    .option('--remediate', 'list the tasks that `apply --remediate` would run')
    .action(planCommand);
  withWriteFlags(
    withSelectionFlags(defineCommand(program, 'apply', { summary: 'Make the changes', examples: APPLY_EXAMPLES })),
  )
    .argument('[file]', 'a saved plan')
    .option('--remediate', 'then fix existing resources under what changed, and wait for the outcome')
    .option(
      '--settle <time>',
      'how long an old assignment stays once its successor is written (default: 5m on Azure)',
      duration,
    )
    .action(async (file: string | undefined, flags: WriteFlags) => {
      const { apply } = await import('../../actions/apply.js');
      const planFile = file && resolve(file);
      await writeCommand({ ...flags, yes: flags.yes || file !== undefined }, (options) =>
        apply({ ...options, planFile }),
      );
    });
  withWriteFlags(
    defineCommand(program, 'destroy', {
      summary: 'Remove everything that this project has deployed',
      examples: ['destroy --env dev'],
    }),
  ).action(async (flags: WriteFlags) => writeCommand(flags, (await import('../../actions/destroy.js')).destroy));
}

const PLAN_EXAMPLES = ['plan --env prod --out prod.plan', 'plan --format markdown --detailed-exitcode'];
const APPLY_EXAMPLES = ['apply --env prod --allow privileged-role --settle 30m', 'apply prod.plan'];

function withSelectionFlags(command: Command): Command {
  return command
    .option(
      '--only <kinds>',
      `write only these: ${Object.keys(KINDS).join(', ')}`,
      (text, earlier: ObjectKind[] = []) => [
        ...earlier,
        ...filterList(text).flatMap((each) => wordsOf(oneOf(KINDS))(each)),
      ],
    )
    .option('--skip <names>', 'leave these objects alone', listOf(String))
    .option('--target <names>', 'change only these objects, and what they need', filterList);
}

function withWriteFlags(command: Command): Command {
  const hazard = oneOf(Object.fromEntries(HAZARD_KINDS.map((kind) => [kind, kind])));
  return command
    .addOption(yesOption())
    .addOption(
      new Option('--allow <hazards>', `accept these hazards of the plan: ${HAZARD_KINDS.join(', ')}`).argParser(
        wordsOf(hazard),
      ),
    );
}

async function planCommand(flags: PlanFlags): Promise<void> {
  const [{ EXIT, run }, { plan }, { renderPlanParts }] = await Promise.all([
    import('../run.js'),
    import('../../actions/plan.js'),
    import('../../report/plan/index.js'),
  ]);
  await run(flags, async (invocation) => {
    const { only, skip, target, out, impact, impactOut, maxDenied, remediate, unmanaged } = flags;
    const extras = { out, impact, impactOut, maxDenied, remediate, unmanaged };
    const result = await plan({ ...invocation.options, only, skip, target, ...extras });
    const [body, tally] = await invocation.compute(renderPlanParts(result, flags.format, invocation.style));
    invocation.print(body);
    await invocation.diagnose(result.diagnostics, 'condensed');
    invocation.print(tally);
    const pending = (result.plan?.changes.length ?? 0) + (result.unmanaged?.length ?? 0);
    return result.ok && flags.detailedExitcode && pending > 0 ? EXIT.changesPending : result.ok;
  });
}

async function writeCommand(flags: WriteFlags, act: (options: ApplyOptions) => Promise<ApplyResult>): Promise<void> {
  const [{ run }, { renderPlan, renderPlanParts }, { renderApply }] = await Promise.all([
    import('../run.js'),
    import('../../report/plan/index.js'),
    import('../../report/apply.js'),
  ]);
  await run(flags, async (invocation) => {
    const { only, skip, target, allow, settle, remediate, format, yes } = flags;
    const { style } = invocation;
    let shown: string | undefined;
    const confirm: ApplyOptions['confirm'] = async (planned) => {
      shown = JSON.stringify([planned.plan?.changes, planned.plan?.hazards]);
      invocation.endProgress();
      invocation.scopes = planned.scopes;
      // `confirm` is called only if `weaken` is allowed, or if this review is what answers it.
      const shownPlan = { ...planned, allowed: [...(allow ?? []), 'weaken' as const] };
      // Standard output is kept for the one document that the other formats promise.
      const write = (text: string): void => (format === 'text' ? invocation.print(text) : invocation.interject(text));
      const isSilent = format !== 'text' && yes;
      const textStyle = { ...style, color: style.color && format === 'text' };
      const [body, tally] = isSilent ? [] : await invocation.compute(renderPlanParts(shownPlan, 'text', textStyle));
      if (body) write(body);
      await invocation.diagnose(planned.diagnostics, 'condensed');
      if (tally) write(`${tally}\n`);
      return yes === true || invocation.ask('Make these changes?');
    };
    const result = await act({
      ...invocation.options,
      only,
      skip,
      target,
      allow,
      settle,
      remediate,
      confirm,
      unattended: yes,
    });
    const isShown = shown !== undefined && JSON.stringify([result.plan?.changes, result.plan?.hazards]) === shown;
    if (format === 'text' && result.plan && !isShown) invocation.print(renderPlan(result, format, style));
    await invocation.diagnose(result.diagnostics, 'condensed');
    invocation.print(renderApply(result, format, style));
    return result.ok;
  });
}
