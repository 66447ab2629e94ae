"""Fixtures for profiling real projects. A run takes seconds, so most tests share one and read their part of it."""

import http.server
import json
import os
import subprocess
import sys
import textwrap
import threading
import time

import pytest


class Project:
    """A project on disk, and `dagcheck profile` run on it."""

    DAGCHECK = (sys.executable, "-m", "dagcheck")

    def __init__(self, root, python, files):
        self.root = root
        self.python = python
        self.write({"dagcheck.toml": "", **files})

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")

    def start(self, *arguments, env=None, **options):
        command = [*self.DAGCHECK, "profile", "--python", self.python, "-n", "1", *arguments]
        # A live run uses the Airflow home, which must not be that of whoever runs the tests.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
        environment = {**inherited, "AIRFLOW_HOME": f"{self.root}-home", "NO_PROXY": "*", **(env or {})}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen(list(map(str, command)), cwd=self.root, env=environment, encoding="utf-8", **pipes)

    def run(self, *arguments, env=None):
        process = self.start(*arguments, env=env)
        stdout, stderr = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def profile(self, *arguments, env=None):
        done = self.run("--format", "json", *arguments, env=env)
        assert done.returncode in (0, 1), done.stderr
        return Result(self, done)

    def line_of(self, path, text):
        lines = (self.root / path).read_text(encoding="utf-8").split("\n")
        (number,) = [number for number, line in enumerate(lines, 1) if text in line]
        return number


class Result:
    def __init__(self, project, done):
        self.project = project
        self.status = done.returncode
        self.output = done.stdout + done.stderr
        self.data = json.loads(done.stdout)
        self.files = {file["path"].removeprefix("dags/").removesuffix(".py"): file for file in self.data["files"]}

    def at(self, key, path, text):
        """The entries of a list that are on the line which holds `text`."""
        line = self.project.line_of(path, text)
        return [entry for entry in self.data[key] if (entry["path"], entry["line"]) == (path, line)]

    def measured(self, path, text):
        (finding,) = [finding for finding in self.at("findings", path, text) if "measured" in finding]
        return finding["measured"]


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    return lambda python, files: Project(tmp_path_factory.mktemp("project"), python, files)


@pytest.fixture(scope="session")
def dag_file():
    """The source of a file that runs `code`, then makes a DAG. `name` is an expression for its id."""

    def source(code="", name="__name__[-40:]"):
        return f"from airflow import DAG\n{textwrap.dedent(code)}\ndag = DAG({name}, schedule=None)\n"

    return source


@pytest.fixture(scope="module")
def server():
    """A slow HTTP server on loopback. It notes every connection, even one that sends nothing."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def setup(self):
            self.server.connections += 1
            super().setup()

        def do_GET(self):
            time.sleep(0.4)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"regions": ["north", "south"]}')

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.connections = 0
        httpd.url = f"http://127.0.0.1:{httpd.server_port}/"
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture(scope="session")
def one_airflow(request):
    """The Python of the quicker Airflow, for what does not depend on the release."""
    shared = request.config.pluginmanager.get_plugin(str(request.config.rootpath / "tests" / "conftest.py"))
    return shared.install_airflow(shared.AIRFLOW_VERSIONS[0])
