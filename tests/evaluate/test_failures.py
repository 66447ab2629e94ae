"""Failures held against Python itself: the same exception, on the same line, or none."""

import os
import subprocess
import sys

import pytest

from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Gap

FILES = {
    "dags/tools/__init__.py": "",
    "dags/tools/steps.py": "def load(table, *, rows=1):\n    return table\n",
    "dags/tools/left.py": "from tools.right import RIGHT\nLEFT = 1\n",
    "dags/tools/right.py": "from tools.left import LEFT\nRIGHT = 1\n",
    "dags/tools/whole/__init__.py": "from .part import SIZE\npart.SIZE\n",
    "dags/tools/whole/part.py": "SIZE = 1\n",
    "dags/good.json": '{"a": 1}',
    "dags/comma.json": '{"a": 1,}',
    "dags/marked.json": b'\xef\xbb\xbf{"a": 1}',
    "dags/broken.yaml": "a: [1\nb: 2\n",
    "dags/tagged.yaml": "a: !join [1, 2]\n",
    "dags/western.txt": "köln\n".encode("cp1252"),
    "dags/rows.csv": "name;size\r\nrye;1\r\n",
}
HEAD = "import csv, dataclasses, enum, json, os, pathlib, sys, yaml; here = pathlib.Path(__file__).parent\n"
FAILING = r"""
class One(type):
    made = {}
    def __call__(cls, *args):
        if cls not in cls.made:
            cls.made[cls] = type.__call__(cls, *args)
        return cls.made[cls]
class Config(metaclass=One):
    def __init__(self, region=None): self.region = region
Config()
Config("eu").region.upper()
---
import contextlib
with contextlib.ExitStack() as stack:
    stack.enter_context(contextlib.suppress(KeyError))
{}["a"]
---
print(tabel)
---
dict(**{"a": 1}.update(b=2))
---
{**[1]}
---
1 < "2"
---
(1, 2)[0] = 3
---
import collections
collections.namedtuple("Job", "name")("a").nmae
---
open(here / "confs" / "good.json")
---
os.listdir(here / "confs")
---
class Job:
    name = "a"
Job()["name"]
---
@dataclasses.dataclass
class Job:
    tags: list = []
---
@dataclasses.dataclass
class Job:
    size: int = 1
    name: str
---
@dataclasses.dataclass(frozen=True)
class Job:
    name: str
Job("a").name = "b"
---
import abc
class Job(abc.ABC):
    @abc.abstractmethod
    def run(self): ...
class Load(Job): pass
Load()
---
def f():
    count += 1
f()
---
def f(rows: Lisst[int]): pass
---
def f(folder: pathlib.Pth): pass
---
from tools.steps import lod
---
import tools.stesp
---
import tools.steps.load
---
import toosl.steps
---
import colections
---
import tools.left
---
from tools import steps
steps.lod("a")
---
from tools.steps import load
load()
---
from tools.steps import load
load("a", 2)
---
from tools.steps import load
load("a", **{"row": 2})
---
from tools.steps import load
load("a", table="b")
---
class Plain: pass
Plain(1)
---
class Plain:
    def run(): pass
Plain().run()
---
class Plain:
    size = 1
Plain().sise
---
@dataclasses.dataclass
class Job:
    name: str
Job(nmae="a")
---
class Tier(enum.Enum):
    RAW = "raw"
Tier.RWA
---
class Tier(enum.Enum):
    RAW = "raw"
Tier("rwa")
---
{"a": 1}["b"]
---
[1][1]
---
[1]["a"]
---
[1].add(2)
---
{}.get("a", default=1)
---
a, b = 1, 2, 3
---
"a" + 1
---
os.environ.get("SIZE", "1") * 2 - 1
---
[1] + "a"
---
dict(a=1 ** {"b": 2})
---
for each in len("a"): pass
---
def nothing(): pass
nothing().upper()
---
[("a", 1) ("b", 2)]
---
"{a} {b}".format(a=1)
---
", ".join([1])
---
int("one")
---
try:
    {}["a"]
except KeyError:
    raise
---
assert 1 > 2
---
IS_TRIAL = os.environ.get("TRIAL") == "yes"
for job in [{"every": "day"}]:
    schedule = None if IS_TRIAL else job["schedule"]
---
def build(job):
    return job["cluster"]
for job in [{"name": "a"}]:
    if os.environ.get(job["name"]):
        build(job)
    else:
        build(job)
---
open(here / "god.json")
---
json.load(open(here / "comma.json"))
---
json.loads((here / "marked.json").read_text())
---
yaml.safe_load(open(here / "broken.yaml"))
---
open(here / "western.txt").read()
---
for row in csv.DictReader(open(here / "rows.csv")):
    row["name"]
"""
WORKING = r"""
(os.path.abspath(here) + "/sql").split("/"), os.path.realpath(here).split("/"), here.resolve().name
---
import datetime
def label(day):
    if isinstance(day, datetime.date):
        return "run_" + day.isoformat()
    return "run_" + day
label(datetime.date.today() - datetime.timedelta(1))
---
import abc
class Feed(abc.ABC):
    @abc.abstractmethod
    def check(self): ...
    @abc.abstractmethod
    def verify(self): ...
    def check(self): return True
    verify = check
class News(Feed): pass
News()
---
import abc, inspect
class Feed(abc.ABC):
    @abc.abstractmethod
    def pull(self): ...
class Web(Feed): pass
class News(Feed):
    def pull(self): return 1
{"News": 1}[[kind for kind in Feed.__subclasses__() if not inspect.isabstract(kind)][0].__name__]
---
class Lazy:
    inner = None
    @property
    def name(self): return self.inner.name
    def __getattr__(self, name): return "unnamed"
Lazy().name.upper()
---
import html.parser
class Tags(html.parser.HTMLParser):
    last = None
    def handle_starttag(self, tag, attributes): self.last = tag
tags = Tags()
tags.feed("<a>")
tags.last.upper()
---
import threading
class Fetch(threading.Thread):
    def __init__(self):
        super().__init__()
        self.rows = []
    def run(self): self.rows.append(1)
fetch = Fetch()
fetch.start()
fetch.join()
fetch.rows[0]
---
import threading
class Box:
    def __init__(self): self.label = None
    def fill(self): self.mark()
    def mark(self): self.label = "full"
box = Box()
thread = threading.Thread(target=box.fill)
thread.start()
thread.join()
box.label.upper()
---
import gettext
gettext.NullTranslations().install()
_("hello")
---
if sys.implementation.name == "pypy":
    sys.pypy_version_info
---
class One(type):
    made = {}
    def __call__(cls, *args):
        if cls not in cls.made:
            cls.made[cls] = super().__call__(*args)
        return cls.made[cls]
class Config(metaclass=One):
    def __init__(self, region=None): self.region = region
Config("eu")
Config().region.upper()
---
if sys.version_info[1] > 5:
    from typing import TextIO
else:
    from typing.io import TextIO
---
def plain(value):
    if isinstance(value, enum.Enum):
        value = value.value
    return value
plain(int(os.getenv("SIZE", "1")))
---
import contextlib
with contextlib.ExitStack() as stack:
    stack.enter_context(contextlib.suppress(KeyError))
    {}["a"]
---
sizes = {}
names = sizes.keys()
sizes["a"] = 1
{1: "one"}[len(names)]
---
sizes = {"a": 1}
names = sizes.keys()
del sizes["a"]
for name in names:
    assert False
---
if isinstance({}.keys(), list):
    raise TypeError
---
import functools
class Job:
    @functools.singledispatchmethod
    def add(self, step): raise TypeError(step)
    @add.register
    def _(self, step: str): ...
Job().add("a")
---
class Quiet:
    def __enter__(self): ...
    def __exit__(self, kind, *rest): return kind is KeyError
with Quiet():
    {}["a"]
---
names = iter(["a", "b"])
assert "a" in names and list(names) == ["b"]
---
rows = csv.DictReader(open(here / "rows.csv"), delimiter=";")
rows.fieldnames = [name.upper() for name in rows.fieldnames]
for row in rows:
    row["NAME"]
---
import copy
class Job:
    def __deepcopy__(self, memo): return {"a": 1}
copy.deepcopy(Job())["a"]
---
class Job: pass
class Load: rows = 1
job = Job()
job.__class__ = Load
job.rows
---
if "extra" in dir():
    print(extra)
---
class Job:
    __slots__ = ("name",)
Job.name
---
import abc
class Job(abc.ABC):
    @abc.abstractmethod
    def run(self): ...
class Runs:
    def run(self): ...
class Load(Runs, Job): pass
class Loose:
    @abc.abstractmethod
    def run(self): ...
class Late(Job): pass
Late.run = print
abc.update_abstractmethods(Late)
Load(), Loose(), Late()
---
import typing
@dataclasses.dataclass(frozen=True)
class Job:
    size: int = 1
    name: str = dataclasses.field(kw_only=True)
    rows: int = dataclasses.field(init=False)
    tags: tuple = tuple(sorted({"a", "b"}))
    known: typing.ClassVar[list] = []
    def __post_init__(self):
        object.__setattr__(self, "rows", 1)
Job(name="a")
---
os.makedirs(here / "made", exist_ok=True)
os.listdir(here / "made")
os.rmdir(here / "made")
---
merged = {"a": 1} if os.getenv("HOME") else None
has_key = "a" in (merged if merged is not None else {})
---
for n, name in enumerate(os.environ.get("NAMES", "a,b").split(",")):
    if n:
        previous.upper()
    previous = name
---
last = None
for name in os.environ.get("NAMES", "a,b").split(","):
    if name != "a":
        last.upper()
    last = name
---
def connect(mode, connection=None):
    if mode == "db":
        connection.run()
connect(os.environ.get("MODE"))
---
for job in [{"kind": "a", "only_a": 1}, {"kind": "b"}]:
    if os.environ.get(job["kind"], job["kind"]) == "a":
        job["only_a"]
---
handlers = {"one": lambda a: a, "two": lambda a, b: a}
handlers[os.environ.get("WHICH", "one")](1)
---
import heapq, operator
table, heap = {}, []
done = operator.setitem(table, "a", 1), heapq.heappush(heap, 1)
table["a"], heap[0]
---
import builtins
builtins.SHARED = 1
SHARED
---
import operator
done = operator.setitem(globals(), "MADE", 1)
MADE
---
import functools
@functools.total_ordering
class Rank:
    def __lt__(self, other): return True
Rank().__ge__
---
try:
    import zlib, yaml
except ImportError:
    from . import vendored
---
try:
    json.load(open(here / "comma.json"))
except ValueError:
    pass
---
if (here / "local.json").exists():
    open(here / "local.json")
---
json.load(open(here / "marked.json", encoding="utf-8-sig"))["a"], json.load(open(here / "marked.json", "rb"))["a"]
---
yaml.SafeLoader.add_constructor("!join", lambda loader, node: 1)
yaml.safe_load(open(here / "tagged.yaml"))["a"]
---
{"köln": 1}[(here / "western.txt").read_text("cp1252").strip()]
---
with open(here / "rows.csv") as file:
    file.readline()
    for name, size in csv.reader(file, delimiter=";"):
        int(size)
---
pathlib.Path(__file__).parents[4], __file__.split("/")[5]
---
if sys.version_info < (3, 0) or sys.version[0] == "2":
    unicode
---
if os.environ.get("STRICT"):
    raise ValueError("meant")
---
def number(text):
    if set("0123456789").issuperset(text):
        return int(text)
    if not set("0123456789.").issuperset(text):
        return None
    return float(text)
number("dev")
---
class Meta(type):
    def __new__(cls, name, bases, members):
        members["size"] = members["size"] + 1 if bases else 0
        return super().__new__(cls, name, bases, members)
    def __init__(cls, name, bases, members):
        super().__init__(name, bases, members)
class Base(metaclass=Meta):
    def __init__(self): pass
Base().size
---
class Setting:
    def __set_name__(self, owner, name): self.key = name
    def __get__(self, instance, owner): return self.key
class Settings:
    size = Setting()
Settings().size
---
import argparse
class Options: pass
parser, options = argparse.ArgumentParser(), Options()
parser.add_argument("--size")
parsed = parser.parse_args([], options)
options.size
---
class Stage(str, enum.Enum):
    DEV = "dev"
    PROD = "prod"
sizes = {Stage.DEV: 1}
if os.environ.get("TRIAL"): sizes[Stage.PROD] = 2
[stage.value for each in (sizes, {**sizes}, dict(sizes), sizes.copy(), set(Stage) - {Stage.DEV}) for stage in each]
[(stage.name, size + 1) for stage, size in sizes.items()], sizes["dev"]
---
import collections
Job = collections.namedtuple("Job", "name size")
[job.size for job in {Job("a", 1)}]
Job.__new__.__defaults__ = (0,)
Job("a")
---
import collections
class Login(collections.namedtuple("Login", "user port")):
    def __new__(cls, user, port=22, note=""): return super().__new__(cls, user, port)
Login("a").port + Login("a", 1, "b").port
---
class Pending:
    def __init__(self, kind): pass
class Field:
    def __new__(cls, label): return Pending(cls)
Field(label="a")
---
import inspect
def run(step, table):
    if isinstance(step, (list, tuple)): return [*step]
    if isinstance(step, enum.Enum): return step.value
    if type(step).__name__ == "dict": return step["run"]
    return step(table) if len(inspect.signature(step).parameters) else step()
class Step: pass
run(lambda: 1, "a"), run(Step, "a"), inspect.Parameter("a", inspect.Parameter.KEYWORD_ONLY)
---
def shout(value): return value.upper() if isinstance(value, str) else value
shout(int(os.environ.get("TRIAL", "1")))
---
import re
re.sub(b"a", b"b", os.environ.get("TRIAL", "").encode()) + b"."
---
assert {"a": 1}.keys() == {"a"}
---
import collections, types
sizes = {}
pairs, frozen = sizes.items(), types.MappingProxyType(sizes)
sizes["a"] = 1
list(pairs)[0], frozen["a"], "%(b)s" % collections.defaultdict(str)
---
import threading
found, given = {}, {}
def look(into): found["a"] = into["a"] = 1
thread = threading.Thread(target=look, kwargs={"into": given}); thread.start(); thread.join()
found["a"], given["a"]
---
import unittest
with unittest.TestCase().assertRaises(KeyError): {}["a"]
---
class Options(dict):
    def __init__(self): self.__dict__ = self
options = Options(); options.size = 1; options["size"]
---
def load(table): pass
load.__defaults__ = ("a",); load()
---
import asyncio
class Connect:
    def __await__(self): return self.open().__await__()
    async def open(self): return "a"
async def main(): (await Connect()).upper()
asyncio.run(main())
---
if sys.version_info < (3, 6) or sys.hexversion < 0x3000000: {}.iteritems()
---
import tools.whole
---
from packaging.version import Version
class Stage(str, enum.Enum):
    DEV = "dev"
class Lenient(dict):
    def __missing__(self, key): return key
assert isinstance(Stage.DEV, enum.Enum) and isinstance(Version("1.2"), Version)
assert [].__class__.__name__ == "list" and "%s" % Stage.DEV == "Stage.DEV" and "%(a)s" % Lenient()
"release %s" % Version("1.2")
---
class Config:
    if os.environ.get("TRIAL"):
        @classmethod
        def load(cls, path): pass
    else:
        @classmethod
        def load(cls, path): pass
Config.load(path="a")
---
class Step: name = "a"
def register(step): step.name
for each in list(globals().values()):
    if isinstance(each, type) and issubclass(each, Step): register(each)
"""
RUN = """
import linecache, runpy, sys, traceback
sys.path.append(sys.argv[1])
try:
    runpy.run_path(sys.argv[1] + "/main.py")
except Exception as error:
    frame = [each for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(sys.argv[1])][-1]
    # Python 3.10 puts the error of a class's decorator on the `class` line, and later ones on the decorator's.
    is_late = sys.version_info < (3, 11) and linecache.getline(frame.filename, frame.lineno - 1).startswith("@data")
    print(type(error).__name__, frame.filename.rpartition("/")[2], frame.lineno - is_late)
"""


