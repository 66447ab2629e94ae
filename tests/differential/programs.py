"""A seeded generator of small DAG projects. Most load; some hold a planted mistake."""

import json
from itertools import product
from random import Random
from typing import NamedTuple

from differential import slips
from differential.bodies import Body, Dice, arguments, block

IMPORTS = {
    "2": """\
from airflow import DAG, XComArg
from airflow.decorators import dag, setup, task, task_group, teardown
from airflow.models.baseoperator import BaseOperator, chain, chain_linear, cross_downstream
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator
from airflow.sensors.python import PythonSensor
from airflow.utils.edgemodifier import Label
from airflow.utils.task_group import TaskGroup
""",
    "3": """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, BaseOperator, Label, TaskGroup, XComArg, chain, chain_linear, cross_downstream
from airflow.sdk import dag, setup, task, task_group, teardown
""",
}

SETTINGS = """\
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum

PREFIX = {prefix!r}
SHORT = timedelta(seconds={seconds})
TABLES = {tables!r}
REGIONS = dict(eu=1, us=2)
DEFAULTS = {defaults}

class Tier(Enum):
    GOLD = "gold"
    IRON = "iron"

    def limit(self, factor):
        return SHORT * factor * len(self.value)

@dataclass(frozen=True)
class Source:
    name: str
    is_on: bool = True
    args: dict = field(default_factory=lambda: dict(DEFAULTS))

    @property
    def dag_id(self):
        return f"{{PREFIX}}_{{self.name}}"

SOURCES = [Source("crm"), Source("erp", is_on=False), Source("web", args=dict(execution_timeout=SHORT))]
"""

HELPERS = """\
import json
import os
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from datetime import datetime, timedelta
from functools import partial, reduce, wraps
from itertools import product
from pathlib import Path
from typing import NamedTuple

import yaml

from common import settings
from common.settings import *

def read_json(name):
    with open(os.path.join(os.path.dirname(__file__), "..", "data", name)) as file:
        return json.load(file)

def slug(text):
    return text.lower().replace(" ", "_")

def pairs():
    for table in TABLES[:2]:
        yield from (f"{table}.{region}" for region in REGIONS)

def checked(number):
    if number < 0:
        raise ValueError(number)
    return number

def with_defaults(**overrides):
    merged = DEFAULTS.copy()
    merged.update(overrides)
    return merged

def in_order(first, *rest):
    if rest:
        first >> rest[0]
        in_order(*rest)

def work(x=None):
    return x

def make_task(name, kind=EmptyOperator, **options):
    return kind(task_id=name, **options)

shell = partial(BashOperator, bash_command="true", execution_timeout=SHORT)

class Load(BaseOperator):
    template_fields = ("table",)

    def __init__(self, table=None, note=None, **kwargs):
        super().__init__(**kwargs)
        self.table = table
        self.note = note

class Patient(Load):
    def __init__(self, **kwargs):
        kwargs.setdefault("execution_timeout", timedelta(days=1))
        super().__init__(**kwargs)

class Fixed(EmptyOperator):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.execution_timeout = timedelta(days=2)

class Prefixed(BashOperator):
    def __init__(self, task_id, **kwargs):
        BashOperator.__init__(self, task_id=f"run_{task_id}", bash_command="true", **kwargs)

class Named(BaseOperator):
    def __init__(self, *, execution_timeout=timedelta(days=3), **kwargs):
        super().__init__(execution_timeout=execution_timeout, **kwargs)

def traced(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

@task
def extract(x=None, y=None): return x

@task()
def transform(x=None, y=None): return x

@task(task_id="slow", execution_timeout=timedelta(hours=5))
def timed(x=None, y=None): return x

@task
@traced
def logged(x=None, y=None): return x

probe = task(lambda x=None, y=None: x, task_id="probe")

@setup
def prepare(): return 1

@teardown
@task(task_id="tidy")
def clean(x): return x

def stage(name):
    with TaskGroup(name) as group:
        transform(extract())
    return group

class Stage(TaskGroup):
    def __init__(self, name, tables, **kwargs):
        super().__init__(group_id=name, **kwargs)
        for table in tables:
            Load(task_id=table, task_group=self)

class Builder:
    def __init__(self, name):
        self.name = name
        self.last = None

    def add(self, step):
        made = EmptyOperator(task_id=f"{self.name}_{step}")
        if self.last is not None:
            self.last >> made
        self.last = made
        return self

class Spec(NamedTuple):
    low: int
    high: int = 2

class Plan:
    names = ["read"]

    @property
    def steps(self):
        return [*self.names, self.last()]

    @classmethod
    def last(cls):
        return cls.__name__.lower()

class Weekly(Plan):
    names = Plan.names + ["sum"]

    @property
    def steps(self):
        return super().steps[1:]

class TeamDAG(DAG):
    def __init__(self, dag_id, **kwargs):
        kwargs["default_args"] = {"execution_timeout": SHORT, **kwargs.get("default_args", {})}
        super().__init__(dag_id=f"team.{dag_id}", **kwargs)

@contextmanager
def pipeline(dag_id, **options):
    with DAG(dag_id, **options) as made:
        yield made
        EmptyOperator(task_id="done")
"""

