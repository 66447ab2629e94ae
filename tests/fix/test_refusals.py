"""What cannot be proved has no fix. Each example has a finding, and lies one step from code that is fixed."""

import json

import pytest

HEAD = """\
from datetime import datetime, timedelta
from airflow import DAG
from airflow.decorators import task
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
dag = DAG("a", schedule=None)
"""
USES = "def run():\n    return pd.read_csv('a')\n"
PANDAS = f"import pandas as pd\n{USES}"
GET = "Variable.get('k')"
LOOKUP = f"X = {GET}\n@task\ndef run():\n    return X\n"


def bash(arguments, dag="dag"):
    return f"BashOperator(task_id='t', dag={dag}, {arguments})\n"


@pytest.fixture
def fix_of(fixes):
    def run(rule, code, others=None, version=None, future=""):
        findings, changed = fixes({"dags/sales.py": future + HEAD + code, **(others or {})}, version)
        marks = {finding.fix for finding in findings if finding.rule == rule}
        assert marks, "the example has no such finding"
        assert bool(changed) == (marks != {None})
        return marks - {None}

    return run


def test_the_examples_start_from_code_that_is_fixed(fix_of):
    assert fix_of("heavy-import", PANDAS) == {"safe"}
    assert fix_of("parse-time-variable", LOOKUP) == {"safe"}
    assert fix_of("parse-time-variable", bash(f"bash_command={GET}")) == {"unsafe"}
    assert fix_of("misplaced-argument", "b = DAG('b', default_args={'max_active_runs': 1})") == {"unsafe"}


@pytest.mark.parametrize(
    "code",
    [
        "import pandas as pd",
        "from pandas import *\ndef run():\n    return read_sql('select * from a')",
        PANDAS + "run()",
        PANDAS + "EMPTY = [pd.NA]",
        PANDAS + "class Frame(pd.DataFrame): ...",
        PANDAS + "class Table:\n    frame: 'pd.DataFrame'",
        PANDAS + "@pd.api.register\ndef f(): ...",
        PANDAS + "def f(fill=pd.NA): ...",
        PANDAS + "def f(frame: pd.DataFrame): ...",
        PANDAS + "f = lambda: pd.NA",
        PANDAS + "from typing import List\nFrames = List['pd.DataFrame']",
        PANDAS + "__all__ = ['pd']",
        PANDAS + "pd = None",
        PANDAS + "def f():\n    global pd\n    return pd",
        PANDAS + "def f(a):\n    match a:\n        case pd.Series():\n            pass",
        PANDAS + "def f(name):\n    return globals()[name]",
        PANDAS + "def f(code):\n    return eval(code)",
        "try:\n    import pandas as pd\nexcept ImportError:\n    raise SystemExit\n" + USES,
        "import os\nif os.environ['A']:\n    import pandas as pd\n" + USES,
        "import contextlib\nwith contextlib.suppress(ImportError):\n    import pandas as pd\n    print()\n" + USES,
        "with dag:\n    import pandas as pd\n" + USES,
        "import os; import pandas as pd\n" + USES,
        "import pandas as pd  # noqa: F401\n" + USES,
        "from pandas import read_csv as read_csv\ndef f(): read_csv()",
        "from pandas import *\ndef f(): read_csv()",
        PANDAS + "from os import *",
        PANDAS + "def f(): return model('y ~ pd.isna(x)')",
        PANDAS + "def f():\n    class Row(Base):\n        at: 'pd.Timestamp'",
        PANDAS + "import sys\ndef f(name): return getattr(sys.modules[__name__], name)",
        PANDAS + "def f(name): return run.__globals__[name]",
        PANDAS + "class A:\n    def __del__(self): pd.NA",
        PANDAS + "import sys\nsys.path.remove('vendor')",
        "import numpy as np\nfrom numba import njit\n@njit\ndef f(): return np.zeros(3)",
        "import warnings\nwith warnings.catch_warnings():\n    import pandas as pd\n    print()\n" + USES,
        "from sklearn.experimental import enable_iterative_imputer as e\ndef f(): e",
        "import google.auth\nimport google.cloud.storage\ndef f(): google.cloud.storage",
        "import google.auth\nfrom google.cloud import storage\ndef f(): storage\ndef g(): google.cloud.storage.Blob",
    ],
)
def test_an_import_that_must_stay(code, fix_of):
    assert not fix_of("heavy-import", code)


