"""The root, the DAG folders and the import roots."""

import subprocess

import pytest

from dagcheck.analysis import Analyser
from dagcheck.analysis.bystanders import as_bystander
from dagcheck.errors import UsageError
from dagcheck.project.files import Files
from dagcheck.rules import RULES

DAG = "from airflow import DAG\nwith DAG('a'): pass\n"
GIT = {".git/HEAD": ""}


def folders(project):
    return [folder.path for folder in project.folders]


@pytest.mark.parametrize("marker", [{}, GIT, {"dagcheck.toml": ""}, {"pyproject.toml": "[tool.dagcheck]"}])
@pytest.mark.parametrize(
    ("cwd", "paths"),
    [
        ("", []),
        ("", ["dags"]),
        ("", ["dags/sales"]),
        ("", ["plugins/p.py", "dags/sales/a.py"]),
        ("", ["lib/x.py"]),
        ("dags/sales", []),
        ("dags/sales", ["a.py"]),
        ("plugins", ["../dags"]),
    ],
)
def test_the_project_is_the_same_from_anywhere(load, tmp_path, marker, cwd, paths):
    project = load({"dags/sales/a.py": DAG, "plugins/p.py": "", "lib/x.py": "", **marker}, *paths, cwd=cwd)
    assert project.root == tmp_path
    assert [folder[:3] for folder in project.folders] == [("dags", ("dags", "plugins", ""), ("dags/sales/a.py",))]


def test_a_path_in_another_checkout_brings_its_own_root(load, tmp_path):
    files = {"here/.git/HEAD": "", "there/.git/HEAD": "", "there/dags/a.py": DAG}
    assert load(files, "../there/dags/a.py", cwd="here").root == tmp_path / "there"
    with pytest.raises(UsageError, match="different projects"):
        load(files, ".", "../there", cwd="here")


def test_settings_mark_a_project_inside_a_repository(load, tmp_path):
    files = {**GIT, "dags/a.py": DAG, "examples/dagcheck.toml": "", "examples/dags/b.py": DAG}
    assert folders(load(files)) == ["dags"]
    assert load(files, "examples").root == tmp_path / "examples"


def test_depending_on_dagcheck_does_not_mark_a_project(load, tmp_path):
    files = {**GIT, "dags/a.py": DAG, "lib/pyproject.toml": 'dependencies = ["airflow-dagcheck"]\n# [tool.dagcheck]'}
    assert load(files, "lib").root == tmp_path


def test_a_submodule_in_the_dag_folder_belongs_to_the_project(load, tmp_path):
    assert load({**GIT, "dags/lib/.git": "gitdir: x", "dags/lib/x.py": ""}, "dags/lib/x.py").root == tmp_path


def test_only_the_outermost_dags_folders_of_the_projects_own_code_count(load):
    others = ["tests", ".tox", "node_modules/x", "env/lib", "clone"]
    files = {f"{parent}/dags/a.py": DAG for parent in ["a", "a/dags/b", "c/d", *others]}
    assert folders(load({**GIT, **files, "env/pyvenv.cfg": "", "clone/.git/HEAD": ""})) == ["a/dags", "c/d/dags"]


def test_airflow_cfg_is_mapped_onto_the_repository(load):
    config = "[core]\ndags_folder = /opt/airflow/acme/flows\nplugins_folder = /opt/airflow/acme/extras\n"
    project = load({**GIT, "airflow.cfg": config, "acme/flows/a.py": DAG, "acme/extras/x.py": "", "dags/b.py": DAG})
    assert [folder[:2] for folder in project.folders] == [("acme/flows", ("acme/flows", "acme/extras", "acme", ""))]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["a.py"], [""]),
        (["src/flows/a.py", "tests/test_a.py", "docs/dags/a.txt"], ["src/flows"]),
        (["flows/sales/a.py", "flows/finance/b.py"], ["flows"]),
        (["sdk/flows/a.py", "sdk/e2e-tests/test_a.py"], ["sdk/flows"]),
        (["a.py", "dags/b.py", ".airflowignore"], [""]),
        (["sales/a.py", "finance/b.py"], [""]),
        (["flows/a.py", ".airflowignore"], [""]),
        (["tests/test_a.py"], []),
    ],
)
def test_with_no_usual_name_the_dag_files_tell(load, files, expected):
    assert (
        folders(load({**GIT, "lib/x.py": "import airflow  # for a DAG(...)", **dict.fromkeys(files, DAG)})) == expected
    )


def test_naming_a_part_of_an_inferred_folder_keeps_the_whole(load):
    assert folders(load({**GIT, "flows/sales/a.py": DAG, "flows/finance/b.py": DAG}, "flows/sales")) == ["flows"]


def test_a_shared_folder_is_not_taken_for_the_project(load, tmp_path):
    tmp_path.chmod(0o1777)
    assert load({"mine/a.py": DAG, "other/dags/b.py": DAG}, "mine").root == tmp_path / "mine"


