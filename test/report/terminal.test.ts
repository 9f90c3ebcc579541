import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it } from 'vitest';
import { renderDiagnostics } from '../../src/report/diagnostics.js';
import { createProgress } from '../../src/report/progress.js';
import { definitionId, filesOf } from '../support/policies.js';
import { createWorkspace } from '../support/workspace.js';
import { guard } from './scenes.js';

const FAULT = {
  severity: 'error',
  code: 'unknown-key',
  message: 'No such key.',
  remedy: 'Did you mean "scopes"?',
  file: 'a.yaml',
  line: 12,
  column: 3,
};

describe('diagnostics', () => {
  it('show the cause, the place, the line and the remedy', () => {
    expect(renderDiagnostics([FAULT], { color: false, directory: 'policy', sourceLine: () => '\t scope: x\r' })).toBe(
      [
        'error: No such key. [unknown-key]',
        '  at policy/a.yaml:12:3',
        '  12 |   scope: x',
        '     |   ^',
        '  fix: Did you mean "scopes"?',
        '',
        '',
      ].join('\n'),
    );
  });

  it('show only the part of a long line that is around the column', () => {
    const source = `${'a'.repeat(5000)}\u001bHERE${'b'.repeat(5000)}`;
    const [, , line, caret] = renderDiagnostics([{ ...FAULT, column: 5002 }], {
      color: false,
      sourceLine: () => source,
    }).split('\n');
    expect(line.length).toBeLessThan(130);
    expect(line.indexOf('HERE')).toBe(caret.indexOf('^'));
  });

  it.each([
    [
      'github',
      '::error file=a%2Cb%3Ac;d]%25.yaml,line=12,col=3,title=unknown-key::100%250A\\n::stop-commands::x%0ADid you mean "scopes"?',
    ],
    [
      'azure-pipelines',
      '##vso[task.logissue type=error;sourcepath=a,b:c%3Bd%5D%AZP25.yaml;linenumber=12;columnnumber=3;code=unknown-key;]100%AZP250A\\n::stop-commands::x Did you mean "scopes"?',
    ],
  ])('become one annotation on %s', (annotations, expected) => {
    const awkward = { ...FAULT, file: 'a,b:c;d]%.yaml', message: '100%0A\n::stop-commands::x' };
    const lines = renderDiagnostics([awkward], { color: false, annotations }).split('\n');
    expect(lines.filter((line) => /^\s*::|##(vso)?\[/.test(line))).toEqual([expected]);
  });
});

describe('progress', () => {
  async function watched(options) {
    const pieces = [];
    const progress = createProgress({
      write: (text) => pieces.push(text),
      color: false,
      interactive: false,
      ...options,
    });
    const workspace = await createWorkspace({ files: filesOf(guard()), lag: 20_000 });
    await workspace.apply({ onEvent: progress.onEvent });
    progress.finish();
    return pieces;
  }

  /** What a terminal shows once it has obeyed the erasures. */
  function screenOf(pieces) {
    const lines = [];
    for (const piece of pieces) {
      lines.length -= Number(/^.\[(\d+)F/.exec(piece)?.[1] ?? 0);
      lines.push(...stripVTControlCharacters(piece).split('\n').slice(0, -1));
    }
    return lines;
  }

  it('is one plain line for each step in a pipeline, and one for each wait', async () => {
    const log = (await watched({})).join('');
    expect(log.match(/^\[\d\/5\] created /gm)).toHaveLength(5);
    expect(log.match(/^create set guard at contoso: waiting for Azure to catch up$/gm)).toHaveLength(1);
    expect(log).not.toContain('\u001b');
    expect(log).not.toContain('PUT');
  });

  it('logs requests when verbose', async () => {
    expect((await watched({ verbose: true })).join('')).toContain(`PUT ${definitionId('a')}`);
  });

  it('is redrawn on a terminal, within its width, and leaves only the steps behind', async () => {
    const pieces = await watched({ interactive: true, columns: 40 });
    const midway = screenOf(pieces.slice(0, pieces.findIndex((piece) => piece.includes('waiting for Azure')) + 1));
    expect(midway.at(-2)).toMatch(/^█+░+ 3 of 5 steps$/);
    expect(midway.at(-1)).toHaveLength(39);
    expect(screenOf(pieces).map((line) => line.slice(0, 13))).toEqual(
      [1, 2, 3, 4, 5].map((count) => `[${count}/5] created`),
    );
  });
});
