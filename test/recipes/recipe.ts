// Follows a section of docs/recipes.md: its files and edits are written, and its commands are run.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { optionsOf } from '../../src/cli/flags.js';
import { renderApply } from '../../src/report/apply.js';
import { renderPlan } from '../../src/report/plan/index.js';
import { createWorkspace } from '../support/workspace.js';

const page = readFileSync(new URL('../../docs/recipes.md', import.meta.url), 'utf8').replaceAll('\r', '');
const [[, [BASE]], ...sections] = page
  .split(/^## /m)
  .slice(1)
  .map((section) => [section.split('\n', 1)[0], [...section.matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(stepsOf)]);

export const RECIPES = new Map(sections);

const FLAGS = {
  yes: { type: 'boolean' },
  var: { type: 'string', multiple: true, default: [] },
  'var-file': { type: 'string', multiple: true, default: [] },
  allow: { type: 'string', multiple: true },
  skip: { type: 'string', multiple: true },
};

function stepsOf([, language, text]) {
  if (language === 'sh')
    return text
      .trim()
      .split('\n')
      .map((command) => ({ command }));
  const [, path, body] = /^# (\S+)\n(.*)$/s.exec(text);
  return [language === 'diff' ? { path, diff: body } : { path, body }];
}

function edited(text, diff) {
  const side = (other) => diff.replace(new RegExp(`^\\${other}.*\n`, 'gm'), '').replace(/^./gm, '');
  const parts = text.split(side('+'));
  expect(parts, `The edit fits exactly once:\n${diff}`).toHaveLength(2);
  return parts.join(side('-'));
}

function merged(base, top) {
  if (base?.constructor !== Object) return top;
  return { ...base, ...Object.fromEntries(Object.entries(top).map(([key, part]) => [key, merged(base[key], part)])) };
}

async function run(workspace, command) {
  const { values, positionals } = parseArgs({ args: command.split(' '), options: FLAGS, allowPositionals: true });
  const { variables, variableFiles } = optionsOf({
    var: values.var.map((pair) => pair.split('=')),
    varFile: values['var-file'].map((file) => join(workspace.directory, file)),
  });
  const allow = values.allow?.flatMap((list) => list.split(','));
  const options = { variables, variableFiles, allow, skip: values.skip };
  const name = positionals.join(' ').replace('edict ', '');
  // Each apply on the page has --yes, which is no review.
  const result = await (name === 'apply' ? workspace.applyUnreviewed : workspace[name])(options);
  const style = { color: false, verbose: false };
  const said = result.diagnostics.map(({ message, remedy }) => `${message} ${remedy ?? ''}`);
  const text = [renderPlan(result, 'text', style), ...said, name === 'apply' ? renderApply(result, 'text', style) : ''];
  return { ...result, options, text: text.join('\n') };
}

/**
 * Tests the section of this title. `body` is given the workspace, with three ways to go on to the page's next command
 * and run it: `next`; `applied`, which must succeed and leave an empty plan; and `refused`, which must write nothing.
 */
export function testRecipe(title, settings, body) {
  test(title, async () => {
    const steps = [...RECIPES.get(title)];
    const workspace = await createWorkspace({
      lag: 20_000,
      ...(typeof settings === 'function' ? settings() : settings),
    });
    const texts = {};
    const next = () => {
      while (!steps[0].command) {
        const { path, body: text, diff } = steps.shift();
        texts[path] = text ?? edited(texts[path], diff);
      }
      workspace.write({ ...texts, 'edict.yaml': merged(parse(BASE.body), parse(texts['edict.yaml'] ?? '{}')) });
      workspace.rest();
      return run(workspace, steps.shift().command);
    };
    const applied = async () => {
      const result = await next();
      expect(result.status, result.text).toBe('applied');
      expect(workspace.refusals()).toEqual([]);
      expect((await workspace.plan(result.options)).plan.changes).toEqual([]);
      return result;
    };
    const refused = async (hazard) => {
      const result = await next();
      expect([result.status, workspace.writes], result.text).toEqual(['refused', []]);
      expect(result.plan.hazards.map(({ kind }) => kind)).toEqual([hazard]);
      return result;
    };
    await body(Object.assign(workspace, { next, applied, refused }));
    expect(steps).toEqual([]);
  });
}
