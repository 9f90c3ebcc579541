name: storage-baseline
displayName: Storage baseline
description: What every storage account must meet.
parameters:
  effect: { type: String, allowedValues: [Audit, Deny, Disabled], defaultValue: Audit }
members:
  - policy: deny-public-storage
    parameters: { effect: "[parameters('effect')]" }
  # A built-in: "Secure transfer to storage accounts should be enabled". `edict search WORDS` finds others.
  - policy: 404c3081-a854-4457-ae30-26a93ef643f9
    referenceId: https-only
    parameters: { effect: "[parameters('effect')]" }
