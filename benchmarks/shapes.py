"""Projects that grow in one direction each. A shape takes a size, and gives the text of each file by its path."""

HEAD = "from airflow import DAG\nfrom airflow.operators.bash import BashOperator as Bash\n"
SHARED = """\
from datetime import timedelta

import pandas
from airflow.models import Variable
from airflow.operators.bash import BashOperator


def default_args(team):
    return {"owner": team, "email": Variable.get(f"{team}_email"), "retry_delay": timedelta(minutes=5)}


def step(name, table):
    return BashOperator(task_id=f"{name}_{table}", bash_command=f"{name} {table}")
"""
DAG_FILE = """\
from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.utils.task_group import TaskGroup

from shared import default_args, step
from team_{team}.tables import TABLES


@task
def summarise(name):
    print(name)


with DAG("job_{number}", start_date=datetime(2024, 1, 1), schedule="@daily", default_args=default_args("t{team}")):
    done = summarise("job_{number}")
    for table in TABLES:
        with TaskGroup(table):
            step("extract", table) >> step("load", table) >> done
"""


def files(size):
    project = {"dags/shared.py": SHARED}
    for number in range(size):
        team = number // 20
        project[f"dags/team_{team}/tables.py"] = 'TABLES = ["orders", "items"]\n'
        project[f"dags/team_{team}/job_{number}.py"] = DAG_FILE.format(team=team, number=number)
    return project


def in_one_dag(*lines):
    return {"dags/one.py": HEAD + "import outside\nwith DAG('one', schedule=None):\n    " + "\n    ".join(lines) + "\n"}


def tasks(size):
    return in_one_dag(*(f"t{n} = Bash(task_id='t{n}', bash_command='run {{{{ ds }}}} {n}')" for n in range(size)))


def edges(size):
    return in_one_dag(
        "first, last = Bash(task_id='first', bash_command='true'), Bash(task_id='last', bash_command='true')",
        "before = first",
        f"for n in range({size}):",
        "    task = Bash(task_id=f't{n}', bash_command='true')",
        "    first >> task >> last",
        "    before = before >> task",
    )


def factory(size):
    loop = f"for n in range({size}):\n    with DAG(f'd{{n}}', schedule=None) as dag:\n"
    return {
        "dags/many.py": f"{HEAD}{loop}        Bash(task_id='t', bash_command='true')\n    globals()[f'd{{n}}'] = dag\n"
    }


def containers_passed_outside(size):
    return in_one_dag(
        "made, by_name = [], {}",
        f"for n in range({size}):",
        "    made.append(Bash(task_id=f't{n}', bash_command='true'))",
        "    by_name[f't{n}'] = made[-1]",
        "    outside.register(made, by_name)",
    )


def shared_config(size):
    code = "import pathlib, yaml\nCONFIG = yaml.safe_load((pathlib.Path(__file__).parent / 'all.yaml').read_text())\n"
    project = {f"dags/d{n}.py": f"{HEAD}{code}dag = DAG(CONFIG['d{n}']['id'], schedule=None)\n" for n in range(size)}
    return {**project, "dags/all.yaml": "".join(f"d{n}:\n  id: job_{n}\n  tags: [a, b]\n" for n in range(size))}


def shared_package(size, modules=None):
    """Every file imports the whole package. That grows too, so there are a hundred times as many imports to run."""
    helpers = range(modules or size // 5)
    lookups = "".join(f"V{n} = Variable.get('k{n}')\n" for n in range(10))
    return {
        "dags/lib/settings.py": f"from airflow.models import Variable\n{lookups}",
        "dags/lib/__init__.py": "".join(f"from lib.m{n} import f{n}\n" for n in helpers),
        **{f"dags/lib/m{n}.py": f"from lib import settings\ndef f{n}(): pass\n" for n in helpers},
        **{f"dags/d{n}.py": f"{HEAD}from lib import f0\ndag = DAG('d{n}', schedule=None)\n" for n in range(size)},
    }


def importers_of_a_package(size):
    return shared_package(size, modules=20)


def modules_of_a_package(size):
    return shared_package(10, modules=size)


def lookups(size):
    helper = "from airflow.models import Variable\ndef setting(key):\n    return Variable.get(key)\n"
    return {"dags/helper.py": helper, **in_one_dag("import helper", *(f"helper.setting('k{n}')" for n in range(size)))}


def unrelated_files(size):
    body = "import os\n" + "".join(f"def f{n}(x):\n    return os.path.join(x, 'a')\n" for n in range(20))
    return {**in_one_dag("pass"), **{f"dags/services/s{n // 100}/m{n}.py": body for n in range(size)}}


# Each with the smaller of the two sizes at which it is timed.
SHAPES = {
    files: 200,
    tasks: 1000,
    edges: 1000,
    factory: 500,
    containers_passed_outside: 500,
    shared_config: 100,
    shared_package: 50,
    importers_of_a_package: 200,
    modules_of_a_package: 200,
    lookups: 500,
    unrelated_files: 2000,
}


def generate(root, shape, size):
    for name, text in shape(size).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
