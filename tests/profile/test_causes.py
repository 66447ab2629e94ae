"""All of a file's time is given a cause, and the pictures show the same."""

import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

LIBRARIES = {
    "tracker/__init__.py": "from tracker._inner import start as init",
    "tracker/_inner.py": "def start():\n    import engine",
    "engine.py": "import time\ntime.sleep(0.3)",
    "sluggish/__init__.py": "",
    "sluggish/models.py": "import time\ntime.sleep(0.2)",
    "store/__init__.py": "from store._client import Client",
    "store/_client.py": "import time\nclass Client:\n    def fetch(self):\n        time.sleep(0.2)",
}
ODD_NAME = "dags/<img src=x onerror=alert(1)>\"'<!--<script>é.py"


@pytest.fixture(scope="module")
def project(one_airflow, new_project, dag_file, tmp_path_factory):
    libraries = tmp_path_factory.mktemp("libraries") / "site-packages"
    for name, text in LIBRARIES.items():
        (libraries / name).parent.mkdir(parents=True, exist_ok=True)
        (libraries / name).write_text(text)
    project = new_project(
        one_airflow,
        {
            "dags/common.py": "import tracker as t\nt.init()\ndef read(source):\n    return source.fetch()",
            "dags/one.py": dag_file("import common, store\ncommon.read(store.Client())"),
            "dags/two.py": dag_file("import common\nimport sluggish.models\ndef work():\n    sluggish.models.run()"),
            "dags/own.py": dag_file("def count():\n    for n in range(5_000_000):\n        n * n\ncount()"),
            ODD_NAME: dag_file("import time\ntime.sleep(2)", "'odd'"),
        },
    )
    # New bytecode among the packages would count as a change, and the formats would not show the same parses.
    project.env = {"PYTHONPATH": str(libraries), "PYTHONDONTWRITEBYTECODE": "1"}
    return project


@pytest.fixture(scope="module")
def result(project):
    return project.profile(env=project.env)


def test_the_causes_add_up_to_each_file(result):
    for file in result.data["files"]:
        explained = sum(cause["files"].get(file["path"], 0) for cause in result.data["causes"])
        assert explained == pytest.approx(file["seconds"], rel=0.05)


def test_a_cause_is_named_and_summed_over_the_files(result):
    causes = {cause["name"]: cause for cause in result.data["causes"]}
    init = causes["tracker.init"]
    assert (sorted(init["files"]), init["places"][0]["line"]) == (["dags/one.py", "dags/two.py"], 2)
    assert init["inside"]["import engine"] > 0.9 * 0.6
    assert causes["sluggish.models"]["kind"] == "import"
    assert causes["count in dags/own.py"]["kind"] == "code"
    assert (causes["time.sleep"]["rule"], causes["time.sleep"]["setting"]) == ("parse-time-sleep", None)


def test_the_settings_make_check_report_the_causes(result, project, tmp_path):
    settings = {cause["name"]: cause["setting"] for cause in result.data["causes"] if cause["setting"]}
    assert settings["tracker.init"] == 'costly-calls.network = ["tracker.init"]'
    expected = {"tracker.init": "dags/common.py", "store.Client().fetch": "dags/common.py"}
    for name, path in (expected | {"sluggish.models": "dags/two.py"}).items():
        shutil.copytree(project.root / "dags", tmp_path / name / "dags")
        (tmp_path / name / "dagcheck.toml").write_text(settings[name])
        command = [*project.DAGCHECK, "--no-cache", "--select", "DAG1", "--format", "json"]
        findings = json.loads(subprocess.run(command, cwd=tmp_path / name, capture_output=True).stdout)["findings"]
        assert [finding["path"] for finding in findings if finding["path"] != ODD_NAME] == [path]


@pytest.fixture(scope="module")
def render(project, result):
    return lambda form: project.run("--skip-unchanged", "--format", form, env=project.env).stdout


def test_the_text_lists_causes_for_nine_tenths_of_the_time(render):
    text = render("text")
    assert int(re.search(r"These make up (\d+)%", text)[1]) >= 90
    assert re.search(r"2 +tracker.init\n +at dags/common.py:2\n +of which: import engine", text)


def test_speedscope_gets_each_files_stacks(render, result):
    document = json.loads(render("speedscope"))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    graphs = {graph["name"]: graph for graph in document["profiles"]}
    for file in result.data["files"]:
        graph = graphs[file["path"]]
        assert len(graph["samples"]) == len(graph["weights"])
        assert sum(graph["weights"]) == graph["endValue"] == pytest.approx(file["seconds"], rel=0.05)
    stacks = [[names[number] for number in sample] for sample in graphs["dags/two.py"]["samples"]]
    callers = ["dags/two.py", "dags/two.py:2", "import common", "dags/common.py:2"]
    assert [*callers, "tracker._inner.start", "import engine"] in [stack[:6] for stack in stacks]


def test_the_page_asks_for_nothing_and_keeps_names_as_text(render):
    tags = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

    page = render("html")
    Parser().feed(page)
    assert ODD_NAME in [attributes["value"] for tag, attributes in tags if tag == "option"]
    assert [tag for tag, _ in tags if tag in ("img", "script")] == ["script"]
    assert set(re.findall(r"https?://[\w.]+", page)) <= {"http://www.w3.org"}  # the name of SVG, which is not fetched
    assert "tracker._inner.start" in page


def test_a_setup_call_is_timed_even_if_a_program_that_it_tries_is_blocked(one_airflow, new_project, dag_file, tmp_path):
    library = "import subprocess, time\ndef init():\n    time.sleep(0.1)\n    try:\n        subprocess.run('true')\n"
    (tmp_path / "tracker.py").write_text(library + "    except OSError:\n        pass")
    files = {
        "dagcheck.toml": 'costly-calls.setup = ["tracker.init"]',
        "dags/a.py": dag_file("import tracker\ntracker.init()"),
    }
    result = new_project(one_airflow, files).profile(env={"PYTHONPATH": str(tmp_path)})
    assert result.at("intercepted", "dags/a.py", "init()")[0]["kind"] == "process"
    assert result.measured("dags/a.py", "init()")["seconds"] >= 0.1
