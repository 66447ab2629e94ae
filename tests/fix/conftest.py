import pytest

from dagcheck.analysis import Analyser
from dagcheck.fix import mark
from dagcheck.fix.fixer import Fixer
from dagcheck.project.load import load_project
from dagcheck.rules import RULES


@pytest.fixture
def fixes(write):
    """Write a project, and return its marked findings and the new content of each file that all fixes change."""

    def run(files, version=None):
        project = load_project(write(files), rules=RULES, airflow_version=version)
        analyser = Analyser(project, use_cache=False)
        findings = mark(analyser.run(), analyser).findings
        outcome = Fixer(project, analyser).fix_all({}, lambda report: report, lambda finding: True)
        assert not outcome.failed
        return findings, {path: change.after for path, change in outcome.changes.items()}

    return run
