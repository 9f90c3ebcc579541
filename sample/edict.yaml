# Every object that Edict writes is stamped with this name, and it changes no others. No other project may have it.
owner: contoso-platform

# For ${name} in assignments and exemptions. An environment may give other values.
variables:
  locations: [westeurope, northeurope]

environments:
  # A make-believe tenant that needs no Azure account. What is deployed to it is kept under .edict/.
  local:
    emulator: tenant.json
    root: contoso
    location: westeurope

  # To deploy to Azure, fill this in, sign in with `az login`, and add `--env prod` to any command.
  # prod:
  #   root: YOUR-MANAGEMENT-GROUP
  #   location: westeurope