def test_a_named_folder_joins_but_a_named_file_does_not(load):
    files = {**GIT, "dags/a.py": DAG, "drafts/b.py": DAG, "lib/x.py": "", "tests/case/dags/c.py": DAG}
    assert folders(load(files, "drafts", "lib")) == ["dags", "drafts"]
    assert folders(load(files, "tests/case")) == ["dags", "tests/case/dags"]
    assert load(files, "drafts/b.py") == load(files)


def test_settings_give_folders_and_import_roots(load):
    settings = 'dag-folders = ["teams/*/flows"]\nimport-roots = ["./vendor/"]'
    files = {"teams/a/flows/a.py": "", "teams/a/config/c.py": "", "vendor/v.py": "", "src/s.py": "", "dags/b.py": DAG}
    (folder,) = load({"dagcheck.toml": settings, **files}).folders
    assert folder.import_roots == ("teams/a/flows", "vendor", "teams/a/config", "teams/a", "teams", "", "src")


def test_a_command_that_is_named_dag_makes_no_dag_folder(load):
    command = '"""Writes Airflow DAGs."""\n@dag.command()\ndef write_dag(): ...'
    assert folders(load({**GIT, "tool/cli.py": command})) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"dags/x/a.py": DAG}, "evident"),
        ({"a.py": DAG, "sales/b.py": DAG}, "evident"),
        ({"sales/a.py": DAG, "finance/b.py": DAG}, "guessed"),
        ({"sales/a.py": DAG, "finance/b.py": DAG, ".airflowignore": ""}, "stated"),
        ({"sales/a.py": DAG, "finance/b.py": DAG, "dagcheck.toml": "dag-folders = ['.']"}, "stated"),
        ({"flows/x/a.py": DAG, "airflow.cfg": "[core]\ndags_folder = /srv/flows"}, "stated"),
        ({"dags/a.py": DAG, "Dockerfile": "FROM apache/airflow\nCOPY dags dags"}, "stated"),
    ],
)
def test_how_sure_a_dag_folder_is(load, files, expected):
    assert [folder.basis for folder in load(GIT | files).folders] == [expected]


def test_a_stray_dag_file_does_not_make_the_root_everyones_dag_folder(load):
    files = dict.fromkeys(["a.py", "flows/a.py", "flows/b.py"], DAG)
    assert folders(load(GIT | files)) == [""]
    inner, root = load({"flows/c.py": DAG}).folders
    assert (inner.path, inner.import_roots[0], len(inner.files)) == ("flows", "flows", 3)
    assert (root.path, root.files) == ("", ("a.py",))


def test_a_samples_dags_folder_does_not_hide_the_dag_files_at_the_root(load):
    assert folders(load(GIT | dict.fromkeys(["a.py", "b.py", "demo/dags/a.py"], DAG))) == ["demo/dags"]
    more = {"c.py": DAG, "demo/include/x.py": ""}
    assert [folder.files for folder in load(more).folders] == [("demo/dags/a.py",), ("a.py", "b.py", "c.py")]


SLIP = "import airflow  # for a DAG\nprint(tabel)\n"
NEIGHBOUR = {"flows/sales/a.py": f"from rates import VAT\n{DAG}", "flows/sales/rates.py": "VAT = 1"}
APART = {"sales/a.py": DAG, "finance/b.py": DAG.replace("'a'", "'b'")}
SCRIPT = "print(tabel, 'DAGs for Airflow')\nif __name__ == '__main__': pass"


def twins(one, other):
    return {one: DAG, other: DAG}


@pytest.mark.parametrize(
    ("files", "folder", "inferred", "stated"),
    [
        (twins("dev/a.py", "prod/b.py"), ".", set(), {"error"}),
        (twins("europe/a.py", "asia/a.py"), ".", set(), {"error"}),
        (twins("sales/a.py", "finance/b.py"), ".", {"warning"}, {"error"}),
        (
            twins("teams/sales/dag.py", "teams/finance/dag.py") | {"ops/b.py": DAG.replace("'a'", "'b'")},
            ".",
            {"warning"},
            {"error"},
        ),
        (twins("a/dag.py", "b/dag.py") | twins("c/dag.py", "d/dag.py"), ".", set(), {"error"}),
        (twins("a.py", "examples/b.py"), ".", {"warning"}, {"error"}),
        (twins("a.py", "old/a.py"), ".", {"error"}, {"error"}),
        (twins("dags/dev/a.py", "dags/prod/a.py"), "dags", {"warning"}, {"error"}),
        (twins("dags/sales/a.py", "dags/finance/a.py"), "dags", {"error"}, {"error"}),
        (twins("dags/2.4.3/a.py", "dags/2.10/a.py"), "dags", {"warning"}, {"error"}),
        (twins("dags/airflow2/a.py", "dags/airflow_3/a.py"), "dags", {"warning"}, {"error"}),
        (twins("dags/a.py", "dags/2.0/a.py"), "dags", {"warning"}, {"error"}),
        (twins("dags/v1/a.py", "dags/v2/a.py"), "dags", {"error"}, {"error"}),
        ({"a.py": DAG, "gen/templates/b.py": DAG.replace("'a'", "'${name}' + tabel")}, ".", set(), {"error"}),
        ({"a.py": DAG, "gen/templates/b.py": DAG.replace("'a'", "tabel")}, ".", {"error"}, {"error"}),
        ({**APART, "sales/src/deploy.py": SCRIPT}, ".", set(), {"error"}),
        ({**APART, "sales/src/deploy.py": "import airflow\n" + SCRIPT}, ".", {"error"}, {"error"}),
        ({"a.py": DAG, "scripts/deploy.py": SLIP}, ".", set(), {"error"}),
        ({"a.py": DAG, "tests/test_a.py": DAG}, ".", set(), {"error"}),
        ({"a.py": DAG, "tests_integration/test_a.py": SLIP}, ".", set(), {"error"}),
        ({"a.py": DAG, "test_dags/b.py": SLIP}, ".", {"error"}, {"error"}),
        ({"a.py": DAG, "tools/b.py": DAG.replace("'a'", "tabel")}, ".", {"error"}, {"error"}),
        ({**NEIGHBOUR, "flows/finance/b.py": DAG.replace("'a'", "'b'")}, "flows", set(), {"error"}),
    ],
)
def test_an_error_never_rests_on_a_guess_at_the_dag_folder(load, files, folder, inferred, stated):
    def levels(more):
        project = load(more, rules=RULES, select=["DAG201", "DAG209", "DAG210"])
        return {finding.level for finding in Analyser(project, use_cache=False).run().findings}

    assert levels(GIT | files) == inferred
    assert levels({"dagcheck.toml": f"dag-folders = ['{folder}']"}) == stated


