name: storage-baseline
displayName: Storage baseline
set: storage-baseline
parameters: { effect: Deny }
scopes:
  - landing-zones
  - { scope: sandbox, parameters: { effect: Audit } }