@pytest.mark.parametrize(
    "code",
    [
        "@task\ndef f() -> dict[str, pd.Series]: ...",
        "@task\ndef f(a) -> pd.Series: ...",
        "def f() -> pd.Series: ...\ntask(f)",
        "def f() -> dict[str, pd.Series]: ...",
        "import functools\n@functools.singledispatch\ndef f(a: pd.Series): ...",
        "def f():\n    @size.register\n    def _(a: pd.Series): ...",
        "def f():\n    class Row(Base):\n        at: pd.Timestamp",
        "def f(a: pd.Series): ...\ndef g(): validate(function=f)",
        "@checked\nclass A:\n    def f(self, a: pd.Series): ...",
        "class A:\n    def f(self, a: pd.Series): ...\ndef g(): validate(A().f)",
        "import typing\ndef f(a: pd.Series): ...\ndef g(): typing.get_type_hints(h)",
    ],
)
def test_a_postponed_annotation_that_something_reads(code, fix_of):
    assert not fix_of("heavy-import", PANDAS + code, future="from __future__ import annotations\n")


@pytest.mark.parametrize(
    "other",
    [
        "from sales import pd",
        "from dags.sales import (\n    run,  # (slow)\n    pd as pandas,\n)",
        "from .sales import *",
        "import sales\nsales.pd.read_csv",
        "from dags import sales as module\nmodule.pd",
        "module = importlib.import_module('dags.sales')\nmodule.pd",
        "@patch('dags.sales.pd.read_csv')\ndef test(): ...",
        "mocker.patch(f'{MODULE}.pd')",
        "patch(MODULE + '.pd')",
        "import sales\nbuild(sales)",
        "from dags import sales as module\nother = module",
        "import dags.sales\nbuild(dags)",
        "import dags.sales\nvars(dags.sales)",
        "import sales\nf'{getattr(sales, name)}'",
        "build(importlib.import_module('sales'))",
        "importlib.import_module(name).pd",
        "patch.object(\n    module, 'pd')",
        "patch.multiple(module, run=None, pd=None)",
        "monkeypatch.setattr(module, 'pd', None)",
    ],
)
@pytest.mark.parametrize("path", ["tests/test_sales.py", "dags/other.py"])
def test_an_import_that_another_file_takes_or_patches(other, path, fix_of):
    assert not fix_of("heavy-import", PANDAS, {path: f"# airflow dag\n{other}"})


def test_another_file_with_its_own_import_is_no_obstacle(fix_of):
    others = {
        "tests/test_sales.py": "import pandas as pd\nfrom sales import run\npatch('pandas.read_csv')\npd.NA",
        "env/pyvenv.cfg": "",
        "env/lib/sales_user.py": "from sales import pd",
    }
    assert fix_of("heavy-import", PANDAS, others)


def test_an_import_that_a_notebook_takes(fix_of):
    notebook = json.dumps({"cells": [{"source": ["import os\n", "from sales import pd\n"]}]}, indent=1)
    assert not fix_of("heavy-import", PANDAS, {"notes/sales.ipynb": notebook})


def test_a_submodule_that_another_file_leans_on(fix_of):
    code = "from google.cloud import storage\ndef f(): storage"
    assert not fix_of("heavy-import", code, {"dags/b.py": "import google\ndef f(): google.cloud.storage.Blob()"})


def test_an_annotation_that_another_file_hands_on(fix_of):
    shared = f"from __future__ import annotations\n{PANDAS}def f(a: pd.Series): ..."
    assert fix_of("heavy-import", "import shared\ndef g(): shared.f(1)", {"dags/shared.py": shared})
    assert not fix_of("heavy-import", "import shared\ndef g(): validate(shared.f)", {"dags/shared.py": shared})


@pytest.mark.parametrize(
    ("code", "other"),
    [
        ("from airflow.sensors.python import PythonSensor\nPythonSensor(task_id='t', python_callable=run)", ""),
        ("from lib import PythonOperator as Polling\nPolling(task_id='t', python_callable=run)", ""),
        ("PythonOperator(task_id='t', python_callable=run)", "from sales import run\ndef poll(): run()"),
        ("@task.sensor\ndef poll(): return X\nPythonOperator(task_id='t', python_callable=run)", ""),
        ("@task\ndef f(): return X\n@task\ndef g(): f.function()\nPythonOperator(python_callable=run)", ""),
    ],
)
def test_a_lookup_in_a_function_that_may_run_again_is_unsafe(code, other, fix_of):
    others = {"dags/other.py": f"# airflow dag\n{other}"}
    assert fix_of("parse-time-variable", f"X = {GET}\ndef run(): return X\n{code}", others) == {"unsafe"}


def test_a_package_exports_what_it_imports(fix_of):
    assert not fix_of("heavy-import", "import shared", {"dags/shared/__init__.py": PANDAS})