CONFIGURED = """\
for path in sorted((Path(__file__).parent / "data").glob("{stem}_*.{suffix}")):
    config = {read}
    with DAG(config.get("id", path.stem), schedule=None, default_args={defaults}):
        made = {{}}
        for step in config["steps"]:
            extra = {{"execution_timeout": timedelta(minutes=step["minutes"])}} if "minutes" in step else {{}}
            made[step["name"]] = EmptyOperator(task_id=step["name"], **extra)
        for step in config["steps"]:
            for other in step.get("after", []):
                made[other] >> made[step["name"]]"""


class Program(NamedTuple):
    files: dict
    environments: list  # every combination of the variables that it reads


def generate(seed, version, has_slip=False):
    """A seed gives the same program for each version of Airflow, but for its imports."""
    dice = Dice(Random(seed), slips=int(has_slip))
    tables = dice.random.sample(["orders", "users", "items", "refunds"], dice.pick(2, 3))
    settings = SETTINGS.format(
        prefix=dice.pick("etl", "x1"),
        seconds=dice.random.randint(1, 99),
        tables=tables,
        defaults=dice.pick("{'owner': 'data'}", "dict(retries=1, execution_timeout=SHORT * 7)"),
    )
    files = {
        "dagcheck.toml": "",
        "dags/.airflowignore": "common/\n",
        "dags/common/__init__.py": "",
        "dags/common/settings.py": settings,
        "dags/common/helpers.py": IMPORTS[version[0]] + HELPERS,
        "dags/data/tables.json": json.dumps({"tables": tables[::-1]}),
    }
    if has_slip and dice.chance(0.2):
        dice.slips = 0
        slips.in_shared_files(dice, files)
    for _ in range(dice.pick(1, 1, 2, 3)):
        lines = ["# airflow DAG" if dice.chance(0.98) else "# Safe mode skips this.", "from common.helpers import *"]
        for _ in range(dice.pick(1, 1, 2)):
            lines += _change_defaults(dice, files) + _definition(dice, files)
        files[f"dags/{dice.name('file')}.py"] = "\n".join(lines) + "\n"
    read = [flag for flag in dice.flags if any(flag in text for text in files.values())]
    choices = product(*([{}, {flag: "1"}] for flag in read))
    return Program(files, [{key: value for part in parts for key, value in part.items()} for parts in choices])


def _change_defaults(dice, files):
    """What one file does to a shared module must not reach the next."""
    if not dice.chance(0.3):
        return []
    change = dice.pick(
        f"DEFAULTS['execution_timeout'] = {dice.duration()}",
        f"DEFAULTS.update(execution_timeout={dice.duration()})",
        f"DEFAULTS.setdefault('execution_timeout', {dice.duration()})",
        "DEFAULTS.pop('execution_timeout', None)",
        f"settings.DEFAULTS = {{'execution_timeout': {dice.duration()}}}",
        "TABLES.append(f'extra{len(TABLES)}')",
    )
    if dice.flags and dice.chance(0.2):
        return block(f"if {dice.condition(dice.flags[0])}:", [change])
    if dice.chance(0.3):
        module = dice.name("patch")
        files[f"dags/common/{module}.py"] = f"from common.helpers import *\n{change}\n"
        return [f"import common.{module}"]
    return [change]


