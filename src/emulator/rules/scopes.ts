import { nameOf, resourceGroupOf, scopeLevel, subscriptionOf } from '../../model/ids.js';
import { sameText } from '../../model/json.js';
import type { Address } from '../address.js';
import { type TreeNode, TYPES } from '../bodies.js';
import { Refusal, refuse } from '../errors.js';
import type { TenantView } from '../state/view.js';

/** The answer for a scope or resource that is not there, naming the outermost part that is missing. */
export function notFound(view: TenantView, id: string): Refusal {
  const [subscription, group] = [subscriptionOf(id), resourceGroupOf(id)];
  const missing = (code: string, noun: string, name: string): Refusal =>
    new Refusal(404, code, `${noun} '${name}' could not be found.`);
  if (scopeLevel(id) === 'managementGroup') return missing('ManagementGroupNotFound', 'Management group', nameOf(id));
  if (subscription && !view.get(subscription))
    return missing('SubscriptionNotFound', 'Subscription', nameOf(subscription));
  // Azure/enterprise-azure-policy-as-code#424
  if (group && !view.get(group)) return missing('ResourceGroupNotFound', 'Resource group', nameOf(group));
  return missing('ResourceNotFound', 'The resource', id);
}

/** What a subscription refuses of a whole resource provider. */
export function checkProviderUsable(view: TenantView, { id, spelledType }: Address): void {
  if (!/^\/(subscriptions|providers|tenants)(\/|$)/i.test(id)) {
    throw new Refusal(404, 'MissingSubscription', 'The request has no subscription and no tenant level provider.');
  }
  const [namespace] = spelledType.split('/');
  const { quotaId, unregistered } = view.get<TreeNode>(subscriptionOf(id) ?? '')?.properties ?? {};
  // lacework-dev/scripts#64
  if (quotaId?.startsWith('AAD_') && !/^\/subscriptions\/[^/]+$/i.test(id)) {
    refuse(
      'DisallowedOperation',
      'The current subscription type is not permitted to perform operations on any provider namespace.',
    );
  }
  // Docs: error-register-resource-provider.
  if (unregistered?.some((each) => sameText(each, namespace))) {
    const message = `The subscription is not registered to use namespace '${namespace}'.`;
    throw new Refusal(409, 'MissingSubscriptionRegistration', message);
  }
}

export function checkScopeExists(view: TenantView, scope: string): void {
  if (scope !== '' && view.get(scope) === undefined) throw notFound(view, scope);
}

/** Refuses a change in a disabled subscription or under a lock (docs: subscription-states, lock-resources). */
export function checkChangeable(view: TenantView, id: string, operation: 'write' | 'delete'): void {
  const subscription = view.get<TreeNode>(subscriptionOf(id) ?? '');
  if (subscription === undefined) return;
  if (/^(Disabled|Deleted)$/.test(subscription.properties.state ?? '')) {
    const message = `The subscription '${subscription.name}' is disabled and therefore marked as read only.`;
    throw new Refusal(409, 'ReadOnlyDisabledSubscription', message);
  }
  const lock = view
    .atAndAbove(TYPES.lock, id)
    .find(({ properties }) => operation === 'delete' || sameText(String(properties.level), 'ReadOnly'));
  if (lock && !id.toLowerCase().includes(TYPES.lock)) {
    throw new Refusal(409, 'ScopeLocked', `The scope '${id}' cannot perform ${operation} operation: see '${lock.id}'.`);
  }
}