def test_a_function_that_another_dag_file_runs_while_parsing(fix_of):
    others = {"dags/shared.py": PANDAS, "dags/other.py": "# airflow dag\nimport shared\nshared.run()"}
    assert not fix_of("heavy-import", "import shared", others)


def test_a_route_that_is_suppressed(fix_of):
    others = {
        "dags/shared.py": PANDAS,
        "dags/other.py": "# airflow dag\nimport shared  # dagcheck: ignore[heavy-import]",
    }
    assert not fix_of("heavy-import", "import shared", others)


@pytest.mark.parametrize(
    "code",
    [
        bash(f"bash_command={GET}.upper()"),
        bash(f"bash_command={GET}[:3]"),
        bash(f"bash_command={GET} or 'a'"),
        bash(f"bash_command='a %5s' % {GET}"),
        bash(f'bash_command=f"a {{{GET}!r}}"'),
        bash(f'bash_command=f"a {{{GET}:>9}}"'),
        bash(f'bash_command=f"a {{[{GET}]}}"'),
        bash(f"""bash_command=f"a {{'b' + {GET}}}" """),
        bash(f'bash_command=f"{{{GET}}}/run.sh"'),
        bash(f'bash_command=f"{{{GET}}}/{{dag}}"'),
        bash("bash_command=Variable.get('k', 'run.sh')"),
        bash(f"bash_command='{{{{ macros.ds_add(ds, ' + {GET} + ') }}}}'"),
        bash(f"bash_command='echo ${{' + {GET} + '}}'"),
        bash(f"bash_command='{{% raw %}}' + {GET} + '{{% endraw %}}'"),
        bash("bash_command=Variable.get('k', '{{ ds }}')"),
        bash("bash_command=Variable.get('k', \"it's\")"),
        bash("bash_command='a', cwd=Variable.get('k', None)"),
        bash("bash_command='a', cwd=Variable.get('k', deserialize_json=True)['a']"),
        bash(f"bash_command='a', pool={GET}"),
        bash(f"bash_command='a', env={{{GET}: 'a'}}"),
        bash(f"bash_command={GET}", "None"),
        bash(f"bash_command={GET}", "DAG('b', jinja_environment_kwargs={'autoescape': True})"),
        f"X = {GET}\nprint(X)\n" + bash("bash_command=X"),
        f"X = {GET}\nX *= 2\n" + bash("bash_command=X"),
        bash(f"bash_command='a {{!r}}'.format({GET})"),
        bash(f"bash_command='a {{0[0]}}'.format({GET})"),
        bash(f"bash_command={GET}.format(1)"),
        bash(f"bash_command=dag.description.format({GET})"),
        bash(f"bash_command='{{{{{{{{ f({{}}) }}}}}}}}'.format({GET})"),
        "import os\n" + bash("bash_command=Variable.get(os.environ['KEY'])"),
        f"X = [{GET}]\nlen(X[0])\n" + bash("bash_command=X[0]"),
        f"X = {{'a': {GET}}}\nfor _, v in X.items(): len(v)\n" + bash("bash_command='a', env=X"),
        f"X = []\nY = X\nX.append({GET})\ndef f(): return Y\n" + bash("bash_command=' '.join(X)"),
        f"def add(to): to.append({GET})\nX = []\nadd(X)\n" + bash("bash_command=' '.join(X)"),
        f"def get(): return {GET}\n@task\ndef f(): print(get())\n" + bash("bash_command=get()"),
        f"def make(c): return {bash('bash_command=c')}X = {GET}\nmake(X)\nf = lambda: make(X).execute({{}})",
        f"def make(): return {bash(f'bash_command={GET}')}make()\n@task\ndef f(): make().execute({{}})",
        f"def make(c):\n    if dag.dag_id == 'b': print(c)\n    {bash('bash_command=c')}make({GET})",
        f"X = 'a'\nfor _ in 'ab':\n    len(X)\n    X = {GET}\n" + bash("bash_command=X"),
        "class Sized(BashOperator):\n    def __init__(self, **rest):\n        super().__init__(**rest)\n"
        f"        self.size = len(self.bash_command)\nSized(task_id='t', dag=dag, bash_command={GET})",
        "X = Variable.get('k', deserialize_json=True)\nlen(X)\n" + bash("bash_command=X['a']"),
        f"X = {GET}\n" + bash("bash_command=X, queue=X"),
        f"try:\n    X = {GET}\nexcept KeyError:\n    raise SystemExit\n" + bash("bash_command=X"),
        "t = " + bash(f"bash_command={GET}") + "u = DAG('b', description=t.bash_command)",
        f"BashOperator.partial(task_id='t', dag=dag).expand(bash_command=[{GET}])",
        f"@task\ndef f(a): ...\nwith dag:\n    f.expand(a=[{GET}])",
        f"def make(**given):\n    given['bash_command'].strip\n    {bash('**given')}make(bash_command={GET})",
        "class Loud(BashOperator):\n    def __init__(self, bash_command, **rest):\n"
        "        super().__init__(bash_command=bash_command[1:], **rest)\n"
        f"Loud(task_id='t', dag=dag, bash_command={GET})",
        f"from airflow.sensors.filesystem import FileSensor\nFileSensor(task_id='t', dag=dag, fs_conn_id={GET})",
        f"X = {GET}",
        LOOKUP + "run.function()",
        LOOKUP + "Variable.set('k', 'next')",
        LOOKUP + "from local_settings import *",
        LOOKUP + "def reset(context): Variable.delete('k')\nrun.override(pre_execute=reset)",
        LOOKUP + "def f(a=X): ...",
        LOOKUP + "def f(Variable): return X",
        LOOKUP + "async def f(): return X",
        LOOKUP.replace(GET, f"{GET} + str(datetime.now())"),
        LOOKUP.replace(GET, f"(Y := {GET})"),
        LOOKUP.replace("'k'", "'k', deserialize_json=True") + "def f(): X['a'] = 1",
        LOOKUP.replace("'k'", "'k', deserialize_json=True") + "def f(): X['a'].append(1)",
        LOOKUP.replace(GET, "Variable.setdefault('k', 'a')"),
    ],
)
def test_a_lookup_that_must_stay(code, fix_of):
    assert not fix_of("parse-time-variable", code)


