import pytest

from dagcheck.analysis import Analyser
from dagcheck.project.load import load_project
from dagcheck.rules import RULES


@pytest.fixture
def analyse(tmp_path):
    """Check the project under tmp_path, in this process."""

    def run(use_cache=False, **flags):
        return Analyser(load_project(tmp_path, rules=RULES, **flags), use_cache).run()

    return run
