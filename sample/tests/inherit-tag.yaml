policy: inherit-tag
cases:
  - name: a missing tag is added
    parameters: { tagName: costCenter }
    resource: { type: Microsoft.KeyVault/vaults, location: westeurope }
    context:
      resourceGroup: { tags: { costCenter: "4100" } }
    expect: modify
  - name: a resource keeps its own value
    parameters: { tagName: costCenter }
    resource: { type: Microsoft.KeyVault/vaults, location: westeurope, tags: { costCenter: "9000" } }
    context:
      resourceGroup: { tags: { costCenter: "4100" } }
    expect: compliant
