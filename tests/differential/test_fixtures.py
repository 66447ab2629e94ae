"""The rules' fixture projects, in the model and in real Airflow."""

import shutil
from pathlib import Path

from differential.compare import Tally, compare_project

CASES = sorted(path.parent for path in (Path(__file__).parent.parent / "fixtures").glob("*/*/case.toml"))


def test_the_model_says_nothing_false_about_a_fixture(real, tmp_path):
    """Each is loaded in both Airflows, whichever it was written for."""
    tally = Tally()
    for case in CASES:
        name = f"{case.parent.name}/{case.name}"
        # In place, its root would be this repository's.
        tally.add(compare_project(real, shutil.copytree(case, tmp_path / name)), f"{name}/")
    print(f"\nAirflow {real.version}: {len(CASES)} projects, {tally}")
    assert not tally.disagreements, "\n".join(tally.disagreements)
    assert tally.files > tally.not_compared.total()