def _definition(dice, files):
    name = dice.name("d")
    dag_id = "'twice'" if dice.chance(0.03) else "'bad id'" if dice.chance(0.01) else f"'{name}'"
    options = arguments(
        "schedule_interval=None" if dice.chance(0.01) else "schedule=None",
        dice.maybe(0.5, "start_date=datetime(2024, 1, 1)"),
        dice.maybe(0.7, f"default_args={dice.defaults()}"),
        dice.maybe(0.04, "auto_register=False"),
    )
    kind = dice.pick("DAG", "DAG", "DAG", "TeamDAG")
    made = f"{kind}({dice.pick('', 'dag_id=')}{dag_id}, {options})"

    def body(dag="", high=8):
        return Body(dice, dag and f"dag={dag}").lines(2, high)

    def with_block():
        return block(f"with {made}{dice.pick('', f' as {name}')}:", body())

    def assigned():
        return [f"{name} = {made}", *(body(name) if dice.chance(0.6) else block(f"with {name}:", body()))]

    def decorated():
        given = arguments(dice.pick("", dag_id, f"dag_id={dag_id}"), options)
        call = dice.pick(f"{name}()", f"{name}()", f"{name}_dag = {name}(limit=2)") if dice.chance(0.9) else ""
        head = "@dag" if dice.chance(0.04) else f"@dag({given})"
        return [head, *block(f"def {name}(limit=1):", [*body(), "transform(limit)"]), call]

    def factory():
        lines = [f"made = {kind}(f'{name}_{{key}}', {options})"]
        lines += body("made", 4) if dice.chance(0.6) else block("with made:", body(high=4))
        lines = block(f"def make_{name}(key):", [*lines, "return made"])
        if dice.chance(0.5):
            files[f"dags/common/{name}.py"] = "\n".join(["from common.helpers import *", *lines, ""])
            lines = [f"from common.{name} import make_{name}"]
        make = f"make_{name}"
        return lines + dice.pick(
            [f"{name} = {make}('a')"],
            [f"for key in REGIONS: globals()[f'{name}_{{key}}'] = {make}(key)"],
            [f"globals().update({{'{name}' + key: {make}(key) for key in REGIONS}})"],
            [f"{name}_a, {name}_b = map({make}, 'ab')"],
            [f"for key in REGIONS: {name} = {make}(key)"],
            [f"{name} = [{make}(key) for key in REGIONS]"],
            [f"{make}('a')"],
            [f"{name} = {make}('a')", f"del {name}"],
        )

    def closure():
        inner = [f"@dag(dag_id=f'{name}_{{source.dag_id}}', schedule=None, default_args=source.args)"]
        inner += [*block("def flow():", body(high=4)), "return flow"]
        return [*block(f"def {name}(source):", inner), f"for source in SOURCES: source.is_on and {name}(source)()"]

    def class_based():
        lines = block("def __init__(self, name):", [f"self.dag = {kind}(name, {options})"])
        lines += block("def build(self):", [*body("self.dag"), "return self.dag"])
        use = dice.pick(f"{name} = C{name}({dag_id}).build()", f"{name} = C{name}({dag_id}); {name}.build()")
        return [*block(f"class C{name}:", lines), use]

    def managed():
        return block(f"with pipeline({dag_id}, {options}):", body())

    def imported():
        lines = dice.pick(with_block, assigned)()
        files[f"dags/common/{name}.py"] = "\n".join(["from common.helpers import *", *lines, ""])
        return [dice.pick(f"import common.{name}", f"from common.{name} import *")]

    def configured():
        return _configured(dice, files, name)

    def conditional():
        test = dice.condition(dice.flags[-1])
        lines = block(f"with {made}:", Body(dice, flags=dice.flags[:-1]).lines(1, 3))
        return dice.pick(
            block(f"if {test}:", lines),
            block(f"with DAG('{name}' + os.getenv('{dice.flags[-1]}', ''), {options}):", body(high=3)),
            [f"{name} = {made}", *block(f"if {test}:", [f"{name} = DAG('{name}_other', {options})"]), *body(name, 2)],
            [
                *block(f"def {name}():", [f"made = {made}", f"if {test}:", *block("    with made:", ["    pass"])]),
                f"{name}()",
            ],
        )

    forms = [with_block, assigned, decorated, factory] * 2 + [closure, class_based, managed, imported, configured]
    return dice.pick(*forms, *([conditional] if dice.flags else []))()


def _configured(dice, files, stem):
    suffix = dice.pick("yaml", "json")
    for number in range(dice.pick(1, 2)):
        names = [dice.name("step") for _ in range(dice.pick(2, 3, 5))]
        steps = [{"name": name, "after": dice.random.sample(names[:k], min(k, 2))} for k, name in enumerate(names)]
        dice.pick(*steps)["minutes"] = dice.random.randint(1, 90)
        if dice.chance(0.1):
            steps[0].update(dice.pick({"after": [names[1]]}, {"name": "no good"}))
        text = json.dumps({"id": f"{stem}_{number}_id", "steps": steps})
        if suffix == "yaml":
            text = "steps:\n" + "".join(f"  - {json.dumps(step)}\n" for step in steps)
        files[f"dags/data/{stem}_{number}.{suffix}"] = text
    read = "yaml.safe_load(path.read_text())" if suffix == "yaml" else "json.loads(path.read_text())"
    return [CONFIGURED.format(stem=stem, suffix=suffix, read=read, defaults=dice.defaults())]
