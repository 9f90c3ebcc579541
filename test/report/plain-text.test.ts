import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { marked } from 'marked';
import { describe, expect, it } from 'vitest';
import { documentAsMarkdown } from '../../src/report/document/markdown.js';
import { plain, plainJson } from '../../src/report/terminal.js';
import { AWKWARD, outputsWith } from './awkward.js';

const OBEYED = /[^\P{Cc}\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]|^\s*::|##(vso)?\[/imu;
const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'" };
const tagsOf = (html) => new Set([...html.matchAll(/<([^\s>/][^\s>]*)/g)].map(([, tag]) => tag));
const textOf = (html) => html.replace(/<[^>]*>/g, '').replace(/&(amp|lt|gt|quot|#39);/g, (_, name) => ENTITIES[name]);
const OUR_TAGS = 'h2 h3 p strong blockquote ul li pre code table thead tbody tr th td details summary'.split(' ');

describe('names and descriptions stay plain text', () => {
  it.each(Object.entries(AWKWARD))('when they hold %s', async (_, text) => {
    const outputs = await outputsWith(text);
    for (const output of Object.values(outputs).flat()) expect(output.replaceAll('\r\n', '\n')).not.toMatch(OBEYED);
    const visible = plain(text).replace(/^\\/, '');
    for (const output of outputs.text) expect(output).toContain(visible);
    for (const output of outputs.json)
      expect(JSON.stringify(JSON.parse(output))).toContain(JSON.stringify(text).slice(1, -1));
    for (const output of outputs.html) {
      expect(textOf(output)).toContain(visible);
      expect(tagsOf(output)).not.toContain('img');
    }
    for (const output of outputs.markdown) {
      const html = marked.parse(output);
      expect(OUR_TAGS).toEqual(expect.arrayContaining([...tagsOf(html)]));
      expect(textOf(html)).toContain(visible);
      // GitHub finds mentions, references and emoji in any text that is not code.
      expect(textOf(html.replace(/<code.*?<\/code>/gs, ''))).not.toMatch(/@team|#12|:tada:/);
    }
    const [header, ...rows] = parse(outputs.csv[0], { bom: true });
    expect(rows[0][header.indexOf('assignmentDisplayName')].replaceAll("'", '')).toBe(plain(text).replaceAll("'", ''));
    for (const cell of rows.flat()) expect(cell).not.toMatch(/(^|;)\s*[=+\-@]/);
  });
});

describe('any text', () => {
  const pieces = [
    ...'\\`*_[]()<>&#|~$!-+=.:@"\' \n\t\u001b\u0085a1',
    '##vso[',
    '```',
    'http://a',
    'www.a.b',
    '&lt;',
    '---',
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 10 }).map((parts) => parts.join(''));
  const check = (holds) => fc.assert(fc.property(texts, holds), { seed: 8, numRuns: 600 });

  it('comes back from JSON as it was', () => {
    check((text) => {
      expect(JSON.parse(plainJson({ [text]: text }, 2))).toEqual({ [text]: text });
      expect(plainJson({ [text]: text }, 2)).not.toMatch(OBEYED);
    });
  });

  it('reads the same wherever Markdown holds it', () => {
    const words = (text) => text.trim().split(/\s+/);
    check((text) => {
      fc.pre(text.trim() !== '');
      const blocks = [
        { type: 'paragraph', text },
        { type: 'list', title: text, folded: true, items: [{ text, notes: [text], lines: [{ text }] }] },
        { type: 'table', columns: [text], rows: [[text]] },
      ];
      const markdown = documentAsMarkdown({ title: text, blocks });
      const html = marked.parse(markdown);
      expect(markdown).not.toMatch(OBEYED);
      expect(OUR_TAGS.filter((tag) => tag !== 'strong' && tag !== 'blockquote')).toEqual(
        expect.arrayContaining([...tagsOf(html)]),
      );
      expect(words(textOf(html.replace(/<(ul|pre)>/g, ' ')))).toEqual(
        Array(8)
          .fill(words(plain(text)))
          .flat(),
      );
    });
  });
});
