name: contend
description: Tell whether a change made Go benchmarks, services or programs slower, and why.
branding:
  icon: activity
  color: blue

inputs:
  base:
    description: >-
      The branch, tag or commit to compare with; the comparison starts where the two parted.
      By default a pull request's base, the commit before a push, or the default branch.
    required: false
    default: ""
  packages:
    description: Package patterns, as go test takes them.
    required: false
    default: ./...
  args:
    description: More flags for contend compare, such as --threshold 3% --bench 'Get|Put'.
    required: false
    default: ""
  working-directory:
    description: The folder to run in.
    required: false
    default: .
  fail-on-worse:
    description: Whether a slower benchmark fails the step. A build or benchmark that fails always does.
    required: false
    default: "true"
  artifact-name:
    description: The name under which the HTML report and the run are kept. It must differ within a matrix.
    required: false
    default: contend-report

outputs:
  status:
    description: The exit status of contend compare, 0, 1 or 2.
    value: ${{ steps.compare.outputs.status }}
  folder:
    description: The folder that holds report.html, report.json and the run.
    value: ${{ steps.compare.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Build contend
      shell: bash
      env:
        GOTOOLCHAIN: auto
        GOWORK: "off"
        GOFLAGS: -buildvcs=false
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/contend-bin/" ./cmd/contend

    - name: Compare
      id: compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs go through the environment, so that none is read as shell code.
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PACKAGES: ${{ inputs.packages }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FAIL_ON_WORSE: ${{ inputs.fail-on-worse }}
        EVENT_BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_sha }}
        EVENT_BEFORE: ${{ github.event_name == 'push' && github.event.before || '' }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: CONTEND="$RUNNER_TEMP/contend-bin/contend" bash "$GITHUB_ACTION_PATH/deploy/action.sh"

    - name: Keep the report
      if: ${{ !cancelled() && steps.compare.outputs.folder != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.compare.outputs.folder }}
