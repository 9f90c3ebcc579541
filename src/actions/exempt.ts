import { basename } from 'node:path';
import { findScope, resolveLive } from '../deploy/session.js';
import { type ReferenceNames, withLiteralText, withoutBlanks } from '../export/entries.js';
import { namingIn } from '../export/pull.js';
import { differing } from '../export/revision.js';
import { toYaml } from '../export/yaml.js';
import { timeAfter } from '../model/clock.js';
import type { Diagnostics } from '../model/diagnostic-list.js';
import { EdictError, withoutPosition } from '../model/diagnostics.js';
import { nameOf, resourceGroupOf, scopeLevel, scopeOf } from '../model/ids.js';
import { sameText } from '../model/json.js';
import { isAssignment, isPolicy } from '../model/kinds/index.js';
import { MAX_DISPLAY_NAME_CHARACTERS } from '../model/limits.js';
import { choicesAmong, objectsNamed, scopeLabel, titleOf } from '../model/names.js';
import { shellWord } from '../model/wording.js';
import { declaredBreaches } from '../validate/exemption-rules.js';
import { type CommonOptions, guarded, halt, haltOnFailure, type Result } from './command.js';
import { checkTerm } from './option-checks.js';
import { loadToRevise, revisionOf, saveRevision } from './revision.js';
import { withProjectSession } from './session.js';

export interface ExemptOptions extends CommonOptions {
  readonly scope: string;
  /** A policy, wherever it is assigned above the scope. */
  readonly policy?: string;
  /** In place of `policy`. */
  readonly assignment?: string;
  /** Milliseconds until it expires. */
  readonly for: number;
  readonly reason: string;
  readonly metadata?: Readonly<Record<string, string>>;
}

export interface ExemptResult extends Result {
  /** What was written, from the project's folder. */
  readonly files?: readonly string[];
  /** The IDs of the exemptions that the next apply creates. */
  readonly exemptions?: readonly string[];
  readonly expiresOn?: string;
}

/** Leaves room, within Azure's 64, for a number and for the suffix that each assignment of a policy adds. */
const MAX_NAME_PART = 22;

const FLAGS = 'Here the end is set by --for, metadata by --metadata KEY=VALUE, and one member by --policy.';

/** Writes an exemption's file, for review. It never writes to Azure. */
export function exempt(given: ExemptOptions): Promise<ExemptResult> {
  return guarded(given, async (diagnostics, options) => {
    checkOptions(options, diagnostics);
    const project = await loadToRevise(options, diagnostics);
    return withProjectSession(options, project, diagnostics, async (session): Promise<Partial<ExemptResult>> => {
      const revision = revisionOf(project, session, options);
      const scope = (await findScope(session, project, options.scope, diagnostics)) ?? halt();
      const { desired, live } = await resolveLive(session, project);
      const captions = new Map<string, string>();
      const naming = namingIn(project, desired, live, [], captions);
      const { title, ...target } = exemptedFrom(options, scope, naming);
      const place = scopeLabel(scope, live.tree);
      const parts = [title, nameOf(place)].map((part) => part.slice(0, MAX_NAME_PART));
      const file = await revision.freePath('exemptions', parts.join(' '), '.yaml');
      const expiresOn = timeAfter(session.azure.time.now(), options.for);
      const { reason: description, metadata } = options;
      const entry = {
        name: basename(file, '.yaml'),
        displayName: project.exemptionRules?.require.some((field) => sameText(field, 'displayName'))
          ? `${title} at ${place}`.slice(0, MAX_DISPLAY_NAME_CHARACTERS)
          : undefined,
        description,
        scope: naming.scope(scope),
        ...target,
        expiresOn,
        metadata,
      };
      revision.add(file, toYaml(withLiteralText(withoutBlanks({ ...entry, ...revision.onlyHere })), captions));
      let exemptions: string[] = [];
      const files = await saveRevision(revision, diagnostics, (after) => {
        const keys = differing(desired, after);
        const added = after.objects.filter(({ origin }) => origin.file === file);
        exemptions = added.map(({ object }) => object.id);
        const breaches = declaredBreaches(added, after, session.tenant.live, session.azure.time.now());
        diagnostics.add(breaches.map((each) => ({ ...withoutPosition(each), remedy: `${each.remedy} ${FLAGS}` })));
        if (exemptions.length > 0 && keys.length === exemptions.length) return;
        const group = scopeLevel(scope) === 'resource' && resourceGroupOf(scope);
        const remedy = group
          ? `If the resource is still to be created, name its resource group: ${shellWord(scopeLabel(group, live.tree))}.`
          : 'Name a scope that exists under the root, and something that is assigned there: `edict report` lists it.';
        diagnostics.error(undefined, 'nothing-to-exempt', `There is nothing to exempt at ${place}.`, remedy);
      });
      return files ? { files, exemptions, expiresOn } : halt();
    });
  });
}

function checkOptions(options: ExemptOptions, diagnostics: Diagnostics): void {
  checkTerm(options, diagnostics);
  if (!options.scope) diagnostics.error(undefined, 'invalid-option', 'No scope is named.', 'Name one.');
  if ((options.policy === undefined) === (options.assignment === undefined))
    diagnostics.error(
      undefined,
      'invalid-option',
      'It needs either a policy or an assignment.',
      'Give one of --policy and --assignment.',
    );
  haltOnFailure(diagnostics);
}

/** The policy or assignment as the file names it. What is not known here, such as a built-in, stays as it was typed. */
function exemptedFrom(
  { policy, assignment }: ExemptOptions,
  scope: string,
  naming: ReferenceNames,
): { title: string; policy?: string; assignment?: string } {
  const { objects, live } = naming.exported;
  const [key, text] = policy === undefined ? ['assignment', assignment ?? ''] : ['policy', policy];
  const above = [...objects, ...live.objects.values()]
    .filter((each) => (policy === undefined ? isAssignment(each) : isPolicy(each)))
    .filter(({ id }) => live.tree.contains(scopeOf(id), scope));
  const named = objectsNamed(text, above, live.tree);
  const [only, another] = named;
  if (another)
    throw new EdictError('ambiguous-name', `"${text}" names ${named.length} objects.`, {
      remedy: `Name one of them: ${choicesAmong(named, live.tree)}.`,
    });
  return only
    ? { title: titleOf(only), [key]: naming.reference(only.id, scope) }
    : { title: nameOf(text), [key]: text };
}
