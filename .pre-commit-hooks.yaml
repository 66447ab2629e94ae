- id: dagcheck
  name: dagcheck
  description: Find broken and slow Airflow DAGs, without running them.
  entry: dagcheck check --changed
  language: python
  # There is no `files` pattern: a DAG file may read a file of any kind.
  types: []
  types_or: [file, symlink]
  always_run: true # a commit that only deletes files has no names to pass
  require_serial: true # each call analyses the whole project
  verbose: true # otherwise notes are hidden when the hook passes
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: dagcheck-profile
  name: dagcheck profile
  description: Import the changed DAG files in real Airflow, and time them. This runs your code.
  entry: dagcheck profile
  language: python
  types: [python]
  require_serial: true # parallel calls would distort each other's timings
  verbose: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
