// The type and names that a resource ID spells out.

export const SUBSCRIPTION_TYPE = 'Microsoft.Resources/subscriptions';
/** As Policy names it. Resource Manager's own bodies say `Microsoft.Resources/resourceGroups`. */
export const RESOURCE_GROUP_TYPE = 'Microsoft.Resources/subscriptions/resourceGroups';

export interface ResourceAddress {
  readonly type: string;
  /** Those of its parents, then its own. */
  readonly names: readonly string[];
  /** What comes before its last `/providers/`: a scope, or the resource that it extends. */
  readonly container: string;
}

export function addressOf(id: string): ResourceAddress | undefined {
  const segments = id.split('/').filter((segment) => segment !== '');
  if (segments.length === 0 || segments.length % 2 !== 0) return undefined;
  const start = segments.findLastIndex((segment, index) => index % 2 === 0 && segment.toLowerCase() === 'providers');
  const before = (end: number) => ['', ...segments.slice(0, end)].join('/');
  if (start === -1) {
    const type = segments.length === 2 ? SUBSCRIPTION_TYPE : RESOURCE_GROUP_TYPE;
    return { type, names: segments.slice(-1), container: before(-2) };
  }
  const pairs = segments.slice(start + 2);
  return {
    type: [segments[start + 1], ...pairs.filter((_, index) => index % 2 === 0)].join('/'),
    names: pairs.filter((_, index) => index % 2 === 1),
    container: before(start),
  };
}
