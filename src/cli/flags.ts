// The flags that commands share, and the parsing of their values.

import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { CommonOptions } from '../actions/command.js';
import { projectAbove } from '../disk/project-folder.js';
import { parseDuration } from '../model/clock.js';
import { CLOUD_NAMES } from '../model/declared.js';
import { FORMATS, type Format } from '../report/document/blocks.js';

export interface CommonFlags<F extends string = Format>
  extends Pick<CommonOptions, 'catalog' | 'builtIns' | 'aliases' | 'roles'> {
  readonly directory?: string;
  readonly env?: string;
  readonly endpoint?: string;
  readonly var?: readonly (readonly [name: string, value: string])[];
  readonly varFile?: readonly string[];
  readonly format: F;
  readonly strict?: boolean;
  readonly ignore?: readonly string[];
  readonly verbose?: boolean;
  readonly auth?: 'managed-identity';
  readonly refresh?: boolean;
}

export const COMMON_OPTIONS = 'Common options:';

const WITHOUT_PROJECT = ['--endpoint', '--format', '--json', '--verbose', '--auth'];

interface Description {
  readonly summary: string;
  /** Command lines without their leading `edict`. */
  readonly examples: readonly string[];
  /** The first is the default. */
  readonly formats?: readonly string[];
  /** The help for `--env`, where that does not choose one of a project's environments. `EDICT_ENV` is then not read. */
  readonly env?: string;
  readonly readsProject?: boolean;
}

/** Adds a command that takes the common flags. */
export function defineCommand(
  program: Command,
  usage: string,
  { summary, examples, formats = FORMATS, env, readsProject = true }: Description,
): Command {
  const command = withExamples(program.command(usage).description(summary), examples);
  const options = commonOptions(formats, env).filter(({ long = '' }) => readsProject || WITHOUT_PROJECT.includes(long));
  for (const option of options) command.addOption(option.helpGroup(COMMON_OPTIONS));
  return command;
}

export function withExamples(command: Command, examples: readonly string[]): Command {
  const lines = examples.map((example) => `  edict ${example}`).join('\n');
  return command.addHelpText('after', `\n${examples.length > 1 ? 'Examples' : 'Example'}:\n${lines}`);
}

function commonOptions(formats: readonly string[], env?: string): Option[] {
  return [
    new Option('-C, --directory <dir>', 'the project folder (default: the nearest at or above this one)'),
    env === undefined
      ? new Option('--env <name>', 'the environment (default: the only one, or local)').env('EDICT_ENV')
      : new Option('--env <name>', env),
    new Option('--endpoint <url>', 'a loopback emulator to use in place of Azure'),
    new Option('--var <name=value>', 'set a variable; may be repeated').argParser(repeated(nameAndValue)),
    new Option('--var-file <file>', 'read variables from a file; may be repeated').argParser(repeated(resolve)),
    new Option('--format <format>', 'the form of the result').choices(formats).default(formats[0]),
    new Option('--json', 'the same as --format json').implies({ format: 'json' }),
    new Option('--strict', 'fail on warnings'),
    new Option('--ignore <codes>', 'accept the warnings and findings with these codes').argParser(wordsOf(String)),
    new Option('--verbose', 'leave nothing out, and log each request'),
    new Option('--auth <method>', 'sign in only this way').choices(['managed-identity']),
    new Option('--refresh', 'read the built-ins and aliases anew'),
    ...catalogOptions(),
  ];
}

/** Lets common flags stand before the command, as in `edict -C policies plan`. */
export function commandFirst(args: readonly string[]): string[] {
  const options = commonOptions(FORMATS);
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? '';
    const option = options.find(({ short, long }) => [short, long].includes(word.split('=')[0]));
    const length = word === 'catalog' && args[at + 1] === 'update' ? 2 : 1;
    if (option === undefined) return [...args.slice(at, at + length), ...args.toSpliced(at, length)];
    if (option.required && !word.includes('=')) at++;
  }
  return [...args];
}

export function yesOption(): Option {
  return new Option('-y, --yes', 'do not ask first');
}

export function cloudOption(description: string): Option {
  return new Option('--cloud <cloud>', description).choices(CLOUD_NAMES);
}

export function catalogOptions(): Option[] {
  return [
    new Option('--catalog <file>', 'a file from `catalog update --out` (default: the cache)'),
    new Option('--built-ins <dir>', 'take the built-ins from this folder of Azure/azure-policy'),
    new Option('--aliases <file>', 'take the aliases from this list of providers'),
    new Option('--roles <file>', 'take the roles from this list of role definitions'),
  ];
}

/** The library's options for the common flags. */
export function optionsOf(flags: CommonFlags<string>): CommonOptions {
  return {
    directory: flags.directory ?? projectAbove('.'),
    environment: flags.env,
    endpoint: flags.endpoint,
    variables: Object.fromEntries((flags.var ?? []).map(([name, text]) => [name, variableValue(text)])),
    variableFiles: flags.varFile,
    strict: flags.strict,
    ignore: flags.ignore,
    auth: flags.auth,
    refresh: flags.refresh,
    catalog: flags.catalog,
    builtIns: flags.builtIns,
    aliases: flags.aliases,
    roles: flags.roles,
  };
}

/** A list or an object is written as JSON, or a list of words as [a,b]. Anything else is text. */
function variableValue(text: string): NonNullable<CommonOptions['variables']>[string] {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    // A shell takes the quotes out of ["a","b"]. No expression is made of words alone.
    return /^\[[\w\s,./*-]+\]$/.test(text) ? listOf(String)(text.slice(1, -1)) : text;
  }
}

export function nameAndValue(text: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return [text.slice(0, at), text.slice(at + 1)];
}

export function repeated<T>(parse: (text: string) => T): (text: string, earlier?: readonly T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

/** A flag that takes values between commas, and may be repeated. */
export function listOf<T>(parse: (text: string) => T): (text: string, earlier?: readonly T[]) => T[] {
  return (text, earlier = []) => {
    const items = text.split(',').map((item) => item.trim());
    return [...earlier, ...items.filter((item) => item !== '').map((item) => parse(item))];
  };
}

/** The same for values that hold no space. PowerShell turns an unquoted `a,b` into `a b`. */
export function wordsOf<T>(parse: (text: string) => T): (text: string, earlier?: readonly T[]) => T[] {
  return (text, earlier) => listOf(parse)(text.replace(/\s+/g, ','), earlier);
}

/** A list that narrows a command. A blank one, as from an unset variable, would lift the limit instead. */
export function filterList(text: string, earlier: readonly string[] = []): string[] {
  const items = listOf(String)(text);
  if (items.length === 0) throw new InvalidArgumentError('Give at least one value, or leave the flag out.');
  return [...earlier, ...items];
}

export function oneOf<T>(choices: Readonly<Record<string, T>>): (text: string) => T {
  return (text) => {
    const name = text.toLowerCase();
    if (Object.hasOwn(choices, name)) return choices[name] as T;
    throw new InvalidArgumentError(`Choose from ${Object.keys(choices).join(', ')}.`);
  };
}

export function duration(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new InvalidArgumentError('Write a time such as 20s, 5m, 2h or 7d.');
  return milliseconds;
}

export function wholeNumber(most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Write a whole number${most < Number.MAX_SAFE_INTEGER ? ` up to ${most}` : ''}.`);
  };
}