@pytest.mark.parametrize("code", [LOOKUP, f"X = {GET}\n" + bash("bash_command=X")])
def test_a_lookup_that_another_file_imports(code, fix_of):
    assert not fix_of("parse-time-variable", code, {"scripts/report.py": "from sales import X"})


def test_an_unused_import_stays_for_the_tests_that_patch_it(fixes):
    files = {"dags/sales.py": HEAD + bash(f"bash_command={GET}"), "tests/test_a.py": "patch('sales.Variable')"}
    assert fixes(files)[1]["dags/sales.py"].decode() == HEAD + bash('bash_command="{{ var.value.k }}"')


@pytest.mark.parametrize(
    "code",
    [
        "b = DAG('b', default_args={'max_active_runs': 0})",
        "b = DAG('b', default_args={'dagrun_timeout': 60})",
        "b = DAG('b', default_args={'tags': 'a'})",
        "b = DAG('b', default_args={'schedule': '@daily'})",
        "b = DAG('b', start_date=datetime(2025, 1, 1), default_args={'schedule': '61 * * * *'})",
        "b = DAG('b', default_args={'concurrency': 1, 'max_active_tasks': 2})",
        "b = DAG('b', default_args={'render_template_as_native_obj': True})",
        "import os\nb = DAG('b', default_args={'max_active_runs': 1}, **os.environ)",
        "D = {'max_active_runs': 1}\nb = DAG('b', default_args=D)\ndef f(): return D",
        "D = {'max_active_runs': 1}\nb = DAG('b', default_args={**D})",
        "b = DAG('b', default_args={'max_active_runs': 1})\ndef f(dag, key): return dag.default_args[key]",
        "n = 1\nD = {'max_active_runs': n}\nn = 2\nb = DAG('b', default_args=D)",
        "D = {'max_active_runs': 1}\ndef make(default_args): return DAG('b', default_args=default_args)\n"
        "b = make(default_args=D)",
    ],
)
def test_a_setting_that_must_stay(code, fix_of):
    assert not fix_of("misplaced-argument", code, version="2.11")


@pytest.mark.parametrize(
    "arguments",
    [
        "python_callable=f(1), op_args=[2]",
        "python_callable=f(*[1])",
        "python_callable=(f(1))",
        "python_callable=f, on_failure_callback=f()",
    ],
)
def test_a_call_that_must_stay(arguments, fix_of):
    assert not fix_of(
        "callable-called", f"def f(a=1):\n    print(a)\nPythonOperator(task_id='t', dag=dag, {arguments})"
    )


@pytest.mark.parametrize(
    ("rule", "version", "arguments"),
    [
        ("conflicting-concurrency", "2.11", "max_active_runs=0"),
        ("conflicting-concurrency", "2.11", "max_active_tasks=1, **{'concurrency': 2}"),
        ("removed-api", "3.3", "concurrency=0"),
        ("removed-api", "3.3", "concurrency=1, max_active_tasks=2"),
        ("removed-api", "3.3", "schedule_interval=None"),
    ],
)
def test_no_limit_is_invented(rule, version, arguments, fix_of):
    assert not fix_of(rule, f"b = DAG('b', {arguments})", version=version)
