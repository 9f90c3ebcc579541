import { childrenIn, inlineListsOf } from '../language/policy/inline-children.js';
import type { DeployedResource } from './resource.js';

/** A resource, and the children that its body holds, such as a virtual network's subnets. */
export function withInlineChildren(parent: DeployedResource): DeployedResource[] {
  const lists = parent.action === 'write' ? inlineListsOf(parent.type) : [];
  const children = lists
    .flatMap((list) => childrenIn(parent, parent.body, list))
    .map(
      (body): DeployedResource => ({
        ...parent,
        id: body.id,
        type: body.type,
        body,
        isInline: true,
        attributeAt: undefined,
      }),
    );
  return [parent, ...children];
}