@pytest.mark.parametrize(("init", "is_read"), [("", True), ('"""A library."""\n__version__ = "4.1"', False)])
def test_the_files_of_a_copied_library_are_not_searched_for_dags(load, init, is_read):
    files = {"dags/a.py": DAG, "dags/ml/nets/__init__.py": init, "dags/ml/nets/text/bert.py": "from .. import layers"}
    project = load(files)
    assert (as_bystander(Files(project.tree, {}), "dags/ml/nets/text/bert.py", project.folders[0]) is None) == is_read


def test_a_client_that_triggers_dags_makes_no_dag_folder(load):
    assert folders(load({**GIT, "lambdas/ingest.py": "# calls Airflow\ntrigger_dag('a')\nunpause_dag('a')"})) == []


@pytest.mark.parametrize("has_moved", [False, True])
def test_a_renamed_subpackage_is_not_taken_for_an_installed_package_of_the_same_name(load, has_moved):
    imports = "".join(f"from include.helpers.{name} import run\n" for name in "abc")
    files = {"dags/job.py": imports + DAG, "include/__init__.py": "", "requirements.txt": "apache-airflow==2.11.0"}
    files |= {f"include/tools/{name}.py": "run = print" for name in ("abc" if has_moved else "xyz")}
    report = Analyser(load(GIT | files, rules=RULES, select=["DAG209"]), use_cache=False).run()
    assert len(report.findings) == 3 * has_moved


def test_a_deleted_subpackage_is_missed_though_it_had_no_init_file(load, write):
    imports = "".join(f"from include.helpers.{name} import run\n" for name in "abc")
    root = write({f"include/helpers/{name}.py": "run = print" for name in "abc"})
    write({"dags/job.py": imports + DAG, "include/__init__.py": "", "requirements.txt": "apache-airflow==2.11.0"})
    for command in ("init -q", "add .", "commit -qm first", "rm -qr include/helpers"):
        subprocess.run(
            ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *command.split()], cwd=root, check=True
        )
    assert len(Analyser(load({}, rules=RULES, select=["DAG209"]), use_cache=False).run().findings) == 3


def test_a_retired_dags_folder_counts_only_if_it_is_named_or_alone(load):
    assert folders(load({**GIT, "deprecated-code/dags/a.py": DAG})) == ["deprecated-code/dags"]
    files = dict.fromkeys(["_archive/dags/a.py", "archive-api/dags/a.py", "web-archive/dags/a.py"], DAG)
    assert folders(load(files)) == ["archive-api/dags", "web-archive/dags"]
    assert "_archive/dags" in folders(load({}, "_archive"))


@pytest.mark.parametrize("package", ["mill/src/mill", "mill/mill"])
@pytest.mark.parametrize("is_project", [False, True])
def test_the_folder_of_a_library_is_not_taken_for_the_package_in_it(load, package, is_project):
    files = {"dags/a.py": "from mill.steps import grind\n" + DAG, f"{package}/steps.py": "grind = print"}
    files |= {"mill/pyproject.toml": "project.name = 'mill'"} if is_project else {}
    report = Analyser(load(GIT | files, rules=RULES, select=["DAG209"]), use_cache=False).run()
    assert bool(report.findings) != is_project


def test_a_broken_link_among_tests_matters_only_if_airflow_scans_them(load, write):
    root = write({**GIT, "a.py": DAG, "tests/test_a.py": ""})
    (root / "tests/b.py").symlink_to("gone.py")
    assert not load({}).folders[0].skipped
    assert load({"dagcheck.toml": "dag-folders = ['.']"}).folders[0].skipped
