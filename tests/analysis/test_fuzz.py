"""Mutated fixtures and ordinary library code never make the lowering, the evaluator or a rule fail.

DAGCHECK_FUZZ sets the number of mutants, for a longer run by hand.
"""

import ast
import copy
import os
import random
import shutil
import sysconfig
import warnings
from pathlib import Path

import pytest

from dagcheck.airflow.host import AirflowHost

FIXTURES = sorted(path.parent for path in Path(__file__).parents[1].glob("fixtures/*/*/case.toml"))
MUTANTS = int(os.environ.get("DAGCHECK_FUZZ", 400))
ODD_VALUES = (
    "None, 0, -1, '', b'x', [], {}, (), ..., {1, 'a'}, os.environ['A'], [[]], (lambda: 0), 1e999, DAG, range(3)"
)
ODDITIES = ast.parse(ODD_VALUES).body[0].value.elts
ODD_HEAD = """\
import dataclasses, datetime, enum, os, pathlib
from airflow.decorators import dag, task, task_group
from airflow.models.baseoperator import chain
from airflow.operators.bash import BashOperator
from airflow.utils.task_group import TaskGroup
from airflow import DAG
@dataclasses.dataclass
class Record:
    field: int = 1
class Colour(str, enum.Enum):
    RED = "red"
def function(*args, **kwargs): return args
r = d = DAG("d")
t = BashOperator(task_id="t", dag=d)
"""
MORE_VALUES = [
    *("r", "d", "t", "function", "Record", "Record()", "Colour.RED", "'a b'", "'{0}%s'", "2", "True", "1.5", "10**30"),
    *(
        "[1, 'a']",
        "{'k': [1]}",
        "(1, (2, 3))",
        "iter([1])",
        "pathlib.Path(__file__).parent",
        "__file__",
        "os",
        "r or [t]",
    ),
    *(
        "datetime.timedelta(1)",
        "[x for x in os.environ]",
        "1 if os.environ else 'a'",
        "(x for x in (1, 2))",
        "globals()",
    ),
]
KEYWORDS = ["", "", "", "*{}", "**{}", "key={}", "default={}", "task_id={}", "dag={}", "default_args={}", "schedule={}"]
AIRFLOW_CALLS = ["DAG", "BashOperator", "BashOperator.partial", "TaskGroup", "chain", "task", "dag", "task_group", "r"]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", ">>", "<<", "|", "&", "==", "<", "in", "is", "and", "or"]
STATEMENTS = [
    *("r = {a}[{b}]", "r = {a}[{b}:{c}]", "{a}[{b}] = {c}", "del {a}[{b}]", "{a}.name = {b}", "r += {a}", "r |= {a}"),
    *("x, *r = {a}", "x, r = {a}", "with {a} as r: pass", "for r in {a}: pass", "class K({a}): pass", "r = -{a}"),
    *("r = {{{a}: {b}, **{c}}}", "r = {{{a}, *{b}}}", "@{a}\ndef r(): pass", "r = format({a}, {b})", "r = {a}.parent"),
]


def mutant(source, chance):
    """Valid Python in which a few expressions have changed places or become something odd."""
    tree = ast.parse(source)
    donors = [node for node in ast.walk(tree) if isinstance(node, ast.expr) and _is_value(node)]
    victims = {id(node) for node in chance.sample(donors, min(len(donors), chance.randint(1, 6)))}

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            if id(node) in victims:
                return copy.deepcopy(chance.choice(chance.choice([donors, ODDITIES])))
            return node if isinstance(node, (ast.JoinedStr, ast.pattern)) else self.generic_visit(node)

    return "import os\n" + ast.unparse(Swap().visit(tree))


def _is_value(node):
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return is_read and not isinstance(node, (ast.Starred, ast.Slice, ast.FormattedValue))


def scrambled(source, chance):
    """Text that is mostly not Python any more."""
    at = chance.randrange(len(source) + 1)
    return source[:at] + chance.choice(["", *"()[]{}'\"\\#:\t\f\r", "f'{"]) + source[at + chance.randrange(4) :]


def faults(report):
    return [(finding.place, finding.message) for finding in report.findings if "internal error" in finding.message]


@pytest.mark.parametrize("seed", range(4))
def test_mutated_fixtures(seed, tmp_path, analyse):
    chance, findings = random.Random(seed), 0
    for _ in range(MUTANTS // 4):
        shutil.rmtree(tmp_path)
        shutil.copytree(chance.choice(FIXTURES), tmp_path, ignore=shutil.ignore_patterns("dagcheck.toml"))
        for path in sorted(tmp_path.rglob("*.py")):
            path.write_text(chance.choice([mutant] * 5 + [scrambled])(path.read_text(), chance))
        report = analyse(airflow_version=chance.choice(["2.11", "3.3"]), select=["DAG"])
        assert faults(report) == []
        findings += len(report.findings)
    assert findings > MUTANTS // 8


def odd_operations(chance, count):
    """Statements that give odd arguments to every modelled function, method and operator."""
    values = [ast.unparse(value) for value in ODDITIES] + MORE_VALUES
    origins = sorted(set(AirflowHost.functions) - {"sys.exit", "builtins.exit", "builtins.quit"})
    for _ in range(count):
        a, b, c = (f"({chance.choice(values)})" for _ in range(3))
        arguments = ", ".join(
            chance.sample([a, b, c], chance.randrange(4)) + chance.choice(KEYWORDS).format(a).split("|")
        )
        origin = chance.choice(origins)
        package, method = origin.partition(".")[0], origin.rpartition(".")[2]
        yield (
            chance.choice(
                [
                    *[f"import {package}; r = {origin}({arguments})"] * 4,
                    *[f"r = {a}.{method}({arguments})"] * 2,
                    f"r = {chance.choice(AIRFLOW_CALLS)}({arguments})",
                    f"r = {a} {chance.choice(OPERATORS)} {b}",
                    chance.choice(STATEMENTS).format(a=a, b=b, c=c),
                ]
            )
            .replace(", )", ")")
            .replace("(, ", "(")
        )


@pytest.mark.parametrize("seed", range(2))
def test_odd_arguments_to_everything_modelled(seed, write, analyse):
    statements = list(odd_operations(random.Random(seed), MUTANTS * 10))
    files = {f"dags/odd{n}.py": ODD_HEAD + "\n".join(statements[n : n + 50]) for n in range(0, len(statements), 50)}
    write({name: text.encode() for name, text in files.items()})
    report = analyse(airflow_version=["2.11", "3.3"][seed], select=["DAG"])
    assert faults(report) == []
    assert not [finding for finding in report.findings if finding.rule == "unreadable-file"]


def test_the_standard_library_as_input(write, analyse):
    library = Path(sysconfig.get_path("stdlib"))
    names = random.Random(0).sample(sorted(library.glob("*.py")), 30)
    write(
        {"dagcheck.toml": "[cluster]\nsafe-mode = false", **{f"dags/x{path.name}": path.read_bytes() for path in names}}
    )
    with warnings.catch_warnings():
        warnings.simplefilter("error", SyntaxWarning)
        report = analyse()
    assert len(report.parsed_files) == 30
    assert faults(report) == []
    assert not [finding for finding in report.findings if finding.rule == "unreadable-file"]