def programs(text):
    return pytest.mark.parametrize("program", text.lstrip("\n").split("---\n"), ids=lambda program: program[-40:])


@pytest.fixture
def outcomes(snapshot_of, tmp_path):
    """What the evaluator says is raised, and what is."""

    def compare(program):
        snapshot = snapshot_of(HEAD + program, FILES)
        assert not snapshot.at_import.of(Gap)
        spans = [(failure.exception, failure.site.span) for failure in snapshot.at_import.of(Failure)]
        command = [sys.executable, "-B", "-X", "utf8", "-c", RUN, tmp_path / "dags"]
        real = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        return [f"{exception} {os.path.basename(span.path)} {span.line}" for exception, span in spans], real

    return compare


@programs(FAILING)
def test_a_slip_is_reported_as_python_raises_it(program, outcomes):
    said, real = outcomes(program)
    assert real
    assert said == real


@programs(WORKING)
def test_a_program_that_works_is_not_accused(program, outcomes):
    assert outcomes(program) == ([], [])


def test_a_slip_counts_in_an_arm_that_may_run_and_names_its_condition(snapshot_of):
    (failure,) = snapshot_of("import os\nif os.getenv('STAGE') == 'prod':\n    alert()").at_import.of(Failure)
    assert list(map(str, failure.site.guard)) == ["`os.getenv('STAGE') == 'prod'` is true"]


