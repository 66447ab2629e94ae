"""Ask a real Airflow what a DAG file yields."""

import json
import os
import subprocess
from pathlib import Path


class RealAirflow:
    """One warm process, which has no database."""

    def __init__(self, version, python, home, preloaded=()):
        self.version = version
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        self._log = home / "worker.log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [python, Path(__file__).with_name("worker.py"), *preloaded],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def load(self, project, folder, path, environment, is_closed=False):
        """{"dags": [...], "error": text or None, "raised": [name]}, or {"needs": what} if it cannot finish here."""
        archive, is_zipped, _ = path.partition(".zip/")
        request = {
            "path": str(project.root / (f"{archive}.zip" if is_zipped else path)),
            "roots": [str(project.root / root) for root in folder.import_roots],
            "environment": environment,
            "safe_mode": project.cluster.safe_mode,
            "is_closed": is_closed,
        }
        print(json.dumps(request), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, self._log.read_text()
        answer = json.loads(line)
        assert "crash" not in answer, answer
        return answer

    def close(self):
        self._process.communicate()
