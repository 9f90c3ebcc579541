/** Any `TokenCredential` of `@azure/identity` is one. */
export interface Credential {
  getToken(scopes: string | string[]): Promise<{ token: string; expiresOnTimestamp: number } | null>;
}
