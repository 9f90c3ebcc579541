# `edict test` judges each resource by the rule, with no tenant.
policy: deny-public-storage
cases:
  - name: a public account is denied
    resource: { type: Microsoft.Storage/storageAccounts, properties: { allowBlobPublicAccess: true } }
    expect: deny
  - name: a private account is compliant
    resource: { type: Microsoft.Storage/storageAccounts, properties: { allowBlobPublicAccess: false } }
    expect: compliant
  - name: the effect can be softened
    parameters: { effect: Audit }
    resource: { type: Microsoft.Storage/storageAccounts, properties: { allowBlobPublicAccess: true } }
    expect: audit
