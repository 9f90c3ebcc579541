import { resolve } from 'node:path';
import { readAliases } from '../azure/index.js';
import type { DeploymentKind } from '../check/deployment.js';
import { readDeployment } from '../check/files/index.js';
import { type CheckedResource, checkDeployment } from '../check/index.js';
import { type ResourceVerdict, VERDICTS } from '../check/judge.js';
import { reportingTo } from '../compliance/session.js';
import { computeIn, resolveLive, type Session } from '../deploy/session.js';
import { TenantState } from '../effective/state.js';
import { AliasTable, providerListOf } from '../model/aliases.js';
import type { DeclaredProject } from '../model/declared.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import type { Live } from '../model/live.js';
import { Secrets } from '../model/secrets.js';
import { Files } from '../project/documents/files.js';
import { desiredState, validate } from '../validate/index.js';
import { guarded, halt, haltOnFailure, type Result } from './command.js';
import { type ScopeOptions, targetFor, withScope } from './deployment-scope.js';
import { loadProject, projectIfAny } from './project.js';
import { embeddedTenantOf, type Target, targetOf } from './session.js';

export interface CheckOptions extends ScopeOptions {
  /** Bicep, an ARM template, the JSON of a what-if or of a Terraform plan, or resource bodies. */
  readonly file: string;
  /** Where it is deployed: a resource group, a subscription, or a management group, which stands for a new subscription in it. */
  readonly scope: string;
  /** A template's parameters file. */
  readonly parameters?: string;
  /** Take policy as this project's apply would leave it. */
  readonly planned?: boolean;
}

/** Its fields are absent if nothing could be judged. */
export interface CheckResult extends Result {
  readonly kind?: DeploymentKind;
  readonly scope?: string;
  readonly summary?: Readonly<Record<ResourceVerdict, number>>;
  readonly resources?: readonly CheckedResource[];
}

/** Says what policy will do to a deployment. It is not `ok` if a resource is denied or, with `strict`, unknown. It never writes. */
export function check(given: CheckOptions): Promise<CheckResult> {
  return guarded(given, async (diagnostics, options) => {
    if (!options.file || !options.scope)
      throw new EdictError('invalid-option', 'It takes a file and a scope.', {
        remedy: 'Say with --scope where the file is deployed.',
      });
    const project = options.planned ? await loadProject(options, diagnostics) : undefined;
    const target = await targetFor(
      project ? targetOf(project) : (await projectIfAny(options, diagnostics)).target,
      options,
    );
    const context = {
      files: new Files(target.directory, diagnostics),
      diagnostics,
      secrets: options.secrets ?? new Secrets(),
    };
    const deployment =
      readDeployment(resolve(options.file), options.parameters && resolve(options.parameters), context) ?? halt();
    return withScope({ target, project, text: options.scope }, options, diagnostics, async (session, scope) => {
      const aliases = await aliasesFor(target, session, options, diagnostics);
      const stateOf = project
        ? await plannedState(project, session, diagnostics)
        : (live: Live) => new TenantState(live);
      const setting = { scope, cloud: target.cloud, isSnapshot: target.isSnapshot === true, aliases, stateOf };
      const resources = await checkDeployment(deployment, reportingTo(session, diagnostics, options), setting);
      const counts = VERDICTS.map((verdict) => [verdict, resources.filter((each) => each.verdict === verdict).length]);
      const summary = Object.fromEntries(counts) as Record<ResourceVerdict, number>;
      if (aliases === undefined && resources.some(({ findings }) => findings.length > 0))
        diagnostics.note(
          undefined,
          'no-catalog',
          'No catalogue is at hand, so where a rule finds a property is inferred from its name.',
          'Run `edict catalog update --public`.',
        );
      return {
        ok: summary.denied === 0 && !(options.strict && summary.unknown > 0),
        kind: deployment.kind,
        scope,
        summary,
        resources,
      };
    });
  });
}

/** A snapshot has only those that its own policies use, so it gives way to a whole table. */
async function aliasesFor(
  target: Target,
  session: Session,
  options: CheckOptions,
  diagnostics: Diagnostics,
): Promise<AliasTable | undefined> {
  const tenant = await embeddedTenantOf(target, options);
  const { catalog } = session.azure;
  if (tenant === undefined)
    return catalog.aliasesBeside(
      options.aliases === undefined ? await readAliases({ ...session, diagnostics }) : undefined,
    );
  return catalog.aliases ?? (tenant.aliases && new AliasTable(providerListOf(tenant.aliases)));
}

async function plannedState(
  project: DeclaredProject,
  session: Session,
  diagnostics: Diagnostics,
): Promise<(live: Live) => TenantState> {
  const { desired, live, diagnostics: found } = await resolveLive(session, project);
  // Advice on the project is for those who keep it.
  diagnostics.add(
    [...found, ...(await computeIn(session, validate(desired, live)))].filter(({ severity }) => severity === 'error'),
  );
  haltOnFailure(diagnostics);
  return (read) => desiredState(desired, read);
}
