"""An accepted fault never hides another, and does not stop each new DAG that meets it."""

import json

import pytest

from dagcheck.analysis import Analyser, baseline
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

HEAD = "from airflow import DAG\nfrom airflow.models import Variable\n"
COMMON = """
    import os, requests
    from datetime import datetime
    from airflow import DAG
    from airflow.models import Variable
    def setting(key): return Variable.get(key)
    def regions(): return requests.get(os.environ["URL"])
    def defaults(team): return {"start_date": datetime.now(), "owner": team}
    def make(name): return DAG(name, schedule=None, description=setting("team"))
"""
HOOKED = """
    from airflow import DAG
    from airflow.providers.ssh.hooks.ssh import SSHHook
    from airflow.operators.python import PythonOperator
    def load(): SSHHook(password="{}")
    with DAG("a", schedule=None): PythonOperator(task_id="t", python_callable=load)
"""


@pytest.fixture
def after(write, tmp_path):
    """The messages that are new once a project with a baseline has been edited."""

    def report():
        return Analyser(load_project(tmp_path, rules=RULES), use_cache=False).run()

    def run(files, edits):
        write(files)
        assert baseline.write(report(), tmp_path / "baseline", None)
        assert baseline.apply(report(), tmp_path / "baseline")[0].findings == []
        write(edits)
        return [finding.message for finding in baseline.apply(report(), tmp_path / "baseline")[0].findings]

    return run


def factory(*names):
    loop = f"for i, name in enumerate({list(names)}):\n    globals()[f'd{{i}}'] = DAG(name, schedule=None)\n"
    return {"dags/f.py": HEAD + loop}


def caller(name, line):
    return {f"dags/{name}.py": f"{HEAD}import os, common\ndag = DAG('{name}', schedule=None)\n{line}\n"}


def test_a_second_duplicate_id_is_named(after):
    [message] = after(factory("a", "a", "b"), factory("a", "a", "b", "b"))
    assert "`b`" in message


def test_another_invalid_id_from_one_factory(after):
    [message] = after(factory("a b"), factory("c d"))
    assert "c d" in message


def test_one_more_dag_with_an_accepted_duplicate_id(after):
    old = {"dags/common.py": COMMON, **caller("a", "x = common.make('x')"), **caller("b", "x = common.make('x')")}
    [message] = after(old, caller("c", "x = common.make('x')"))
    assert "`x`" in message


def test_another_syntax_error(after):
    assert len(after({"dags/a.py": HEAD + "x = = 1\ny = 2\n"}, {"dags/a.py": HEAD + "x = 1\ny = = 2\n"})) == 1


def test_another_cycle(after):
    tasks = "from airflow.operators.empty import EmptyOperator as E\nwith DAG('a', schedule=None):\n"
    tasks += "    a, b, c = E(task_id='a'), E(task_id='b'), E(task_id='c')\n"
    [message] = after({"dags/a.py": f"{HEAD}{tasks}    a >> b >> a"}, {"dags/a.py": f"{HEAD}{tasks}    a >> c >> a"})
    assert "cycle" in message


def test_another_credential_in_the_same_place(after):
    [message] = after({"dags/a.py": HOOKED.format("old-pass-1")}, {"dags/a.py": HOOKED.format("new-pass-2")})
    assert "credential" in message


def test_a_credential_leaves_only_two_bytes_in_the_file(after, tmp_path):
    def entry(secret):
        after({"dags/a.py": HOOKED.format(secret)}, {})
        rows = map(json.loads, (tmp_path / "baseline").read_text().splitlines())
        return next(row for row in rows if row.get("rule") == "hardcoded-credential")

    one, other = entry("old-pass-1"), entry("a-much-longer-password")
    assert len(one.pop("fault")) == len(other.pop("fault")) == 4
    assert one == other


@pytest.mark.parametrize(
    ("old", "added", "is_new"),
    [
        ("x = common.make('x')", "y = common.make('y')", False),
        ("x = DAG('x', default_args=common.defaults('x'))", "y = DAG('y', default_args=common.defaults('y'))", False),
        ("common.setting('a')", "key = 'a'; common.setting(key)", False),
        ("key = 'a'; common.setting(key)", "key = 'b'; common.setting(key)", True),
        ("common.regions()", "from common import regions; regions()", False),
        ("common.setting(os.environ['A'])", "common.setting(os.environ['B'])", True),
    ],
)
def test_a_new_caller(after, old, added, is_new):
    assert len(after({"dags/common.py": COMMON, **caller("a", old)}, caller("b", added))) == is_new


def test_a_new_key_from_a_list(after):
    old, new = (caller("a", f"for key in {keys}: Variable.get(key)") for keys in (["a"], ["a", "b"]))
    assert len(after({"dags/common.py": "", **old}, new)) == 1


@pytest.mark.parametrize("last", ["common.setting('new')", "common.setting(os.environ['NEW'])"])
def test_nothing_hides_behind_hundreds_of_other_chains(after, last):
    calls = "".join(f"common.setting('key_{number}')\n" for number in range(300))
    assert len(after({"dags/common.py": COMMON, **caller("a", calls)}, caller("a", calls + last))) == 1
