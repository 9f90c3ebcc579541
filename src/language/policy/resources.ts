import { memoize } from '../../model/collections.js';
import type { ResourceAddress } from '../../model/ids.js';
import { addressOf, normalLocation, RESOURCE_GROUP_TYPE, SUBSCRIPTION_TYPE } from '../../model/ids.js';
import { type JsonObject, keyIgnoringCase, textIn } from '../../model/json.js';
import { isUnknown, restOf } from '../unknown.js';

export const SUBSCRIPTION_KEY = SUBSCRIPTION_TYPE.toLowerCase();
export const RESOURCE_GROUP_KEY = RESOURCE_GROUP_TYPE.toLowerCase();
const MAX_TYPES = 20_000;

const typeKeys = new Map<string, string>();

/** A resource under evaluation, with what every rule asks of it worked out once. */
export class PreparedResource {
  readonly body: JsonObject;
  /** Empty where the body has none, as in a rule test. */
  readonly id: string;
  readonly type: string | undefined;
  /** The type in lower case. */
  readonly typeKey: string;
  readonly location: string | undefined;
  readonly apiVersion: string | undefined;
  #address: ResourceAddress | undefined;

  constructor(body: JsonObject, apiVersion?: string) {
    this.body = body;
    this.id = textIn(body, 'id') ?? '';
    const type = textIn(body, 'type') ?? this.address?.type;
    this.type = type?.toLowerCase() === 'microsoft.resources/resourcegroups' ? RESOURCE_GROUP_TYPE : type;
    this.typeKey = keyOfType(this.type ?? '');
    const location =
      textIn(body, 'location') ?? (keyIgnoringCase(body, 'location') ? undefined : restOf(body, 'location'));
    this.location = location === undefined || isUnknown(location) ? location : normalLocation(location);
    this.apiVersion = apiVersion ?? textIn(body, 'apiVersion');
  }

  get address(): ResourceAddress | undefined {
    this.#address ??= addressOf(this.id);
    return this.#address;
  }

  get name(): string | undefined {
    return (textIn(this.body, 'name')?.split('/') ?? this.address?.names)?.at(-1) ?? restOf(this.body);
  }

  /** The name after those of its parents, as in `server/database`. */
  get fullName(): string | undefined {
    return (
      textIn(this.body, 'fullName') ?? this.address?.names.join('/') ?? textIn(this.body, 'name') ?? restOf(this.body)
    );
  }
}

/** One string for each type, so that the many maps that are keyed by it compare no characters. */
function keyOfType(type: string): string {
  if (typeKeys.size > MAX_TYPES) typeKeys.clear();
  const key = type.toLowerCase();
  return memoize(typeKeys, key, () => key);
}
