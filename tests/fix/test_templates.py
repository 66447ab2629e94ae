"""The fixes for templates and task ids. Each example is the code before, with `«old¦new»` where it changes."""

import re

import pytest

HEAD = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, TaskGroup, task
X = "x"
with DAG("a"):
    with TaskGroup("lab"):
        BashOperator(task_id="weigh", bash_command="weigh")
"""
CHANGE = re.compile("«(.*?)¦(.*?)»")


def bash(value):
    return f"    BashOperator(task_id='t', bash_command={value})\n"


@pytest.fixture
def fixed(fixes):
    def run(rule, code, files=None):
        files = {"dags/a.py": HEAD + code, **(files or {})}
        findings, changed = fixes({path: CHANGE.sub(r"\1", text).encode() for path, text in files.items()}, "3.3")
        assert changed == {path: CHANGE.sub(r"\2", text).encode() for path, text in files.items() if "«" in text}
        marks = {finding.fix for finding in findings if finding.rule == rule}
        assert marks, "the example has no such finding"
        return marks

    return run


@pytest.mark.parametrize(
    "value",
    ['"/opt/run.sh«¦ »"', "f'bash {X}/run.sh«¦ »'", '"cd " + X + """ && ./run.bash«¦ »"""', '("bash "\n "run.sh«¦ »")'],
)
def test_a_command_gets_its_space(fixed, value):
    assert fixed("invalid-template", bash(value)) == {"safe"}


def test_a_name_that_is_used_once_is_followed(fixed):
    assert fixed("invalid-template", "    command = '/opt/run.sh«¦ »'\n" + bash("command")) == {"safe"}
    assert fixed("invalid-template", "    command = '/opt/run.sh'\n    print(command)\n" + bash("command")) == {None}


def test_what_may_be_a_mistyped_file_gets_no_space(fixed):
    assert fixed("invalid-template", bash("'scripts/run.sh'")) == {None}


@pytest.mark.parametrize(
    "value",
    [
        '"--execution_date {{ «execution_date¦logical_date».year }} {{ «yesterday_ds¦macros.ds_add(ds, -1)» }}"',
        "\"{{ dict(execution_date=«execution_date¦logical_date»)['execution_date'] }} {{ task.execution_date }}\"",
        '"{{ «tomorrow_ds_nodash¦((logical_date + macros.timedelta(1)) | ds_nodash)»[:4] }}"',
        'f"{X} {{{{ «execution_date¦logical_date» ~ {len(dict(execution_date=1))} }}}}"',
        '"""é\n{% set day = «execution_date¦logical_date» %}"""',
    ],
)
def test_a_dropped_name_becomes_its_equal(fixed, value):
    assert fixed("invalid-template", bash(value)) == {"safe"}


def test_a_name_with_no_equal_is_unsafe_or_left(fixed):
    assert fixed("invalid-template", bash('"{{ «next_ds¦data_interval_end | ds» }}"')) == {"unsafe"}
    assert fixed("invalid-template", bash('"{{ prev_ds }}"')) == {None}
    assert fixed("invalid-template", bash('"{{ next_ds }} {% raw %}{{ next_ds }}{% endraw %}"')) == {None}


def test_a_template_file_is_fixed_as_it_was_saved(fixed):
    script = "\ufeffa {{ «execution_date¦logical_date» }}\r\nb (\r\n{{ ti.xcom_pull('«weigh¦lab.weigh»') }} é\r\n"
    assert fixed("invalid-template", bash("'run.sh'"), {"dags/run.sh": script}) == {"safe"}


@pytest.mark.parametrize(
    "value",
    [
        "f\"{X} «{{ ds }}¦{{{{ ds }}}}» «{{ds_nodash}}¦{{{{ds_nodash}}}}» {{{{ ts }}}} | awk '{{print $1}}'\"",
        '"{} «{{ ds }}¦{{{{ ds }}}}»".format(X)',
        "f\"«{{ var.value.get('{X}') }}¦{{{{ var.value.get('{X}') }}}}»\"",
        'f"{X} «{{ ds }}¦{{{{ ds }}}}»" " {{ ds }}"',
    ],
)
def test_halved_braces_are_doubled(fixed, value):
    assert fixed("unrendered-template", bash(value)) == {"unsafe"}


@pytest.mark.parametrize(
    "code",
    [
        bash("\"{{ ti.xcom_pull(task_ids='«weigh¦lab.weigh»', key='weigh') }}\""),
        "    ExternalTaskSensor(task_id='t', external_dag_id='a', external_task_id='«weigh¦lab.weigh»')\n",
        "    @task.branch\n    def choose():\n        return ['«weigh¦lab.weigh»']\n    choose()\n",
        "    @task\n    def read(ti):\n        return ti.xcom_pull('«weigh¦lab.weigh»')\n    read()\n",
    ],
)
def test_an_id_gets_its_prefix(fixed, code):
    assert fixed("unknown-task", code) == {"unsafe"}


def test_an_id_that_is_right_for_another_dag_is_left(fixed):
    code = """\
    def use():
        BashOperator(task_id="t", bash_command="{{ ti.xcom_pull('weigh') }}")
    use()
with DAG("b"):
    BashOperator(task_id="weigh", bash_command="weigh")
    use()
"""
    assert fixed("unknown-task", code) == {None}
