/** Thrown for a value that Azure could work out but that cannot be known here. The message says why. */
export class UnknownValue extends Error {
  override readonly name = 'UnknownValue';
}
