// Names and descriptions that some format would read as more than text.
import { report, search } from '../../src/index.js';
import { renderApply } from '../../src/report/apply.js';
import { renderDiagnostics } from '../../src/report/diagnostics.js';
import { createProgress } from '../../src/report/progress.js';
import { renderSearch } from '../../src/report/search.js';
import { assignmentId, builtIn, denying, deploying, filesOf, ROLES } from '../support/policies.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorkspace, subscription, TENANT } from '../support/workspace.js';
import { NO_COLOR, reportAs, shown } from './scenes.js';

export const AWKWARD = {
  HTML: '</script></title>"\'><img src=x onerror=alert(1)><!--&lt;',
  Markdown: '# [a](http://a.test) ![b](c) **d** _e_ ~~f~~ `g` | ``` @team #12 :tada: \\',
  'a formula': '=SUM(1,"2");@A1;+1',
  'terminal escapes': '\u001b]0;title\u0007\u001b[2J\u009b31m\r\b\u202e',
  'pipeline commands': '::warning::a\n::error::b ##vso[task.complete] ##[error]c',
};
/** Azure allows few signs in a name. */
const NAME = '=a_[b](c)`d`|"e';

/** Every output for a tenant and project that hold `text` wherever text can stand, by format. */
export async function outputsWith(text) {
  const described = { displayName: text, description: text };
  const published = builtIn('99999999-0000-4000-8000-000000000000', '1.0.0', denying('x'));
  Object.assign(published.properties, described, { description: `needle ${text}` });
  const project = (value) => ({
    definitions: [denying('a', { tag: { type: 'String' } }, described), deploying('b', {}, [ROLES.owner])],
    sets: [
      {
        name: 'set',
        ...described,
        members: [{ policy: 'a', referenceId: NAME }, { policy: 'b' }, { policy: published.name }],
      },
    ],
    assignments: [
      {
        name: NAME,
        set: 'set',
        ...described,
        scopes: [subscription(1)],
        metadata: { [text]: value },
        parameters: { tag: value },
      },
    ],
    exemptions: [
      { name: NAME, ...described, scope: subscription(1), assignment: NAME, category: 'Waiver', members: [NAME] },
    ],
  });
  const tenant = {
    ...TENANT,
    subscriptions: TENANT.subscriptions.map((each, index) => (index === 0 ? { ...each, displayName: text } : each)),
  };
  const workspace = await createWorkspace({
    tenant,
    files: filesOf(project('first')),
    builtIns: scratchFolder({ 'policyDefinitions/a.json': published }),
  });
  const first = await workspace.plan();
  let log = '';
  const write = (piece) => {
    log += piece;
  };
  const { onEvent } = createProgress({ write, ...NO_COLOR, interactive: false, scopes: first.scopes });
  const applied = await workspace.deploy({ allow: ['privileged-role'], onEvent });
  const id = assignmentId(encodeURIComponent(NAME), subscription(1));
  const live = await workspace.send('GET', id);
  await workspace.send('PUT', id, { ...live, properties: { ...live.properties, description: `edited ${text}` } });
  workspace.write(filesOf(project(text)));
  const [drifted, reported, found] = [
    await workspace.plan(),
    await report(workspace.options),
    await search({ ...workspace.options, words: ['needle'] }),
  ];
  workspace.write({ 'assignments/broken.json': { name: 'broken', policy: 'a', [text]: 1 } });
  const broken = await workspace.plan();
  const style = { ...NO_COLOR, verbose: true };
  const inFormat = (format) => [
    ...[first, drifted].map((result) => shown(result, format, style)),
    reportAs(reported, format, style),
    renderSearch(found, format, style),
    ...(format === 'text' ? [] : [shown(broken, format), renderApply(applied, format, style)]),
  ];
  return {
    text: [...inFormat('text'), log, renderDiagnostics(broken.diagnostics, { ...style, sourceLine: () => text })],
    markdown: inFormat('markdown'),
    html: inFormat('html'),
    json: inFormat('json'),
    csv: [reportAs(reported, 'csv')],
  };
}
