import { lower } from './objects.js';

const fitsPin = (version, pin) =>
  pin.split('.').every((part, place) => part === '*' || part === version.split('.')[place]);

/** What the checker reads of an emulator. That gives only the newest body of a built-in, so `builtIns` has all, oldest first. */
export function tenantView(emulator, builtIns = []) {
  return {
    snapshot: () => emulator.snapshot(),
    chain: (scope) => emulator.chain(scope),
    builtIn: (id, pin = '*') =>
      builtIns.findLast((body) => fitsPin(body.properties.version, pin) && lower(body.id) === lower(id)) ??
      emulator.get(id),
  };
}
