# A definition is Azure's own JSON, as copied from the portal, or the same in YAML.
name: inherit-tag
properties:
  displayName: Resources inherit a tag from their resource group
  description: A resource without the tag takes the value that its resource group has.
  mode: Indexed
  metadata: { category: Tags }
  parameters:
    tagName: { type: String }
  policyRule:
    if:
      allOf:
        - field: "[concat('tags[', parameters('tagName'), ']')]"
          exists: false
        - value: "[resourceGroup().tags[parameters('tagName')]]"
          notEquals: ""
    then:
      effect: modify
      details:
        # Tag Contributor. Each assignment gets an identity that holds this role.
        roleDefinitionIds:
          - /providers/Microsoft.Authorization/roleDefinitions/4a9ae827-6dc8-4573-8ac7-8239d42aa03f
        operations:
          - operation: add
            field: "[concat('tags[', parameters('tagName'), ']')]"
            value: "[resourceGroup().tags[parameters('tagName')]]"