def test_evaluation_goes_on_after_a_slip_and_nothing_follows_from_it(snapshot_of):
    failures = snapshot_of("a = one\na.b['c'](one) + 1\ntwo").at_import.of(Failure)
    assert [failure.subject for failure in failures] == ["one", "two"]


@pytest.mark.parametrize(
    ("program", "meant"),
    [
        ("table = 1\ntabel", "table"),
        ("from tools.steps import laod", "load"),
        ("import tools.stesp", "tools.steps"),
        ("{'warm-up': 1}['warm_up']", "warm-up"),
        ("from tools.steps import load\nload('a', row=1)", "rows"),
    ],
)
def test_a_near_miss_is_named(program, meant, snapshot_of):
    (failure,) = snapshot_of(program, FILES).at_import.of(Failure)
    assert failure.help == f"did you mean `{meant}`?"


@pytest.mark.parametrize("program", ["import tools.local", "from tools import local", "open(here / 'local.json')"])
def test_what_git_ignores_may_be_made_at_deployment(program, snapshot_of):
    assert snapshot_of(HEAD + program, FILES).at_import.of(Failure)
    assert not snapshot_of(HEAD + program, {**FILES, ".gitignore": "local.*"}).at_import.of(Failure)


@pytest.mark.parametrize("program", ["import ujson, httpx, psycopg, boto", "from docker.types import Mount"])
def test_a_library_is_not_taken_for_a_slip(program, snapshot_of):
    assert not snapshot_of(program, {"docker/build.py": "", "requirements.txt": "boto3"}).at_import.of(Failure)


