import { describe, expect, test } from 'vitest';
import { faultsOf, placeless, read, readClean } from './reading.js';

const ASSIGNMENT = '/subscriptions/s/providers/Microsoft.Authorization/policyAssignments/a';
const EXPECTED = {
  name: 'legacy',
  scope: { text: '/subscriptions/s' },
  target: { assignment: ASSIGNMENT },
  members: ['vaults', 'sql'],
  properties: { exemptionCategory: 'Mitigated', expiresOn: '2027-03-31T23:59:59Z', description: 'Café, 5 €' },
};
const HEADER = 'name,scope,assignment,members,category,expiresOn,description';
const ROW = `legacy,/subscriptions/s,${ASSIGNMENT},vaults;sql,mitigated,2027-03-31,"Café, 5 €"`;
const EXCEL = `Waivers 2027;;;\r\n\r\nName;Scope;Assignment;Members;Category;Expires On;Description;;\r\n;;;\r\nlegacy ;/subscriptions/s;${ASSIGNMENT};vaults, sql;Mitigated;31.03.2027;Café, 5 €;;\r\n`;

describe('exemptions', () => {
  test.each([
    [
      'the short form',
      'legacy.yaml',
      `scope: /subscriptions/s\nassignment: ${ASSIGNMENT}\nmembers: [vaults, sql]\ncategory: MITIGATED\nexpiresOn: 2027-03-31\ndescription: Café, 5 €`,
    ],
    [
      "Azure's form",
      'x.json',
      {
        id: '/subscriptions/s/providers/Microsoft.Authorization/policyExemptions/legacy',
        properties: {
          ...EXPECTED.properties,
          policyAssignmentId: ASSIGNMENT,
          policyDefinitionReferenceIds: EXPECTED.members,
        },
      },
    ],
    ['CSV', 'x.csv', `${HEADER}\n${ROW}`],
    ['CSV from Excel in Windows-1252', 'x.csv', Buffer.from(EXCEL.replace('€', '\x80'), 'latin1')],
    ['tab-separated UTF-16', 'x.csv', Buffer.from(`\ufeff${EXCEL.replaceAll(';', '\t')}`, 'utf16le')],
  ])('are read from %s', async (_, name, content) => {
    expect(placeless((await readClean({ [`exemptions/${name}`]: content })).exemptions)).toEqual([EXPECTED]);
  });

  test('in CSV take variables, metadata and environments, and know their row', async () => {
    const text = 'name,scope,policy,metadata.ticket,environments\na,x,p,,"{""local"": false}"\n\nb,${where},p,"T\n1",';
    const { exemptions } = await readClean({ 'exemptions/x.csv': text }, { variables: { where: 'corp' } });
    expect(exemptions).toMatchObject([
      {
        origin: { line: 4 },
        scope: { text: 'corp' },
        target: { policy: 'p' },
        properties: { metadata: { ticket: 'T\n1' } },
      },
    ]);
  });

  test.each([
    ['no scope', 'x.yaml', 'assignment: a', 'missing-key', 1],
    ['no target', 'x.yaml', 'scope: s', 'missing-key', 1],
    ['two targets', 'x.yaml', 'scope: s\nassignment: a\npolicy: p', 'invalid-value', 1],
    ['the singular for members', 'x.yaml', 'properties:\n  policyDefinitionReferenceId: [a]', 'unknown-key', 2],
    ['no header', 'x.csv', ROW, 'csv-header', 1],
    ['a row above the header', 'x.csv', `${ROW}\n${HEADER}`, 'csv-header', 1],
    ['an unknown column', 'x.csv', 'name,scope,policy,expires\na,s,p,', 'unknown-key', 1],
    ['a column given twice', 'x.csv', 'name,scope,policy,Scope\na,s,p,t', 'duplicate-key', 1],
    ['a stray cell', 'x.csv', 'name,scope,policy\na,s,p,q', 'csv-row', 2],
    ['an open quote', 'x.csv', 'name,scope,policy\na,s,"p', 'syntax', 2],
    ['a rounded reference ID', 'x.csv', 'name,scope,policy,members\na,s,p,1.62794E+19', 'inexact-number', 2],
  ])('refuse %s', async (_, name, text, code, line) => {
    expect(await faultsOf({ [`exemptions/${name}`]: text })).toEqual([`error ${code} exemptions/${name}:${line}`]);
  });

  test.each([
    ['2027/3/31', '2027-03-31T23:59:59Z'],
    ['20270331', '2027-03-31T23:59:59Z'],
    ['3/31/27', '2027-03-31T23:59:59Z'],
    ['31-Mar-27', '2027-03-31T23:59:59Z'],
    ['Wednesday, March 31st, 2027', '2027-03-31T23:59:59Z'],
    ['04/04/2027', '2027-04-04T23:59:59Z'],
    ['31/03/2027 12:05 AM', '2027-03-31T00:05:00Z'],
    ['2027-03-31T10:00:00.0000000+0200', '2027-03-31T10:00:00.0000000+02:00'],
    ['01/02/2027', 'ambiguous-date'],
    ['31/03/27', 'ambiguous-date'],
    ['2027-02-30', 'invalid-date'],
    ['2027-03-31T25:00:00Z', 'invalid-date'],
    ['46477', 'invalid-date'],
    ['never', 'invalid-date'],
  ])('expiring on %s: %s', async (expiresOn, outcome) => {
    const { project, diagnostics } = await read({ 'exemptions/x.json': { scope: 's', policy: 'p', expiresOn } });
    expect([
      ...project.exemptions.map(({ properties }) => properties.expiresOn),
      ...diagnostics.map(({ code }) => code),
    ]).toEqual([outcome]);
  });
});
