# Checks and plans each pull request, applies what is merged, and looks for drift every night.
#
# Before the first run, make two identities in Microsoft Entra ID and give them federated credentials:
#   one that reads, with the subjects  PREFIX:pull_request  and  PREFIX:ref:refs/heads/BRANCH
#   one that writes, with the subject  PREFIX:environment:ENVIRONMENT
# PREFIX is  repo:OWNER@OWNER_ID/REPO@REPO_ID  in a repository created, renamed or transferred after 15 July 2026,
# and  repo:OWNER/REPO  in an older one. This prints it:
#   gh api repos/OWNER/REPO/actions/oidc/customization/sub --jq .sub_claim_prefix
# Then set the repository variables AZURE_TENANT_ID, AZURE_PLAN_CLIENT_ID and AZURE_APPLY_CLIENT_ID, and limit each
# GitHub environment to the branch. Give it required reviewers to have someone approve each plan.
name: Azure Policy

on:
  pull_request:
    branches: [__BRANCH__]
  push:
    branches: [__BRANCH__]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      allow:
        description: Hazards to allow in this run, such as adopt,mass-delete
        type: string
      skip:
        description: Objects to leave alone, between commas
        type: string
      target:
        description: Only these objects and what they need, between commas
        type: string
      environment:
        description: The environment to deploy
        type: choice
        options: __CHOICES__

permissions:
  contents: read

env:
  EDICT_PACKAGE: __PACKAGE__ # The build that wrote this file. Commit it with this file.
  PROJECT: __PROJECT__
  BRANCH: __BRANCH__
  AZURE_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}

