name: dagcheck
description: Find what Apache Airflow DAG files do at parse time, and annotate the lines.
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
