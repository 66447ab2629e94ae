"""No input gives a traceback, a crash or a hang: each gets its result or a finding, and the other files are checked."""

import json
import os
import resource

import pytest

HEAD = "from airflow import DAG\nfrom airflow.operators.bash import BashOperator as B\n"
TAIL = "\nwith DAG('odd'): pass\n"
DOUBLING = "def f0(): pass\n" + "".join(f"def f{n + 1}(): f{n}(); f{n}()\n" for n in range(60)) + "f60()"
LAUGHS = "a0: &a0 [x, x]\\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\\n" for n in range(40))
FOLLOWED, BOUNDED, UNREADABLE = set(), {"DAG902"}, {"DAG901"}

PROGRAMS = {
    "nested lists": ("x = " + "[" * 2500 + "]" * 2500, UNREADABLE),
    "return at the top level": ("return", UNREADABLE),
    "nested lists, small file": ("x = " + "[" * 14000 + "]" * 14000, UNREADABLE),
    "nested calls": ("x = " + "f(" * 100_000 + ")" * 100_000, UNREADABLE),
    "minus signs": ("x = " + "-" * 29_000 + "1", UNREADABLE),
    "lambdas": ("x = " + "lambda a, b: " * 25_000 + "1", UNREADABLE),
    "long sum": ("x = " + "1 + " * 10_000 + "1", FOLLOWED),
    "endless sum": ("type X = int\nx = " + "1+" * 500_000 + "1", UNREADABLE),
    "long chain": ("with DAG('c'):\n    " + " >> ".join(f"B(task_id='t{n}')" for n in range(5000)), FOLLOWED),
    "many elifs": ("x = 0\nif x: pass\n" + "elif x: pass\n" * 3000, FOLLOWED),
    "long method chain": ("x = 'a'" + ".lower()" * 1500, FOLLOWED),
    "long concatenation": ("x = (" + "'a'\n" * 4000 + ")", BOUNDED),
    "valid but rejected by libcst": ("(x): int = 1", BOUNDED),
    "null byte": ("x = '\0'", UNREADABLE),
    "repeated keyword": ("B(task_id='a', task_id='b')", UNREADABLE),
    "too large": ("#" * 5_000_000, UNREADABLE),
    "recursion": ("def f(n): return f(n + 1)\nf(0)", BOUNDED),
    "recursion on unknown data": ("import os\ndef f(n):\n    for c in n: f(c); f(c); f(c)\nf(os.environ)", FOLLOWED),
    "while True": ("while True: pass", BOUNDED),
    "endless generator": ("def g():\n    while True: yield 1\nlist(g())", BOUNDED),
    "huge string": ("x = 'a' * 10**10", BOUNDED),
    "doubling string": ("x = 'ab'\nfor _ in range(99): x = x + x", BOUNDED),
    "doubling by replace": ("x = 'a' * 9999\nx = x.replace('a', x)", BOUNDED),
    "many large strings": ("x = [str(n) * 300_000 for n in range(100_000)]", BOUNDED),
    "wide format": ("x = f'{1:9999999999}' + '%9999999999d' % 1 + '{:9999999999}'.format(1)", BOUNDED),
    "huge number": ("x = 9 ** 9 ** 9", BOUNDED),
    "huge range": ("for i in range(10**12): pass\nx = sum(range(10**30))", BOUNDED),
    "huge list": ("x = [0] * 10**10", BOUNDED),
    "nothing, very many times": ("x = () * 10**30", FOLLOWED),
    "doubling list": ("x = [1]\nfor _ in range(99): x += x", BOUNDED),
    "doubling tuple": ("x = ()\nfor _ in range(99): x = (x, x)\ny = {x: x == x}", FOLLOWED),
    "list that holds itself": ("import copy, json\nx = []\nx.append(x)\njson.dumps(copy.deepcopy(x))", FOLLOWED),
    "nested loops": ("for a in range(9999):\n  for b in range(9999): pass", BOUNDED),
    "doubling calls": (DOUBLING, BOUNDED),
    "many unknown conditions": ("import os\nx = 0\n" + "if os.getenv('A'): x += 1\n" * 2000, FOLLOWED),
    "backtracking regex": ("import re\nre.match('(a+)+$', 'a' * 99 + 'b')", FOLLOWED),
    "billion laughs": (f"import yaml\nDAG('y', params=yaml.safe_load('{LAUGHS}'))", FOLLOWED),
    "nested yaml": ("import yaml\nyaml.safe_load('[' * 200_000)\nyaml.safe_load('? ' * 100_000)", BOUNDED),
    "imports itself": ("import odd", FOLLOWED),
    "always raises": ("raise ValueError", FOLLOWED),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


@pytest.fixture
def problems(write, dagcheck):
    """Check some files beside a plain DAG file, and return the codes that say what was not checked."""

    def check(files):
        write({"dags/plain.py": HEAD + "import time\ntime.sleep(1)\ndag = DAG('plain')", **files})
        done = dagcheck("--format", "json", preexec_fn=cap_memory, timeout=120)
        assert (done.returncode, done.stderr) == (1, "")
        findings = json.loads(done.stdout)["findings"]
        assert ("DAG109", "dags/plain.py") in {(finding["code"], finding["path"]) for finding in findings}
        assert not [finding for finding in findings if "internal error" in finding["message"]]
        return {finding["code"] for finding in findings if finding["code"].startswith("DAG9")}

    return check


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, problems):
    program, expected = PROGRAMS[name]
    assert problems({"dags/odd.py": (HEAD + program + TAIL).encode()}) == expected


