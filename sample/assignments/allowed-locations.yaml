# Without `scopes`, an assignment is made at the environment's root.
name: allowed-locations
displayName: Allowed locations
policy: e56962a6-4747-49cd-b67b-bf8b01975c4c # The built-in "Allowed locations".
notScopes: [sandbox]
parameters:
  listOfAllowedLocations: "${locations}"
