import { expect, test } from 'vitest';
import { Rule } from '../../src/language/policy/index.js';
import { getPath } from '../../src/model/json.js';
import { describeWithCorpus, hasCorpus } from '../support/corpus.js';
import { regorusCases } from './regorus-cases.js';
import { EXCEPTIONS } from './regorus-exceptions.js';

/** Our result and theirs, in one shape. */
function compare({ row, definition, aliases, context, resource }) {
  const rule = new Rule(definition, { values: row.parameters, aliases });
  const verdict = rule.evaluate(resource, context);
  const altered = verdict.triggered && /modify|append/.test(rule.effect) ? rule.alter(resource, context) : undefined;
  const isRefused = rule.obstacle?.failed || (row.want_compile_error && altered?.value?.conflict);
  const settled = verdict.triggered ? verdict.effect : 'none';
  const isOpen = !verdict.triggered && /unknown|error/.test(verdict.state);
  const ours = { effect: isRefused ? 'refused' : isOpen ? `${verdict.state}: ${verdict.reason}` : settled };
  const wanted =
    row.want_parse_error || row.want_compile_error ? 'refused' : (row.want_effect?.toLowerCase() ?? 'none');
  // They report a disabled rule that matches; nothing takes hold either way.
  const theirs = { effect: wanted === 'disabled' ? 'none' : wanted };
  const operations = Array.isArray(row.want_details) ? row.want_details : row.want_details?.operations;
  if (operations) {
    const brief = ({ field, value }) => ({ field, value });
    ours.changes = altered?.value?.operations.map(brief);
    // They list an operation with its condition unevaluated; we list those whose condition holds.
    const isMade = ({ field, condition }) => !condition || ours.changes?.some((made) => made.field === field);
    theirs.changes = operations.filter(isMade).map(brief);
  }
  if (row.want_details?.type) {
    ours.type = rule.relatedType;
    theirs.type = getPath(row.want_details, 'type').toLowerCase();
  }
  return { ours, theirs };
}

describeWithCorpus('the regorus cases', () => {
  // The corpus names the cases, so without it one skipped test stands for them all.
  const cases = hasCorpus ? regorusCases() : [{ name: 'every case' }];
  const names = cases.map(({ name }) => name);
  test.each(cases)('$name', (each) => {
    const { ours, theirs } = compare(each);
    const exception = EXCEPTIONS.find((one) => one.cases.includes(each.name));
    if (exception === undefined) return expect(ours).toEqual(theirs);
    expect(ours).not.toEqual(theirs);
    return expect(ours.effect).toMatch(exception.ours);
  });

  test('every exception names a case', () => {
    expect(names).toEqual(expect.arrayContaining(EXCEPTIONS.flatMap(({ cases }) => cases)));
  });
});
