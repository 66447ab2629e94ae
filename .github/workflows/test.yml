name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.13"] # the oldest and the newest that dagcheck supports
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a test installs dagcheck from this clone
          persist-credentials: false
      # The last one becomes `python3`. Airflow 2.11 needs the first, as it does not run on Python 3.13.
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.12
            ${{ matrix.python }}
      - run: .ci/run
