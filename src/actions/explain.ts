import { resolve } from 'node:path';
import { type Denial, denialsIn, placeIn, plainText } from '../check/explain/error-text.js';
import { type Explanation, explanationsOf, type Knowledge } from '../check/explain/index.js';
import { PolicyInForce } from '../check/in-force.js';
import { readScope } from '../check/index.js';
import { TenantState } from '../effective/state.js';
import { uniqueBy } from '../model/collections.js';
import type { DeclaredProject } from '../model/declared.js';
import { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError } from '../model/diagnostics.js';
import { scopeOf } from '../model/ids.js';
import { Files } from '../project/documents/files.js';
import { MAX_FILE_BYTES } from '../project/documents/source-text.js';
import { desiredState } from '../validate/index.js';
import { guarded, halt, type Result } from './command.js';
import { type ScopeOptions, targetFor, withScope } from './deployment-scope.js';
import { projectIfAny, resolveOffline, resolveWithoutSignIn } from './project.js';
import { catalogFor, isEmbedded, type Target } from './session.js';

export interface ExplainOptions extends ScopeOptions {
  /** The error, as any tool printed it. */
  readonly text?: string;
  /** A file that holds it, in place of `text`. */
  readonly file?: string;
  /** Where the request went. With it, the policy there is read. */
  readonly scope?: string;
}

export interface ExplainResult extends Result {
  /** One for each resource and each policy that refused it. */
  readonly denials?: readonly Explanation[];
}

/** Says why Azure refused a request. It signs in only with `scope`. */
export function explain(given: ExplainOptions): Promise<ExplainResult> {
  return guarded(given, async (diagnostics, options) => {
    const { project, target: own } = await projectIfAny(options, diagnostics);
    const pasted =
      options.file === undefined
        ? options.text
        : new Files(own.directory, diagnostics).text(resolve(options.file))?.text;
    if (diagnostics.errorCount > 0) halt();
    if ((pasted ?? '').length > MAX_FILE_BYTES)
      throw new EdictError('too-large', 'The text is too large.', { remedy: 'Give only the part around the error.' });
    const text = plainText(pasted ?? '');
    const denials = denialsIn(text);
    if (denials.length === 0)
      throw new EdictError('no-denial', 'The text holds no RequestDisallowedByPolicy error.', {
        remedy: 'Give the whole error, with the part that says "was disallowed by policy".',
      });
    const target = await targetFor(own, options);
    const known = project ? await fromProject(project, own, options) : { state: undefined, declared: [] };
    const places = denials.map(({ resource }) => placeIn(text, resource));
    const { scope, ...read } = await fromTenant(denials, places.find(Boolean), target, options, diagnostics);
    const explained = denials.flatMap((denial, at) =>
      explanationsOf(denial, { ...known, ...read, scope: scope ?? places[at] }),
    );
    return {
      denials: uniqueBy(explained, ({ resource, assignmentId, referenceId, message }) =>
        JSON.stringify([resource, assignmentId, referenceId, message]),
      ),
    };
  });
}

async function fromProject(
  project: DeclaredProject,
  target: Target,
  options: ExplainOptions,
): Promise<Omit<Knowledge, 'scope'>> {
  const catalog = await catalogFor(target, options);
  const { desired, live } = await resolveWithoutSignIn(project, catalog, options, new Diagnostics()).catch(
    (error: unknown) =>
      error instanceof EdictError ? resolveOffline(project, catalog, options) : Promise.reject(error),
  );
  return { state: desiredState(desired, live), declared: desired.objects, exemptionRules: project.exemptionRules };
}

/** The tenant's policy, where that takes no sign-in or was asked for. It refused the request, whatever the files say now. */
async function fromTenant(
  denials: readonly Denial[],
  place: string | undefined,
  target: Target,
  options: ExplainOptions,
  diagnostics: Diagnostics,
): Promise<Partial<Knowledge>> {
  const assigned = denials.flatMap(({ assignmentId }) => (assignmentId ? scopeOf(assignmentId) : []));
  const text = options.scope ?? place ?? assigned[0];
  const isAtHand = options.scope !== undefined || options.endpoint !== undefined || isEmbedded(target, options);
  if (text === undefined || !isAtHand) return {};
  const reading = withScope({ target, text }, options, diagnostics, async (session, scope) => {
    const inForce = new PolicyInForce(session);
    await readScope(inForce, scope);
    await Promise.all(assigned.map((each) => inForce.read(each)));
    const state = new TenantState(await inForce.live());
    return { ...(options.scope !== undefined && { scope }), ...(state.assignments.length > 0 && { state }) };
  });
  // The error may be from another tenant than the one at hand.
  return reading.catch((error: unknown) =>
    options.scope === undefined && error instanceof EdictError ? {} : Promise.reject(error),
  );
}