def test_a_package_may_have_airflow_in_its_name(snapshot_of):
    (failure,) = snapshot_of("import shop_airflow.gone", {"dags/shop_airflow/__init__.py": ""}).at_import.of(Failure)
    assert failure.exception == "ModuleNotFoundError"


def test_nested_guesses_are_bounded_and_owned_up_to(snapshot_of):
    levels = "".join(f"def f{n}():\n    if os.getenv('A'): f{n + 1}()\n    else: f{n + 1}()\n" for n in range(40))
    snapshot = snapshot_of(f"import os, time\n{levels}def f40(): time.sleep(1)\nf0()\nlater")
    assert [gap.reason[:19] for gap in snapshot.at_import.of(Gap)] == ["too many conditions"]
    assert snapshot.at_import.costs("sleep")
    assert [failure.subject for failure in snapshot.at_import.of(Failure)] == ["later"]


@pytest.mark.parametrize(
    ("name", "sign", "is_copy"),
    [
        ("pydantic", {"dags/pydantic/version.py": ""}, True),
        ("tidy", {"dags/tidy_up-1.0.dist-info/RECORD": "tidy/__init__.py,,\n"}, True),
        ("tidy", {"dags/tidy/version.py": ""}, False),
        ("pydantic", {}, False),
    ],
)
def test_a_library_that_was_copied_into_the_dag_folder_is_not_followed(name, sign, is_copy, snapshot_of):
    snapshot = snapshot_of(f"import {name}", {f"dags/{name}/__init__.py": "print(tabel)", **sign})
    assert bool(snapshot.at_import.of(Failure)) != is_copy


