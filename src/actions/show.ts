import { type ShownPolicy, viewOf } from '../compliance/policy-view.js';
import { EdictError } from '../model/diagnostics.js';
import { someOf } from '../model/wording.js';
import { type CommonOptions, guarded, type Result } from './command.js';
import { lookupContextFor, policyNamed } from './named-policy.js';

export interface ShowOptions extends CommonOptions {
  /** A name, an ID or a display name, perhaps followed by `@` and a version. */
  readonly policy: string;
}

export interface ShowResult extends Result {
  readonly policy?: ShownPolicy;
}

/** Describes a definition or set, the project's or a built-in. It needs no project. */
export function show(given: ShowOptions): Promise<ShowResult> {
  return guarded(given, async (diagnostics, options) => {
    if (typeof options.policy !== 'string')
      throw new EdictError('invalid-option', 'No policy is named.', { remedy: 'Give its name.' });
    const context = await lookupContextFor(options, diagnostics);
    const { policy, file, state } = await policyNamed(options.policy, context);
    const view = viewOf(policy, state, context.catalog.roles);
    const unknown = view.members
      .filter(({ effect }) => effect === undefined)
      .map((each) => each.referenceId ?? each.policy);
    if (policy.kind === 'set' && unknown.length > 0) {
      const message = `The effect is not known of ${someOf(unknown)}: it has no default, or the definition is not at hand.`;
      diagnostics.note(undefined, 'unchecked-policy', message, 'For built-ins, run `edict catalog update`.');
    }
    return { policy: { ...view, ...(file && { file }) } };
  });
}
