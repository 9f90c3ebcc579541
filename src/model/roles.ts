interface KnownRole {
  readonly name: string;
  /** Whether it lets its holder grant roles. */
  readonly privileged?: true;
}

const KNOWN_ROLES: ReadonlyMap<string, KnownRole> = new Map<string, KnownRole>([
  ['8e3af657-a8ff-443c-a75c-2fe8c4bcb635', { name: 'Owner', privileged: true }],
  ['18d7d88d-d35e-4fb5-a5c3-7773c20a72d9', { name: 'User Access Administrator', privileged: true }],
  ['f58310d9-a9f6-439a-9e8d-f62e7b41a168', { name: 'Role Based Access Control Administrator', privileged: true }],
  ['b24988ac-6180-42a0-ab88-20f7382dd24c', { name: 'Contributor' }],
  ['acdd72a7-3385-48ef-bd42-f606fba81ae7', { name: 'Reader' }],
  ['4d97b98b-1d4f-4787-a291-c67834d212e7', { name: 'Network Contributor' }],
  ['b12aa53e-6015-4669-85d0-8515ebb3ae7f', { name: 'Private DNS Zone Contributor' }],
  ['4a9ae827-6dc8-4573-8ac7-8239d42aa03f', { name: 'Tag Contributor' }],
  ['92aaf0da-9dab-42b6-94a3-d43ce8d16293', { name: 'Log Analytics Contributor' }],
  ['749f88d5-cbae-40b8-bcfc-e573ddc772fa', { name: 'Monitoring Contributor' }],
  ['f526a384-b230-433a-b45c-95f59c4a2dec', { name: 'Azure Event Hubs Data Owner' }],
]);

/** A role's name where it is known without asking Azure, and otherwise its GUID. */
export function roleName(guid: string): string {
  return KNOWN_ROLES.get(guid)?.name ?? guid;
}

export function knownRoleNamed(name: string): string | undefined {
  return [...KNOWN_ROLES].find(([, role]) => role.name.toLowerCase() === name.toLowerCase())?.[0];
}

export function isPrivilegedRole(guid: string): boolean {
  return KNOWN_ROLES.get(guid)?.privileged === true;
}
