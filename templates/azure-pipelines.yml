# Checks and plans each pull request, applies what is merged, and looks for drift every night.
#
# Before the first run, make two Azure Resource Manager service connections with workload identity federation:
# edict-plan, which reads, and edict-apply, which writes. Limit edict-apply to the branch with a branch control check.
# Give the environment an approval check to have someone approve each plan.
# In Azure Repos, pull requests run this pipeline only through a build validation policy on the branch.
trigger:
  batch: true
  branches:
    include: [__BRANCH__]

pr:
  branches:
    include: [__BRANCH__]

schedules:
  - cron: "17 3 * * *"
    displayName: Nightly drift check
    branches:
      include: [__BRANCH__]
    always: true

parameters:
  - name: allow
    displayName: Hazards to allow in this run, such as adopt,mass-delete
    type: string
    default: none

variables:
  EDICT_PACKAGE: __PACKAGE__ # The build that wrote this file. Commit it with this file.
  PROJECT: __PROJECT__
  ENVIRONMENT: __ENVIRONMENT__
  BRANCH: __BRANCH__

pool:
  vmImage: ubuntu-latest

stages:
  - stage: plan
    condition: ne(variables['Build.Reason'], 'Schedule')
    jobs:
      - job: plan
        steps:
          - checkout: self
            submodules: recursive
          - task: UseNode@1
            inputs: { version: 22.x }
          - bash: |
              set -e
              npm install --ignore-scripts --no-audit --no-fund --prefix "$AGENT_TEMPDIRECTORY/edict" "$EDICT_PACKAGE"
              echo "##vso[task.prependpath]$AGENT_TEMPDIRECTORY/edict/node_modules/.bin"
            displayName: Install Edict
          - bash: |
              git grep -z -l -E --recurse-submodules "'(br|ts)[:/]" -- '*.bicep' '*.bicepparam' |
                xargs -0 -r -n 1 bicep restore || echo "##vso[task.logissue type=warning]Some Bicep modules were not restored."
            displayName: Restore Bicep modules
          - bash: edict validate -C "$PROJECT" --env "$ENVIRONMENT"
            displayName: Validate
          - bash: edict test -C "$PROJECT" --env "$ENVIRONMENT"
            displayName: Test
          - task: AzureCLI@2
            name: plan
            displayName: Plan
            # A pull request from a fork may not use a service connection.
            condition: and(succeeded(), ne(variables['System.PullRequest.IsFork'], 'True'))
            env:
              SYSTEM_ACCESSTOKEN: $(System.AccessToken)
            inputs:
              azureSubscription: edict-plan
              scriptType: bash
              scriptLocation: inlineScript
              inlineScript: |
                status=0
                edict plan -C "$PROJECT" --env "$ENVIRONMENT" --out "$AGENT_TEMPDIRECTORY/plan.json" \
                  --format markdown --detailed-exitcode > "$AGENT_TEMPDIRECTORY/plan.md" || status=$?
                echo "##vso[task.uploadsummary]$AGENT_TEMPDIRECTORY/plan.md"
                if [ "$status" -ne 2 ]; then exit "$status"; fi
                echo "##vso[task.setvariable variable=pending;isOutput=true]true"
                # An artifact cannot be replaced, so each attempt has its own.
                echo "##vso[task.setvariable variable=artifact;isOutput=true]plan-$SYSTEM_STAGEATTEMPT-$SYSTEM_JOBATTEMPT"
          - publish: $(Agent.TempDirectory)/plan.json
            artifact: $(plan.artifact)
            condition: and(succeeded(), ne(variables['Build.Reason'], 'PullRequest'), eq(variables['plan.pending'], 'true'))

  - stage: apply
    dependsOn: plan
    condition: >-
      and(succeeded(), ne(variables['Build.Reason'], 'PullRequest'),
      eq(dependencies.plan.outputs['plan.plan.pending'], 'true'))
    lockBehavior: sequential
    jobs:
      - deployment: apply
        environment: __ENVIRONMENT__
        timeoutInMinutes: 360
        variables:
          PLAN_ARTIFACT: $[ stageDependencies.plan.plan.outputs['plan.artifact'] ]
        strategy:
          runOnce:
            deploy:
              steps:
                - checkout: self
                  persistCredentials: true
                  submodules: recursive
                - task: UseNode@1
                  inputs: { version: 22.x }
                - bash: |
                    set -e
                    npm install --ignore-scripts --no-audit --no-fund --prefix "$AGENT_TEMPDIRECTORY/edict" "$EDICT_PACKAGE"
                    echo "##vso[task.prependpath]$AGENT_TEMPDIRECTORY/edict/node_modules/.bin"
                  displayName: Install Edict
                # The last apply wins, so that of an older commit would undo what came after it.
                - bash: |
                    head=$(git ls-remote origin "refs/heads/$BRANCH" | cut -f1)
                    if [ "$head" != "$(git rev-parse HEAD)" ]; then
                      echo "##vso[task.logissue type=error]This commit is not the head of $BRANCH, so its plan is not applied."
                      exit 1
                    fi
                  displayName: Stop unless this commit is the head of the branch
                - task: AzureCLI@2
                  displayName: Apply the saved plan
                  env:
                    SYSTEM_ACCESSTOKEN: $(System.AccessToken)
                    ALLOW: ${{ parameters.allow }}
                  inputs:
                    azureSubscription: edict-apply
                    scriptType: bash
                    scriptLocation: inlineScript
                    inlineScript: |
                      if [ "$ALLOW" = none ]; then ALLOW=; fi
                      edict apply "$PIPELINE_WORKSPACE/$PLAN_ARTIFACT/plan.json" -C "$PROJECT" --env "$ENVIRONMENT" ${ALLOW:+--allow "$ALLOW"}

  - stage: drift
    dependsOn: []
    condition: eq(variables['Build.Reason'], 'Schedule')
    jobs:
      - job: drift
        steps:
          - checkout: self
            submodules: recursive
          - task: UseNode@1
            inputs: { version: 22.x }
          - bash: |
              set -e
              npm install --ignore-scripts --no-audit --no-fund --prefix "$AGENT_TEMPDIRECTORY/edict" "$EDICT_PACKAGE"
              echo "##vso[task.prependpath]$AGENT_TEMPDIRECTORY/edict/node_modules/.bin"
            displayName: Install Edict
          - bash: |
              git grep -z -l -E --recurse-submodules "'(br|ts)[:/]" -- '*.bicep' '*.bicepparam' |
                xargs -0 -r -n 1 bicep restore || echo "##vso[task.logissue type=warning]Some Bicep modules were not restored."
            displayName: Restore Bicep modules
          - task: AzureCLI@2
            displayName: Fail if Azure differs from the files
            env:
              SYSTEM_ACCESSTOKEN: $(System.AccessToken)
            inputs:
              azureSubscription: edict-plan
              scriptType: bash
              scriptLocation: inlineScript
              inlineScript: |
                edict plan -C "$PROJECT" --env "$ENVIRONMENT" --detailed-exitcode
