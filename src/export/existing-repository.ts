// What `init` writes in a repository that holds policy already: settings that read it where it lies.

import { Diagnostics } from '../model/diagnostic-list.js';
import type { Diagnostic } from '../model/diagnostics.js';
import type { FoundSource } from '../model/found-source.js';
import { Files } from '../project/documents/files.js';
import { readProject } from '../project/index.js';
import { type Discovery, discoverSources, TO_CHOOSE } from '../project/sources/discovery.js';
import { exists } from './files.js';

const ROOT_TO_FILL = 'YOUR-MANAGEMENT-GROUP';
const MAX_FAULTS_SHOWN = 20;

/** Undefined for a folder that holds no policy. */
export async function policyIn(directory: string): Promise<Discovery | undefined> {
  const found = (await exists(directory)) ? discoverSources(new Files(directory, new Diagnostics())) : undefined;
  return found?.sources.length ? found : undefined;
}

export function settingsFor({ sources, root }: Discovery, owner: string, environments: readonly string[]): string {
  const quoted = (value: string | readonly string[]): string =>
    typeof value === 'string' && /^[a-z][\w./-]*$/i.test(value) && !/^(null|true|false)$/i.test(value)
      ? value
      : JSON.stringify(value).replaceAll('${', () => '$${');
  const linesOf = ({ entry, isAside }: FoundSource): string[] =>
    Object.entries(entry).map(
      ([key, value], at) => `  ${isAside ? '# ' : ''}${at === 0 ? '- ' : '  '}${key}: ${quoted(value)}`,
    );
  const [read, aside] = [sources.filter(({ isAside }) => !isAside), sources.filter(({ isAside }) => isAside)];
  return [
    '# Every object that Edict writes is stamped with this name, and it changes no others. No other project may have it.',
    `owner: ${owner}`,
    '',
    'environments:',
    ...environments.flatMap((name) => [
      `  ${quoted(name)}:`,
      '    # The management group at or under which everything lies.',
      `    root: ${quoted(root ?? ROOT_TO_FILL)}`,
      "    # The region of the assignments' identities, and of deployments.",
      '    location: westeurope',
    ]),
    '',
    read.length > 0 ? 'sources:' : '# sources:',
    ...read.flatMap(linesOf),
    ...(aside.length > 0 ? ['  # These were found too, and are not read.', ...aside.flatMap(linesOf)] : []),
    '',
  ].join('\n');
}

/** As notes, once the settings are written: what they only guess at, and what keeps them from being read. */
export async function leftToFillIn(
  directory: string,
  { root, sources }: Discovery,
  environment?: string,
): Promise<Diagnostic[]> {
  const note = (message: string, remedy: string): Diagnostic => ({
    severity: 'note',
    code: 'to-fill-in',
    file: 'edict.yaml',
    message,
    remedy,
  });
  const { diagnostics } = await readProject({ directory, environment });
  const faults = diagnostics.filter(
    ({ severity, kind, message }) => (severity === 'error' || kind === 'doubt') && !message.includes(TO_CHOOSE),
  );
  const rest = faults.length - MAX_FAULTS_SHOWN;
  return [
    root === undefined
      ? note('The files do not say which management group they are deployed under.', 'Fill in "root".')
      : note(
          `The root is taken to be ${root}, which the files name.`,
          'Correct "root" if anything lies above or beside that.',
        ),
    note('Identities are taken to be in westeurope.', 'Correct "location".'),
    ...(sources.some(({ isAside }) => isAside)
      ? [note('Some of what was found is switched off.', 'Take the # from those that you deploy.')]
      : []),
    ...sources.flatMap(({ entry, choices, isAside }) =>
      choices && !isAside
        ? note(
            `${entry.template} has several files of parameters: ${choices.join(', ')}.`,
            `Put one in place of ${TO_CHOOSE}.`,
          )
        : [],
    ),
    ...faults
      .slice(0, MAX_FAULTS_SHOWN)
      .map(({ kind: _kind, ...fault }): Diagnostic => ({ ...fault, severity: 'note', code: 'to-fill-in' })),
    ...(rest > 0 ? [note(`There are ${rest} more such things.`, '`edict validate` lists them.')] : []),
  ];
}