@pytest.mark.parametrize(
    "content",
    [bytes(range(256)) * 9, b"# coding: nonsense\n# Airflow DAG", b"airflow_dag = '\xff'", HEAD.encode("utf-16")],
)
def test_bytes_that_are_not_python(content, problems):
    assert problems({"dags/odd.py": content}) == UNREADABLE


def test_a_long_cycle_of_imports(problems):
    modules = {f"plugins/m{n}.py": f"import m{(n + 1) % 500}" for n in range(500)}
    assert problems({**modules, "dags/odd.py": HEAD + "import m0" + TAIL}) == FOLLOWED


def test_a_pipe_that_is_imported(problems, tmp_path):
    (tmp_path / "plugins").mkdir()
    os.mkfifo(tmp_path / "plugins/pipe.py")
    assert problems({"dags/odd.py": HEAD + "import pipe" + TAIL}) == UNREADABLE


def test_a_glob_through_a_cycle_of_links(problems, tmp_path):
    (tmp_path / "dags").mkdir()
    for name in "abc":
        (tmp_path / "dags" / name).symlink_to(".")
    program = "import pathlib\nlist(pathlib.Path(__file__).parent.glob('**/*.yaml'))"
    assert problems({"dags/odd.py": HEAD + program + TAIL}) >= BOUNDED


@pytest.mark.parametrize("name", ["with space.py", "ünï.py", "new\nline.py", "a:b.py", os.fsdecode(b"\xff.py")])
def test_odd_file_names(name, problems):
    assert problems({f"dags/{name}": HEAD + "import pandas" + TAIL}) == FOLLOWED


@pytest.mark.parametrize(
    ("use", "level"),
    [("pass", "warning"), ("import draft", "error"), ("task(lambda: __import__('draft'))()", "error")],
)
def test_a_syntax_error_counts_by_whether_the_file_is_loaded(use, level, write, analyse):
    job = f"from airflow import DAG\nfrom airflow.decorators import task\nwith DAG('a'): {use}"
    write({"dags/draft.py": "import airflow\ndef broken(:", "dags/job.py": job})
    assert [finding.level for finding in analyse().findings if finding.code == "DAG901"] == [level]
