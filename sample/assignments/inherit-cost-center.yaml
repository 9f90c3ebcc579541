# This tags resources as they are written. `edict remediate` tags those that already exist.
name: inherit-cost-center
displayName: Resources inherit the costCenter tag
policy: inherit-tag
scopes: [landing-zones]
parameters: { tagName: costCenter }
