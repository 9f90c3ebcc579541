import { lackedFeatures } from '../model/api-versions.js';
import type { PolicyObject } from '../model/kinds/index.js';
import type { Live } from '../model/live.js';
import { error, type Fault } from './fault.js';

/** What this cloud's API is too old for. */
export function apiVersionFaults(object: PolicyObject, { apiVersions }: Live): Fault[] {
  return lackedFeatures(object, apiVersions).map(({ name, field, since }) =>
    error(
      field,
      'not-in-this-cloud',
      `uses ${name}, which came with the API version ${since}, and this cloud serves ${apiVersions?.[object.kind]}`,
      'Leave that out of this environment.',
    ),
  );
}
