import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import * as library from '../../src/index.js';
import { CODES } from '../../src/model/codes.js';
import { edict, MAIN } from '../support/command.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const TOP = fileURLToPath(new URL('../..', import.meta.url));
const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync(join(TOP, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const textOf = (page) => readFileSync(join(TOP, page), 'utf8');
const blocksOf = (page) =>
  [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, text]) => ({ language, text }));
const linesOf = ({ text }) => text.split('\n').flatMap((line) => line.replace(/ +#.*/, '') || []);

it("the README's walk-through runs as written, and prints what it shows", async () => {
  const readme = textOf('README.md');
  const withoutOwner = (text) => text.replace(/(?<=my-policies-)[0-9a-f]{8}/, '');
  let [cwd, printed] = [scratchFolder(), ''];
  const run = async (line) => {
    const [program, ...words] = line.replace(/ +#.*/, '').split(' ');
    expect(program, 'Any other program belongs in a block that says what it needs.').toBe('edict');
    const { code, stdout, stderr } = await edict(words, { cwd });
    expect(code, `${line}\n${stderr}`).toBe(line.endsWith('# exits 1') ? 1 : 0);
    printed = stdout;
  };
  for (const { language, text } of blocksOf('README.md').filter(({ text }) => !text.startsWith('# Needs '))) {
    if (language === 'yaml') writeFiles(cwd, { [/^# (\S+)/.exec(text)[1]]: text });
    if (language === 'json') writeFiles(cwd, { [/\sas `(\S+\.json)`/.exec(readme)[1]]: text });
    if (text.startsWith('Plan for')) {
      const [, from, to, file] = /Change `(.+?)` to `(.+?)` in `(.+?)`/.exec(readme);
      writeFiles(cwd, { [file]: readFileSync(join(cwd, file), 'utf8').replace(from, to) });
      await run('edict plan');
    }
    if (language === 'text') expect(withoutOwner(printed)).toBe(withoutOwner(text));
    for (const line of language === 'sh' ? text.trim().split('\n') : []) {
      if (line.startsWith('cd ')) cwd = join(cwd, line.slice(3));
      else await run(line);
    }
  }
  expect(readFileSync(join(cwd, 'report.html'), 'utf8')).toContain('require-owner');
  expect(readFileSync(join(cwd, 'failing.csv'), 'utf8')).toContain('ledgerexports');
});

it("--help groups the commands by the README's readers, as the manual does", async () => {
  const { stdout } = await edict(['--help']);
  const inHelp = [...stdout.matchAll(/^((?:For|Other) .*):\n((?: .*\n)+)/gm)].map(([, heading, lines]) => [
    heading,
    lines.match(/(?<=^ {2})(?!help)[a-z]+/gm),
  ]);
  const inManual = [...textOf('docs/commands.md').matchAll(/^### ((?:For|Other) .*)\n\n((?:\|.*\n)+)/gm)].map(
    ([, heading, rows]) => [heading, rows.match(/(?<=^\| `)[a-z]+/gm)],
  );
  expect(inHelp).toEqual(inManual);
  expect(stdout, 'A command without a group would stand under this heading.').not.toMatch(/^Commands:/m);
  const readers = new Set(inHelp.flatMap(([heading]) => /^For [^,]+/.exec(heading) ?? []));
  expect([...readers]).toEqual(textOf('README.md').match(/(?<=^## )For .*/gm));
});

it('the page on incidents runs as written, and suspends and resumes past a broken file', async () => {
  const directory = scratchFolder();
  await library.init({ directory });
  await library.apply({ directory });
  const said = [];
  for (const line of blocksOf('docs/incidents.md').flatMap(linesOf)) {
    const words = line.split(' ').slice(1);
    writeFiles(directory, { 'sets/broken.yaml': ['exempt', 'plan'].includes(words[0]) ? null : 'members: [' });
    const { code, stdout, stderr } = await edict(words, { cwd: join(directory, 'assignments'), input: 'yes\n' });
    expect(code, `${line}\n${stderr}`).toBe(0);
    said.push(stdout.includes('INC-4211'));
  }
  expect(said).toEqual([true, false, true, true, false]);
});

it("the library's example runs, and the manual names exactly what is exported", async () => {
  const cwd = scratchFolder();
  await library.init({ directory: join(cwd, 'my-policies') });
  const entry = pathToFileURL(
    resolve(dirname(MAIN.at(-1)), '..', MAIN.at(-1).endsWith('.ts') ? 'index.ts' : 'index.js'),
  );
  const { text } = blocksOf('docs/commands.md').find(({ language }) => language === 'ts');
  writeFileSync(join(cwd, 'example.mjs'), text.replace("'azedict'", JSON.stringify(entry)));
  const printed = execFileSync(process.execPath, [...MAIN.slice(0, -1), 'example.mjs'], {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, FORCE_COLOR: '0' },
  });
  expect(printed).toMatch(/^9\n.*policyAssignments.*\napplied\n$/s);
  const [, listed] = /The functions are (.*?)\. /s.exec(textOf('docs/commands.md'));
  expect([...listed.matchAll(/`(\w+)`/g)].map(([, name]) => name).sort()).toEqual(Object.keys(library).sort());
});

it('every command line in the manual uses flags that its command has', async () => {
  const lines = PAGES.flatMap((page) => [...textOf(page).matchAll(/(?:^|`)edict ([a-z]+)([^`#\n|>]*)/gm)]);
  expect(lines.length).toBeGreaterThan(50);
  for (const command of new Set(lines.map(([, name]) => name))) {
    const { stdout } = await edict([command, '--help']);
    expect(stdout).toContain(`Usage: edict ${command}`);
    const flags = lines.filter(([, name]) => name === command).flatMap(([, , rest]) => rest.match(/--[a-z-]+/g) ?? []);
    expect(
      flags.filter((flag) => !new RegExp(`${flag}\\b`).test(stdout)),
      command,
    ).toEqual([]);
  }
});

it.each(PAGES)('the links in %s lead somewhere', (page) => {
  const anchorsOf = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].filter(([, file, anchor]) => {
    const path = file ? join(TOP, dirname(page), file) : join(TOP, page);
    return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

it('the manual explains each doubt, and nothing else as one', () => {
  const [table] = /## Doubts.*?\n\n(?!\|)/s.exec(textOf('docs/diagnostics.md'));
  const listed = table.match(/^\| [^|]+/gm).flatMap((cell) => cell.match(/(?<=`)[a-z-]+(?=`)/g) ?? []);
  expect(listed.sort()).toEqual([...CODES.doubt].sort());
});
