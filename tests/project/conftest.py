from pathlib import Path
from types import SimpleNamespace

import pytest

from dagcheck.project.load import load_project

RULES = {
    "heavy-import": SimpleNamespace(code="DAG101", level="warning"),
    "parse-time-network": SimpleNamespace(code="DAG105", level="error"),
    "missing-execution-timeout": SimpleNamespace(code="DAG301", level="note"),
    "missing-failure-callback": SimpleNamespace(code="DAG307", level=None),
}


@pytest.fixture
def load(write, tmp_path):
    """Write these files, then load the project as a run in `cwd` with these paths would."""

    def write_and_load(files, *paths, cwd="", rules=RULES, **flags):
        write(files)
        return load_project(tmp_path / cwd, [Path(path) for path in paths], rules=rules, **flags)

    return write_and_load
