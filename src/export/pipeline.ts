// Fills a pipeline's template. What follows its last top-level key is written once for each environment.
import { shippedFile } from './shipped.js';

/** Where each service looks for a pipeline, from the top of the repository. */
export const PIPELINE_FILES = { github: '.github/workflows/edict.yml', 'azure-pipelines': 'azure-pipelines.yml' };

export type PipelineService = keyof typeof PIPELINE_FILES;

const ALL = '(all)';

/** An environment, and what ends the names of its jobs. */
interface Stage {
  readonly name: string;
  readonly suffix: string;
}

const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/**
 * When an environment is planned: in a pull request, when a run by hand names it, or once the one before is up to date.
 * An approval that runs out skips its job, so a skipped apply counts only if its plan had no changes.
 */
const PLAN_RULES: Readonly<
  Record<PipelineService, (stage: Stage, earlier?: string) => { NEEDS: string[]; CONDITION: string }>
> = {
  github({ name, suffix }, earlier) {
    const isNext = `needs.plan${earlier}.result == 'success' && (needs.plan${earlier}.outputs.pending != 'true' || needs.apply${earlier}.result == 'success')`;
    const inTurn = `(!inputs.environment || inputs.environment == '${ALL}')${earlier === undefined ? '' : ` && ${isNext}`}`;
    const isOurs = 'github.event.pull_request.head.repo.full_name == github.repository';
    const merged = `github.event_name != 'pull_request' && (inputs.environment == ${quoted(name)} || ${inTurn})`;
    return {
      NEEDS: [`check${suffix}`, ...(earlier === undefined ? [] : [`plan${earlier}`, `apply${earlier}`])],
      CONDITION: `!cancelled() && needs.check${suffix}.result == 'success' && (${isOurs} || ${merged})`,
    };
  },
  'azure-pipelines'({ name }, earlier) {
    const isChosen = (choice: string): string => `eq(variables['CHOSEN'], ${quoted(choice)})`;
    const isApplied = `or(ne(dependencies.plan${earlier}.outputs['plan.plan.pending'], 'true'), succeeded('apply${earlier}'))`;
    const inTurn =
      earlier === undefined ? isChosen(ALL) : `and(${isChosen(ALL)}, succeeded('plan${earlier}'), ${isApplied})`;
    const isDue = `or(eq(variables['Build.Reason'], 'PullRequest'), ${isChosen(name)}, ${inTurn})`;
    return {
      NEEDS: earlier === undefined ? [] : [`plan${earlier}`, `apply${earlier}`],
      CONDITION: `and(not(canceled()), ne(variables['Build.Reason'], 'Schedule'), ${isDue})`,
    };
  },
};

export async function pipelineText(
  service: PipelineService,
  environments: readonly string[],
  values: Readonly<Record<string, string>>,
): Promise<string> {
  const [head = '', body = ''] = (await shippedFile(`templates/${service}.yml`)).split(/(?<=^(?:jobs|stages):\r?\n)/m);
  const words = environments.map((name) => name.toLowerCase().replace(/\W/g, '_'));
  const stages = environments.map((name, at): Stage => {
    const number = words.indexOf(words[at] ?? '') === at ? '' : `_${at + 1}`;
    return { name, suffix: environments.length > 1 ? `_${words[at]}${number}` : '' };
  });
  const bodies = stages.map((stage, at) =>
    filled(body.replaceAll('__SUFFIX__', stage.suffix), {
      ENVIRONMENT: stage.name,
      ...PLAN_RULES[service](stage, stages[at - 1]?.suffix),
    }),
  );
  return filled(head, { ...values, CHOICES: [ALL, ...environments] }) + bodies.join('\n');
}

function filled(template: string, values: Readonly<Record<string, unknown>>): string {
  return template.replace(/__([A-Z]+)__/g, (_, key: string) => JSON.stringify(values[key]));
}
