/**
 * Thrown for a value that Azure could work out but that cannot be known here. The message says why. It is no `Error`,
 * because a scan may throw one for every resource, and recording a stack costs more than evaluating a rule.
 */
export class UnknownValue {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}
