"""Slips to plant in a generated program. They use the names that `programs.HELPERS` defines."""

from textwrap import indent

IMPORTS = (
    "import common.helper",
    "from common.setings import PREFIX",
    "from common.settings import PREFIXES",
    "from common import helper",
    "from datetime import timedelta, timezon",
    "import os.paths",
    "from airflow import Dag",
    "from airflow.operator.bash import BashOperator",
    "from airflow.exceptions import AirflowSkipExeption",
)
EXPRESSIONS = (
    # Names, attributes and keys.
    "TABLE",
    "slugg('a')",
    "settings.TABLE",
    "Tier.SILVER",
    "SOURCES[0].nam",
    "Plan().step",
    "TABLES.push('a')",
    "PREFIX.uper()",
    "os.path.joins('a')",
    "timedelta.minutes",
    "REGIONS['asia']",
    "DEFAULTS['ownr']",
    "read_json('tables.json')['table']",
    "read_json('table.json')",
    "TABLES[9]",
    "Tier('tin')",
    "'{a}'.format(b=1)",
    # Calls that do not bind.
    "slug()",
    "slug('a', 'b')",
    "slug(txt='a')",
    "slug('a', text='b')",
    "with_defaults({})",
    "Source()",
    "Source('a', is_onn=True)",
    "Spec(1, 2, 3)",
    "Builder()",
    "Builder('b').add()",
    "Plan(1)",
    "Tier.GOLD.limit()",
    "timedelta(minute=1)",
    "datetime(2024, 13, 1)",
    "PREFIX()",
    # Operands.
    "PREFIX + 1",
    "SHORT + 1",
    "TABLES + PREFIX",
    "DEFAULTS + {}",
    "'%d' % PREFIX",
    "1 / (len(REGIONS) - 2)",
    "', '.join([1])",
    "int(PREFIX)",
    "[*SHORT]",
)
# {task} is a task, and {new} the arguments of another.
WITH_TASKS = (
    "{task} >> 'name'",
    "{task} >> None",
    "{task} >> work",
    "{task} >> extract",
    "{task} >> [{task}.task_id]",
    "{task} >> [[EmptyOperator({new})]]",
    "None >> {task}",
    "[{task}] >> [EmptyOperator({new})]",
    "{task}.set_downstream(DEFAULTS)",
    "{task}.set_downstrem(EmptyOperator({new}))",
    "{task}()",
    "{task}.dag.get_task('absent')",
    "[each for each in {task}]",
    "[each for each in {task}.output]",
    "first, second = {task}.output",
    "EmptyOperator({new}, retrys=1)",
    "EmptyOperator({new}, bash_command='true')",
    "EmptyOperator({new}, trigger_rule='all_succes')",
    "EmptyOperator({new}, execution_timeout=60)",
    "EmptyOperator('name', {new})",
    "BashOperator({new})",
    "BashOperator({new}, bash_comand='true')",
    "PythonOperator({new}, python_callable='work')",
    "PythonOperator({new}, python_callable=work(1))",
    "PythonSensor({new}, python_callable=work, mode='reshedule')",
    "Load({new}, tabel='a')",
    "Prefixed({new}, bash_command='false')",
    "BashOperator.partial({new}).expand(bash_comand=['true'])",
    "BashOperator.partial({new}, retrys=1).expand(bash_command=['true'])",
    "DAG('slip', shedule=None)",
)
# These need an open DAG.
WITH_TASKFLOW = (
    "extract(1, 2, 3)",
    "extract(z=1)",
    "extract.expand(z=[1])",
    "extract.overide(task_id='slip')()",
    "extract.override(retrys=1)()",
    "for each in extract(): pass",
    "first, second = extract()",
    "TaskGroup('slip', tooltp='a')",
)


def _plain(dice):
    return dice.pick(*IMPORTS) if dice.chance(0.2) else f"slip = {dice.pick(*EXPRESSIONS)}"


def among_tasks(dice, task, dag):
    """Lines for a DAG's body. Some are harmless, since the slip is caught or never run."""
    statement = dice.pick(*WITH_TASKS, *(() if dag else WITH_TASKFLOW))
    line = statement.format(task=task, new=f"task_id='slip', {dag}".rstrip(", ")) if dice.chance(0.55) else None
    if line:
        return [line]
    line = _plain(dice)
    inner = indent(line, "    ")
    return dice.pick(
        *[[line]] * 4,
        ["def slipping():", inner, "slipping()"],
        ["def slipping():", inner],
        ["for _ in TABLES:", inner],
        ["try:", inner, "except Exception: pass"],
        ["try:", inner, "except (ImportError, KeyError): pass"],
    )


def in_shared_files(dice, files):
    path = dice.pick("dags/common/helpers.py", "dags/common/helpers.py", "dags/common/settings.py")
    files[path] += _plain(dice) + "\n"