@pytest.mark.parametrize(("folder", "missing", "reported"), [("", "ab", 2), ("", "abc", 0), ("dags/", "abc", 3)])
def test_a_package_that_lacks_most_of_its_imports_is_installed_from_elsewhere(folder, missing, reported, snapshot_of):
    program = "".join(f"from lab.{name} import run\n" for name in missing)
    assert len(snapshot_of(program, {f"{folder}lab/__init__.py": ""}).at_import.of(Failure)) == reported


@pytest.mark.parametrize(
    ("program", "is_reported"),
    [
        ("names = ['no hosts']", True),
        ("try: names = list(inventory.hosts())\nexcept Exception: names = ['no hosts']", False),
    ],
)
def test_a_fallback_value_is_not_held_against_a_task(program, is_reported, snapshot_of):
    head = "import inventory\nfrom airflow.operators.empty import EmptyOperator\n"
    snapshot = snapshot_of(f"{head}{program}\nfor name in names: EmptyOperator(task_id=name)")
    assert bool(snapshot.at_import.of(Failure)) == is_reported


def test_the_methods_of_a_class_that_cannot_be_made_are_not_run(snapshot_of):
    program = """
import abc
class Source(abc.ABC):
    def build(self): self.read("table")
    @abc.abstractmethod
    def read(self): ...
Source().build()
"""
    assert [failure.subject for failure in snapshot_of(program).at_import.of(Failure)] == ["Source"]


def test_a_package_that_two_roots_lead_to_is_judged(snapshot_of):
    files = {"plugins/lab/__init__.py": "", "plugins/lab/steps.py": "", "dags/lab/notes.txt": ""}
    snapshot = snapshot_of("import lab.stesp", files)
    assert [failure.exception for failure in snapshot.at_import.of(Failure)] == ["ModuleNotFoundError"]
