import json
import os
import subprocess
import textwrap

import pytest


@pytest.fixture
def ask_airflow(airflow, tmp_path):
    """Run code in a real Airflow, with `question` set, and return the `answer` that it sets."""

    def ask(code, question=None):
        start = "import json, sys\nquestion = json.load(sys.stdin)\n"
        end = "\nwith open('answer.json', 'w') as file: json.dump(answer, file)"
        result = subprocess.run(
            [airflow[1], "-W", "ignore", "-c", start + textwrap.dedent(code) + end],
            input=json.dumps(question),
            cwd=tmp_path,
            env={**os.environ, "AIRFLOW_HOME": str(tmp_path / "home")},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return json.loads((tmp_path / "answer.json").read_text())

    return ask
