// The import table of docs/architecture.md. Each layer lists the other layers that it may import.
const engine = [
  'model',
  'language',
  'effective',
  'analysis',
  'catalog',
  'lint',
  'project',
  'resolve',
  'validate',
  'plan',
  'azure',
  'deploy',
  'compliance',
  'check',
  'export',
  'conformance',
  'suspension',
];
const layers = {
  model: [],
  disk: [],
  language: ['model'],
  effective: ['model', 'language'],
  analysis: ['model', 'language', 'effective'],
  catalog: ['model', 'disk'],
  project: ['model', 'disk', 'language', 'effective'],
  resolve: ['model', 'language', 'effective'],
  validate: ['model', 'language', 'effective', 'analysis'],
  lint: ['model', 'language', 'effective', 'analysis', 'validate'],
  plan: ['model', 'language', 'effective', 'analysis', 'validate'],
  azure: ['model', 'disk', 'catalog'],
  deploy: ['model', 'disk', 'resolve', 'validate', 'plan', 'azure'],
  compliance: ['model', 'disk', 'language', 'effective', 'analysis', 'lint', 'resolve', 'validate', 'plan', 'azure'],
  check: ['model', 'language', 'effective', 'analysis', 'project', 'azure', 'deploy', 'compliance'],
  export: ['model', 'disk', 'project', 'resolve', 'validate', 'plan', 'azure'],
  suspension: ['model', 'effective', 'azure'],
  conformance: ['model', 'azure'],
  actions: [...engine, 'disk', 'report', 'emulator'],
  cli: ['model', 'disk', 'actions', 'report'],
  page: ['model'],
};

// Any layer that reads from Azure may open a session and plan in it. Only `deploy/` carries a plan out.
const READING = '^src/deploy/(session|planning)\\.[jt]s$';

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const inside = (names) => `^src/(${names.join('|')})/`;

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([layer, allowed]) =>
      rule(
        `${layer}-imports`,
        { path: inside([layer]) },
        { path: '^src/', pathNot: [inside([layer, ...allowed]), ...(allowed.includes('azure') ? [READING] : [])] },
      ),
    ),
    rule('report-imports', { path: '^src/report/' }, { path: '^src/', pathNot: inside(['report', ...engine]) }),
    rule(
      'report-takes-only-types',
      { path: '^src/report/' },
      { path: '^src/', pathNot: inside(['report', 'model']), dependencyTypesNot: ['type-only'] },
    ),
    rule(
      'emulator-shares-no-rules',
      { path: '^src/emulator/' },
      {
        path: '^src/',
        pathNot: [
          inside(['emulator', 'disk', 'language', 'effective']),
          '^src/model/(ids|clock|json|collections)\\.ts$',
        ],
      },
    ),
    rule(
      'pure-layers-touch-nothing',
      { path: inside(['model', 'language', 'effective', 'analysis', 'resolve', 'validate', 'lint', 'plan']) },
      { dependencyTypes: ['core'], pathNot: '^(node:)?crypto$' },
    ),
    rule('no-cycles', {}, { circular: true }),
    rule('no-missing-imports', {}, { couldNotResolve: true }),
    rule('no-dev-dependencies', {}, { dependencyTypes: ['npm-dev'], dependencyTypesNot: ['type-only', 'npm-peer'] }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default', 'types'] },
  },
};
