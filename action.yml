name: dagcheck
description: Find broken and slow Apache Airflow DAGs, annotate the lines, and sum up what a commit changes.
branding:
  icon: wind
  color: blue

inputs:
  paths:
    description: Files or folders to report on, one a line. The default is the whole project.
    default: ""
  args:
    description: More flags, split at white space, such as `--fail-on error`.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  sarif-file:
    description: Also write SARIF to this file, relative to the working directory.
    default: ""
  changes:
    description: Whether to write what Airflow will see differently to the job summary.
    default: "true"
  base:
    description: The commit to compare with. The default is the base of the pull request, or what the push replaced.
    default: ""
  python-version:
    description: The Python that runs dagcheck. It need not be the one that runs your DAGs.
    default: "3.12"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # Into an environment of its own, so that the job's Python and packages stay as they were.
    - id: install
      name: Install dagcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/dagcheck"
        scripts="$RUNNER_TEMP/dagcheck/bin"
        if [ "$RUNNER_OS" = Windows ]; then scripts="$RUNNER_TEMP/dagcheck/Scripts"; fi
        "$scripts/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "command=$scripts/dagcheck" >> "$GITHUB_OUTPUT"

    # The inputs arrive as variables and are never evaluated, so a file name cannot become a command.
    - name: Sum up the changes
      if: ${{ inputs.changes == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DAGCHECK: ${{ steps.install.outputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
      run: |
        if [ -z "$BASE" ] && [ -n "$PULL_REQUEST_BASE" ]; then
          BASE="$PULL_REQUEST_BASE..."
          # The usual checkout is GitHub's trial merge, whose first parent is what the pull request would change.
          if [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
            BASE=$(git cat-file -p HEAD | awk '$1 == "parent" && !found++ { print $2 }')
          fi
        elif [ -z "$BASE" ]; then
          # A new branch or a timed run replaced nothing, and only a full clone can tell where it left the main branch.
          if [[ "$BEFORE" =~ [^0] ]]; then BASE=$BEFORE
          elif [ "$(git rev-parse --is-shallow-repository)" != false ]; then exit 0
          fi
        fi
        if [[ "$BASE" =~ ^[0-9a-f]{40,}$ ]] && ! git cat-file -e "$BASE" 2> /dev/null; then
          arguments=()
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then arguments=(--depth=1); fi
          git fetch --quiet --no-tags "${arguments[@]}" origin "$BASE" || true
        fi

        arguments=(--format markdown)
        if [[ "$ARGS" =~ --airflow-version[=[:space:]]+([^[:space:]]+) ]]; then
          arguments+=("--airflow-version=${BASH_REMATCH[1]}")
        fi
        while IFS= read -r path; do
          if [ -d "$path" ]; then arguments+=("--path=$path"); fi
        done <<< "$PATHS"
        if [ -n "$BASE" ]; then arguments+=(-- "$BASE"); fi
        "$DAGCHECK" changes "${arguments[@]}" >> "$GITHUB_STEP_SUMMARY" ||
          echo "::warning title=dagcheck::The changes to the DAGs could not be summed up. This step's log says why."

    - name: Run dagcheck
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DAGCHECK: ${{ steps.install.outputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -r -d '' -a arguments <<< "$ARGS --" || true
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$PATHS"
        if [ -n "$SARIF_FILE" ]; then
          exec 3> "$SARIF_FILE"
          "$DAGCHECK" check --format sarif "${arguments[@]}" >&3 || [ $? -eq 1 ]
        fi
        "$DAGCHECK" check --format github "${arguments[@]}"
