# A GitHub workflow that puts the plan of a pull request in a comment, and fails if something would be deleted.
# Copy it to .github/workflows/ in a project, and set these in the repository:
#   the variable FN_TEMPLATING_URL: where pip finds your release, such as a wheel's URL or git+https://...@TAG
#   the secret PLAN_KUBECONFIG: a kubeconfig that may only read
# Whoever can push a branch can use that secret. To give CI none, plan --from a snapshot.
# A fork's pull request gets no secret, so its plan fails. Never use pull_request_target to mend that:
# a template can print whatever the kubeconfig may read.
name: Plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-python@v6
      with:
        python-version: "3.14"
    - name: Install
      env:
        URL: ${{ vars.FN_TEMPLATING_URL }}
      run: pip install "fn-templating[cluster] @ $URL"
    - name: Plan
      env:
        CONFIG: ${{ secrets.PLAN_KUBECONFIG }}
      run: |
        printf '%s\n' "$CONFIG" > "$RUNNER_TEMP/kubeconfig"
        fn-templating plan --kubeconfig "$RUNNER_TEMP/kubeconfig" --format markdown --fail-on delete > "$RUNNER_TEMP/plan.md"
    - name: Comment
      if: ${{ !cancelled() }}
      env:
        GH_TOKEN: ${{ github.token }}
        PULL_REQUEST: ${{ github.event.pull_request.html_url }}
      run: |
        # An earlier comment must not stand for a plan that could not be made.
        [ -s "$RUNNER_TEMP/plan.md" ] || echo "No plan could be made. See the job's log." > "$RUNNER_TEMP/plan.md"
        gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/plan.md" --edit-last --create-if-none
