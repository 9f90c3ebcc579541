import type { BuiltInSummary } from './catalog.js';
import { nameOf } from './ids.js';
import { getPath } from './json.js';
import { isDeprecated } from './kinds/definition.js';
import type { Policy } from './kinds/index.js';
import { versionOf } from './versions.js';

export function summaryOf(policy: Policy): BuiltInSummary {
  const { displayName = '', description = '', metadata } = policy.properties;
  const category = getPath(metadata, 'category');
  return {
    kind: policy.kind,
    name: nameOf(policy.id),
    displayName,
    description,
    category: typeof category === 'string' ? category : '',
    version: versionOf(policy),
    deprecated: isDeprecated(policy),
  };
}
