// How the sovereign clouds differ from the public one. Little is known, so this is the harshest reading of what
// Azure/enterprise-azure-policy-as-code pins and avoids there (its issues 468, 513, 905 and 906).
import { TYPES } from './bodies.js';

export const CLOUD_NAMES = ['AzureCloud', 'AzureUSGovernment', 'AzureChinaCloud'] as const;
export type CloudName = (typeof CLOUD_NAMES)[number];

export interface CloudLimits {
  /** The newest API version of each type that trails. Empty if the type is not served at all. */
  readonly newest: Readonly<Record<string, string>>;
  /** Resource Graph refuses these tables. */
  readonly refusedTables: readonly string[];
  /** Resource Graph has no rows of these types, and does not say so. */
  readonly unindexedTypes: readonly string[];
}

const INSIGHTS = {
  [TYPES.remediation]: '2021-10-01',
  [TYPES.policyState]: '2019-10-01',
  [TYPES.attestation]: '2022-09-01',
};

export const CLOUDS: Readonly<Record<CloudName, CloudLimits>> = {
  AzureCloud: { newest: {}, refusedTables: [], unindexedTypes: [] },
  AzureUSGovernment: {
    newest: {
      ...INSIGHTS,
      [TYPES.definition]: '2023-04-01',
      [TYPES.set]: '2023-04-01',
      [TYPES.assignment]: '2023-04-01',
      [TYPES.exemption]: '2024-12-01-preview',
      [TYPES.enrollment]: '',
    },
    refusedTables: ['authorizationresources'],
    unindexedTypes: [],
  },
  AzureChinaCloud: {
    newest: {
      ...INSIGHTS,
      [TYPES.definition]: '2021-06-01',
      [TYPES.set]: '2023-04-01',
      [TYPES.assignment]: '2022-06-01',
      [TYPES.exemption]: '2022-07-01-preview',
      [TYPES.enrollment]: '',
    },
    refusedTables: ['authorizationresources'],
    unindexedTypes: [TYPES.exemption],
  },
};