jobs:
  check__SUFFIX__:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    env:
      ENVIRONMENT: __ENVIRONMENT__
    steps:
      - uses: actions/checkout@v5
        with: { submodules: recursive }
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - name: Install Edict
        run: |
          npm install --ignore-scripts --no-audit --no-fund --prefix "$RUNNER_TEMP/edict" "$EDICT_PACKAGE"
          echo "$RUNNER_TEMP/edict/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Restore Bicep modules
        run: |
          git grep -z -l -E --recurse-submodules "'(br|ts)[:/]" -- '*.bicep' '*.bicepparam' |
            xargs -0 -r -n 1 bicep restore || echo "::warning::Some Bicep modules were not restored."
      # A run with targets judges the faults itself, so that a broken file holds no hotfix back.
      - name: Validate
        if: ${{ !inputs.target }}
        run: edict validate -C "$PROJECT" --env "$ENVIRONMENT"
      - name: Test
        if: ${{ !inputs.target }}
        run: edict test -C "$PROJECT" --env "$ENVIRONMENT"

  plan__SUFFIX__:
    needs: __NEEDS__
    # A pull request from a fork is given no token to sign in with.
    if: __CONDITION__
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    env:
      ENVIRONMENT: __ENVIRONMENT__
      AZURE_CLIENT_ID: ${{ vars.AZURE_PLAN_CLIENT_ID }}
    outputs:
      pending: ${{ steps.plan.outputs.pending }}
    steps:
      - uses: actions/checkout@v5
        with: { submodules: recursive }
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - name: Install Edict
        run: |
          npm install --ignore-scripts --no-audit --no-fund --prefix "$RUNNER_TEMP/edict" "$EDICT_PACKAGE"
          echo "$RUNNER_TEMP/edict/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Restore Bicep modules
        run: |
          git grep -z -l -E --recurse-submodules "'(br|ts)[:/]" -- '*.bicep' '*.bicepparam' |
            xargs -0 -r -n 1 bicep restore || echo "::warning::Some Bicep modules were not restored."
      - name: Plan
        id: plan
        env:
          SKIP: ${{ inputs.skip }}
          TARGET: ${{ inputs.target }}
        run: |
          status=0
          edict plan -C "$PROJECT" --env "$ENVIRONMENT" --out "$RUNNER_TEMP/plan.json" \
            ${SKIP:+--skip "$SKIP"} ${TARGET:+--target "$TARGET"} \
            --format markdown --detailed-exitcode > "$RUNNER_TEMP/plan.md" || status=$?
          cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
          if [ "$status" -eq 2 ]; then echo "pending=true" >> "$GITHUB_OUTPUT"; else exit "$status"; fi
      - name: Comment on the pull request
        # A plan that fails is posted too, or the last good one would seem to stand.
        if: ${{ !cancelled() && github.event_name == 'pull_request' && steps.plan.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plan.md"
      - if: github.event_name != 'pull_request' && steps.plan.outputs.pending == 'true'
        uses: actions/upload-artifact@v4
        with:
          name: plan__SUFFIX__
          path: ${{ runner.temp }}/plan.json
          overwrite: true # The job may be run again.

  apply__SUFFIX__:
    needs: plan__SUFFIX__
    if: >-
      !cancelled() && github.event_name != 'pull_request' &&
      needs.plan__SUFFIX__.result == 'success' && needs.plan__SUFFIX__.outputs.pending == 'true'
    runs-on: ubuntu-latest
    environment: __ENVIRONMENT__
    concurrency:
      group: edict-apply__SUFFIX__
      cancel-in-progress: false
    permissions:
      contents: read
      id-token: write
    env:
      ENVIRONMENT: __ENVIRONMENT__
      AZURE_CLIENT_ID: ${{ vars.AZURE_APPLY_CLIENT_ID }}
    steps:
      - uses: actions/checkout@v5
        with: { submodules: recursive }
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - name: Install Edict
        run: |
          npm install --ignore-scripts --no-audit --no-fund --prefix "$RUNNER_TEMP/edict" "$EDICT_PACKAGE"
          echo "$RUNNER_TEMP/edict/node_modules/.bin" >> "$GITHUB_PATH"
      # The last apply wins, so that of an older commit would undo what came after it.
      - name: Stop unless this commit is the head of the branch
        run: |
          head=$(git ls-remote origin "refs/heads/$BRANCH" | cut -f1)
          if [ "$head" != "$(git rev-parse HEAD)" ]; then
            echo "::error::This commit is not the head of $BRANCH, so its plan is not applied."
            exit 1
          fi
      - uses: actions/download-artifact@v4
        with:
          name: plan__SUFFIX__
          path: ${{ runner.temp }}
      - name: Apply the saved plan
        env:
          ALLOW: ${{ inputs.allow }}
        run: edict apply "$RUNNER_TEMP/plan.json" -C "$PROJECT" --env "$ENVIRONMENT" ${ALLOW:+--allow "$ALLOW"}

  drift__SUFFIX__:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    env:
      ENVIRONMENT: __ENVIRONMENT__
      AZURE_CLIENT_ID: ${{ vars.AZURE_PLAN_CLIENT_ID }}
    steps:
      - uses: actions/checkout@v5
        with: { submodules: recursive }
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - name: Install Edict
        run: |
          npm install --ignore-scripts --no-audit --no-fund --prefix "$RUNNER_TEMP/edict" "$EDICT_PACKAGE"
          echo "$RUNNER_TEMP/edict/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Restore Bicep modules
        run: |
          git grep -z -l -E --recurse-submodules "'(br|ts)[:/]" -- '*.bicep' '*.bicepparam' |
            xargs -0 -r -n 1 bicep restore || echo "::warning::Some Bicep modules were not restored."
      - name: Fail if Azure differs from the files
        run: edict plan -C "$PROJECT" --env "$ENVIRONMENT" --unmanaged --format markdown --detailed-exitcode >> "$GITHUB_STEP_SUMMARY"
      # For `edict report --since`, and as a record for auditors.
      - name: Keep tonight's report
        if: ${{ !cancelled() }}
        run: edict report -C "$PROJECT" --env "$ENVIRONMENT" --out "$RUNNER_TEMP/report.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report__SUFFIX__
          path: ${{ runner.temp }}/report.json
          overwrite: true
