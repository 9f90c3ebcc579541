// A sound project in every format that people edit.
import { appIn, assignmentId, definitionId, denying, EFFECT } from '../../support/policies.js';
import { subscription } from '../../support/workspace.js';

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const definition = (name) => json(denying(name, { effect: { ...EFFECT, defaultValue: 'Audit' } }));

export const PROJECT = {
  'edict.yaml': `owner: tests
variables:
  effect: Deny
environments:
  prod:
    root: contoso
    location: westeurope
    notScopes:
      - "${appIn(1)}"
`,
  'definitions/d1.json': definition('d1'),
  'definitions/d2.json': definition('d2'),
  'sets/s.yaml': `members:
  - policy: d1
    referenceId: d1
  - policy: d2
    referenceId: d2
`,
  'assignments/baseline.yaml': `# yaml-language-server: $schema=assignment.json
set: s
effects: effects.csv
notScopes:
  - online
`,
  'assignments/effects.csv': 'member,effect\nd1,Deny\nd2,"Deny"\n',
  'assignments/deny.yaml': `policy: d1
scopes:
  - corp
  - "${subscription(3)}"
enforcementMode: DoNotEnforce
parameters:
  effect: "\${effect}"
`,
  'assignments/exported.json': json({
    name: 'exported',
    scopes: ['landing-zones'],
    properties: {
      policyDefinitionId: definitionId('d2'),
      enforcementMode: 'DoNotEnforce',
      notScopes: [subscription(3)],
      parameters: { effect: { value: 'Deny' } },
    },
  }),
  'exemptions/waiver.yaml': `scope: "${appIn(2)}"
assignment: baseline
members:
  - d1
expiresOn: 2027-06-30
`,
  'exemptions/portal.json': json({
    name: 'portal',
    scope: subscription(2),
    properties: {
      policyAssignmentId: assignmentId('baseline'),
      exemptionCategory: 'Waiver',
      policyDefinitionReferenceIds: ['d2'],
      expiresOn: '2027-06-30T00:00:00Z',
    },
  }),
  'exemptions/table.csv': `name,scope,assignment,members,expiresOn,description
one,corp,baseline,d1,2027-06-30,"Agreed, for now"
two,platform,baseline,d2,2027-06-30,"Agreed, too"
three,"${subscription(1)}",baseline,d1,2027-06-30,Last
`,
};
