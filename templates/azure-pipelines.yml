# Checks and plans each pull request, applies what is merged, and looks for drift every night.
#
# Before the first run, make two Azure Resource Manager service connections with workload identity federation:
# edict-plan, which reads, and edict-apply, which writes. Limit edict-apply to the branch with a branch control check.
# With several environments each has a writer of its own, such as edict-apply_dev.
# Give each environment an approval check to have someone approve each plan.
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
  - name: skip
    displayName: Objects to leave alone, between commas
    type: string
    default: none
  - name: target
    displayName: Only these objects and what they need, between commas
    type: string
    default: none
  - name: environment
    displayName: The environment to deploy
    type: string
    default: (all)
    values: __CHOICES__

variables:
  EDICT_PACKAGE: __PACKAGE__ # The build that wrote this file. Commit it with this file.
  PROJECT: __PROJECT__
  CHOSEN: ${{ parameters.environment }}
  BRANCH: __BRANCH__

pool:
  vmImage: ubuntu-latest

stages:
  - stage: plan__SUFFIX__
    dependsOn: __NEEDS__
    condition: __CONDITION__
    variables:
      ENVIRONMENT: __ENVIRONMENT__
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
          # A run with targets judges the faults itself, so that a broken file holds no hotfix back.
          - bash: edict validate -C "$PROJECT" --env "$ENVIRONMENT"
            displayName: Validate
            condition: and(succeeded(), ${{ eq(parameters.target, 'none') }})
          - bash: edict test -C "$PROJECT" --env "$ENVIRONMENT"
            displayName: Test
            condition: and(succeeded(), ${{ eq(parameters.target, 'none') }})
          - task: AzureCLI@2
            name: plan
            displayName: Plan
            # A pull request from a fork may not use a service connection.
            condition: and(succeeded(), ne(variables['System.PullRequest.IsFork'], 'True'))
            env:
              SKIP: ${{ parameters.skip }}
              TARGET: ${{ parameters.target }}
              SYSTEM_ACCESSTOKEN: $(System.AccessToken)
            inputs:
              azureSubscription: edict-plan
              scriptType: bash
              scriptLocation: inlineScript
              inlineScript: |
                if [ "$SKIP" = none ]; then SKIP=; fi
                if [ "$TARGET" = none ]; then TARGET=; fi
                status=0
                edict plan -C "$PROJECT" --env "$ENVIRONMENT" --out "$AGENT_TEMPDIRECTORY/plan.json" \
                  ${SKIP:+--skip "$SKIP"} ${TARGET:+--target "$TARGET"} \
                  --format markdown --detailed-exitcode > "$AGENT_TEMPDIRECTORY/plan.md" || status=$?
                echo "##vso[task.uploadsummary]$AGENT_TEMPDIRECTORY/plan.md"
                if [ "$status" -ne 2 ]; then exit "$status"; fi
                echo "##vso[task.setvariable variable=pending;isOutput=true]true"
                # An artifact cannot be replaced, so each attempt has its own.
                echo "##vso[task.setvariable variable=artifact;isOutput=true]plan__SUFFIX__-$SYSTEM_STAGEATTEMPT-$SYSTEM_JOBATTEMPT"
          - publish: $(Agent.TempDirectory)/plan.json
            artifact: $(plan.artifact)
            condition: and(succeeded(), ne(variables['Build.Reason'], 'PullRequest'), eq(variables['plan.pending'], 'true'))

  - stage: apply__SUFFIX__
    dependsOn: plan__SUFFIX__
    condition: >-
      and(not(canceled()), succeeded('plan__SUFFIX__'), ne(variables['Build.Reason'], 'PullRequest'),
      eq(dependencies.plan__SUFFIX__.outputs['plan.plan.pending'], 'true'))
    lockBehavior: sequential
    variables:
      ENVIRONMENT: __ENVIRONMENT__
    jobs:
      - deployment: apply
        environment: __ENVIRONMENT__
        timeoutInMinutes: 360
        variables:
          PLAN_ARTIFACT: $[ stageDependencies.plan__SUFFIX__.plan.outputs['plan.artifact'] ]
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
                    azureSubscription: edict-apply__SUFFIX__
                    scriptType: bash
                    scriptLocation: inlineScript
                    inlineScript: |
                      if [ "$ALLOW" = none ]; then ALLOW=; fi
                      edict apply "$PIPELINE_WORKSPACE/$PLAN_ARTIFACT/plan.json" -C "$PROJECT" --env "$ENVIRONMENT" ${ALLOW:+--allow "$ALLOW"}

  - stage: drift__SUFFIX__
    dependsOn: []
    variables:
      ENVIRONMENT: __ENVIRONMENT__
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
                edict plan -C "$PROJECT" --env "$ENVIRONMENT" --unmanaged --detailed-exitcode
          # For `edict report --since`, and as a record for auditors.
          - task: AzureCLI@2
            displayName: Keep tonight's report
            condition: succeededOrFailed()
            env:
              SYSTEM_ACCESSTOKEN: $(System.AccessToken)
            inputs:
              azureSubscription: edict-plan
              scriptType: bash
              scriptLocation: inlineScript
              inlineScript: |
                edict report -C "$PROJECT" --env "$ENVIRONMENT" --out "$AGENT_TEMPDIRECTORY/report.json"
          - publish: $(Agent.TempDirectory)/report.json
            artifact: report__SUFFIX__-$(System.StageAttempt)-$(System.JobAttempt)
            condition: succeededOrFailed()
