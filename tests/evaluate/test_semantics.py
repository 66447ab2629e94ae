"""The evaluator held against Python itself. Programs are parted by `---`, and each leaves a `result`."""

import itertools
import os
from unittest import mock

import pytest

from dagcheck.snapshot.values import Map, Seq, Text, Unknown, options

KNOWN = r"""
a, (b, *c), d = 1, [2, 3, 4], "x"
result = ["%s/*.csv 100%%" % d, f"{d:*^5}", a, b, c, d,
          f"{a:03d}-{d!r}-{{}}-{b=}", "%s_%d" % (d, b), "{}{k}{0}".replace("{0}", "").format(a, k=d)]
---
rest, letters = map(int, "1234"), iter("abc")
result = [2 in rest, list(rest), "z" in letters, list(letters), 3 in (n for n in range(5))]
---
class Cloud:
    def __init__(self, name): self.name = name
    def __eq__(self, other): return self.name == other.name if isinstance(other, Cloud) else NotImplemented
class Picky(Cloud):
    def __eq__(self, other): return False
    def __ne__(self, other): return False
class Plain: pass
class Any:
    def __eq__(self, other): return True
a, b, picky = Plain(), Plain(), Picky("x")
result = [Cloud("x") == Cloud("x"), Cloud("x") != Cloud("y"), Cloud("x") == "x", None != Cloud("x"),
          Cloud("x") == picky, Cloud("y") != picky, a == a, a == b, a != b, a == 1, a == Any(),
          Cloud("x") == Any(), 1 != Any(),
          a in [b], a in [b, a], picky in [picky], Cloud("x") in [Cloud("y"), Cloud("x")]]
---
digits = frozenset(".012")
result = [digits.issuperset("1.0"), digits.issuperset("1.dev0"), {"a"}.issubset({"a": 1}), {"a", "b"}.issubset("a"),
          digits.isdisjoint(["x"]), digits.isdisjoint(c for c in "x1"), set().issubset([])]
---
base = {"a": 1, "b": {"c": 2}}
copy = {**base, "d": 3} | {"a": 5}
copy["b"]["c"] += 1
copy.setdefault("e", []).append(copy.pop("d"))
del copy["a"]
result = [base, copy, dict(base, z=0), base.get("q", 7), sorted(base.items())[0], len(copy), "e" in copy]
---
def outer(n, *rest, scale=2, **more):
    total = 0
    def add(k):
        nonlocal total
        total += k * scale
    for k in (n, *rest, *more.values()):
        add(k)
    return total
def bump():
    global counter
    counter += 1
counter = 0
bump(); bump()
result = [outer(1, 2, x=3), outer(*[1], **{"scale": 5}), counter, (lambda x, y=2: x * y)(4)]
---
import functools
def tagged(tag):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return tag + function(*args, **kwargs)
        return wrapper
    return decorate
@tagged("t_")
@functools.lru_cache(maxsize=None)
def name(x, y="b"):
    return x + y
result = [name("a"), name.__name__, functools.partial(name, y="z")("q"), functools.reduce(lambda a, b: a * b, [2, 3])]
---
class A:
    kind = "a"
    def __init__(self, x): self.x = x
    def who(self): return ["A"]
    @property
    def double(self): return self.x * 2
    @double.setter
    def double(self, value): self.x = value // 2
    @classmethod
    def make(cls): return cls(7)
    @staticmethod
    def plain(y): return y
class B(A):
    def who(self): return ["B", *super().who()]
class C(A):
    kind = "c"
    def who(self): return ["C", *super(C, self).who()]
class D(B, C):
    def __init__(self, x): B.__init__(self, x + 1)
    def __str__(self): return f"D{self.x}"
    def __call__(self): return type(self).__name__
d = D.make()
d.double = 20
result = [d.who(), d.double, d.kind, d.plain(1), f"{d}", d(), isinstance(d, A), getattr(d, "no", 0), hasattr(d, "x")]
---
from dataclasses import asdict, dataclass, field, replace
from typing import ClassVar, NamedTuple
@dataclass(frozen=True)
class Base:
    name: str
    limit: ClassVar[int] = 3
    tags: list = field(default_factory=list)
@dataclass(frozen=True)
class Job(Base):
    size: int = 1
    def __post_init__(self): object.__setattr__(self, "label", f"{self.name}{self.size}")
class Pair(NamedTuple):
    left: int
    right: int = 2
left, right = Pair(1)
result = [Job("a").label, replace(Job("a", ["t"]), size=4).label, asdict(Job("b")), Job.limit, right, Pair(5).left]
---
import enum
class Zone(enum.Enum):
    EAST = "e"
    WEST = enum.auto() and "w"
    @property
    def upper(self): return self.value.upper()
class Tier(str, enum.Enum):
    GOLD = "gold"
class Step(enum.Enum):
    ONE = enum.auto()
    TWO = enum.auto()
result = [[z.name for z in Zone], Zone("e").upper, f"{Zone.EAST}", Tier.GOLD == "gold", Step.TWO.value,
          {Zone.EAST: 1}[Zone["EAST"]], Zone.EAST is Zone.WEST, Tier.GOLD.upper(), "x" + Tier.GOLD]
---
def numbers(n):
    for i in range(n):
        if i % 2:
            continue
        yield i
    yield from (9, 8)
source = numbers(5)
result = [next(numbers(5)), list(source), list(source), {k: v for k, v in zip("ab", (1, 2))},
          [(i, c) for i, c in enumerate("xy", 1) if i > 1], sum(x * x for x in range(4)), any(x > 2 for x in [1, 3]),
          sorted({"b", "a"} | {"c"}), max([1, 5, 2]), min("bb", "a", key=len),
          list(map(str, [1])), [y for x in [1] if (y := x)]]
---
import itertools, os.path, re
from datetime import datetime, timedelta
from pathlib import Path
result = [list(itertools.product("ab", [1])), list(itertools.chain([1], (2,))), os.path.join("a", "b.py"),
          Path("/x/y.tar.gz").with_suffix("").name, str(Path("a") / "b"), re.sub(r"\W+", "_", "a b-c"),
          (datetime(2024, 1, 31) + timedelta(days=1)).strftime("%m%d"), "-".join("a b".split()).title()[::-1]]
---
result = []
for key in ("a", "b"):
    try:
        result.append({"a": 1}[key])
    except (IndexError, KeyError):
        result.append("missing")
    else:
        result.append("else")
    finally:
        result.append("finally")
class Mine(ValueError): pass
def fail(): raise Mine("x")
try:
    try:
        fail()
    except KeyError:
        result.append("wrong")
except ValueError:
    result.append("caught")
---
from contextlib import contextmanager, suppress
result = []
@contextmanager
def around(name):
    result.append("in " + name)
    yield name.upper()
    result.append("out " + name)
class Box:
    def __enter__(self): return "box"
    def __exit__(self, *error): result.append("closed")
with around("a") as a, around("b"), Box() as box:
    result.append(a + box)
with suppress(KeyError):
    {}["x"]
    result.append("unreached")
---
result, n = [], 0
while n < 10:
    n += 3
    if n == 6:
        break
else:
    result.append("no")
for x in ():
    pass
else:
    result.append(n)
for value in ("a", None, 3):
    match value:
        case ("a" | "b"): result.append("letter")
        case None: result.append("none")
        case other if other > 2: result.append(other)
---
from collections import defaultdict, namedtuple
import copy
groups = defaultdict(list)
for word in ("ant", "bee", "asp"):
    groups[word[0]].append(word)
deep = copy.deepcopy({"k": [1]})
twin = copy.copy(deep)
twin["k"].append(2)
globals()["made"] = namedtuple("P", "x y")(1, 2).y
result = [dict(groups), deep, made, 1 < 2 <= 2, None or "" or "last", 0 and 1, not []]
---
class Registry:
    known = {}
    def __init_subclass__(cls, key): Registry.known[key] = cls.__name__
class One(Registry, key="one"): pass
class Settings(dict):
    def both(self): return self["a"] + self.get("b", 2)
def factorial(n): return 1 if n < 2 else n * factorial(n - 1)
result = [Registry.known, Settings(a=1).both(), factorial(20)]
---
words = iter("a 1 b 2".split())
rows = iter(range(7))
for row in rows:
    if row == 1:
        break
import itertools
result = [list(zip(words, words)), list(itertools.islice(rows, 2)), list(itertools.islice(rows, 2)), next(rows),
          next(rows, "end")]
---
seen, log = set(), []
def reused():
    row = {}
    for n in (1, 2, 3):
        row["n"] = n
        log.append("made")
        yield row
for row in reused():
    log.append(row["n"])
    if row["n"] == 2:
        break
for name in (name for name in "aba" if name not in seen):
    seen.add(name)
    log.append(name)
first = next(row["k"] for row in [{"k": 1}, {}])
result = [log, first, any(row["k"] for row in [{"k": 1}, {}]), list(enumerate(map(str, filter(None, [0, 1])), 3))]
---
class Box:
    def __init__(self, **given):
        self.a = self.b = self.c = 0
        self.__dict__.update(given)
        vars(self)["b"] = 2
        self.__dict__["c"] = 3
class Loud:
    def __setattr__(self, name, value):
        super().__setattr__(name, value.upper())
box, loud = Box(a=1), Loud()
loud.word = "x"
result = [box.a, box.b, box.c, loud.word, sorted(vars(box))]
---
import dataclasses, enum, functools
@dataclasses.dataclass(kw_only=True)
class Base:
    owner: str = "me"
@dataclasses.dataclass
class Job(Base):
    name: str
    scale: dataclasses.InitVar[int] = 1
    tags: list = dataclasses.field(default_factory=list)
    def __post_init__(self, scale):
        self.__secret = scale * 2
class Tier(enum.Enum):
    A = 5
    B = enum.auto()
@functools.singledispatch
def kind(value):
    return "other"
@kind.register
def _(value: str):
    return "text"
kind.register(int, lambda value: "number")
job = Job("j", 3)
plain = dataclasses.asdict(job)
plain["tags"].append(1)
result = [job.name, job.owner, job._Job__secret, job.tags, plain, Tier.B.value, kind("a"), kind(1), kind(None)]
---
result = []
for action in (lambda: [1].remove(2), lambda: [1].index(2), lambda: max([]), lambda: {1}.remove(2)):
    try:
        action()
    except (ValueError, KeyError):
        result.append("raised")
try:
    del {}["k"]
except KeyError:
    result.append("no key")
try:
    raise FileNotFoundError
except IOError:
    result.append("old name")
class Quiet:
    def __enter__(self): pass
    def __exit__(self, *error): return True
    def __getattr__(self, name): raise AttributeError(name)
    def __format__(self, spec): return spec
with Quiet():
    raise LookupError
result += [getattr(Quiet(), "x", "default"), hasattr(Quiet(), "x"), f"{Quiet():abc}", type(None) != str]
---
a = b = {1, 2, 3}
a -= {1}
a &= {2, 9}
c = d = [0]
c *= 2
queue = [1]
for n in queue:
    if n < 3:
        queue.append(n + 1)
del queue[0]
result = [b, d, queue, "{0[k]} {x.real}".format({"k": "v"}, x=2)]
"""

# `x` and `y` are unknown to the evaluator. Whatever it claims must hold for each way that they can fall.
UNCERTAIN = """
result = "a" if x else "b"
---
d = {"k": 1}
if x:
    d["k"] = 2
    d["new"] = 3
result = d.get("new", d["k"])
---
def f(d):
    if x:
        return
    d["k"] = 2
d = {"k": 1}
f(d)
result = d["k"]
---
result = 0
for i in (1, 2, 3):
    if x and i == 2:
        break
    if y:
        continue
    result = i
---
items = [1]
if x:
    items.append(2)
result = len(items)
---
result = 0
for _ in x + y:
    result += 1
---
def first():
    for name, value in (("x", x), ("y", y)):
        if value:
            return name
    return "none"
result = first()
---
result = "before"
try:
    result = "body"
    int(x)
    result = "after"
except ValueError:
    pass
---
result = x or "fallback"
---
result = bool(x and not y and 0)
---
class Lazy:
    value = None
lazy = Lazy()
if x:
    lazy.value = 1
result = lazy.value is None
---
d = {"a": 1, **({"a": 2} if y else {})}
d.update({x: 5} if x else {})
result = d["a"]
---
result = [n for n in (1, 2) if x or n == 2][0]
---
def f():
    while True:
        if x or not x:
            return "left"
result = f()
---
for i in (1, 2):
    if x:
        break
else:
    i = "ran out"
result = i
"""


def programs(text):
    return pytest.mark.parametrize("program", text.split("---\n"), ids=lambda program: program.strip()[:30])


def really(program):
    names = {}
    exec(compile(program, "<program>", "exec", dont_inherit=True), names)
    return names["result"]


def plain(value):
    if isinstance(value, Seq) and not value.is_loose:
        return {"list": list, "tuple": tuple, "set": set}[value.kind](map(plain, value.items))
    if isinstance(value, Map) and not value.is_open:
        return {key: plain(entry) for key, entry in value.values.items()}
    return "<unknown>" if isinstance(value, tuple) else value


@programs(KNOWN)
def test_known_programs_give_what_python_gives(program, evaluated):
    assert plain(evaluated(program)) == really(program)


@programs(UNCERTAIN)
def test_nothing_false_is_said_under_unknown_conditions(program, evaluated):
    program = "import os\nx, y = os.environ['X'], os.environ['Y']\n" + program
    claimed = list(map(plain, options(evaluated(program))))
    for x, y in itertools.product(("", "1"), repeat=2):
        with mock.patch.dict(os.environ, X=x, Y=y):
            assert really(program) in claimed or "<unknown>" in claimed


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("result = 1 if x else 2", {1, 2}),
        ("result = 1\nif x:\n    result = 2\nelif y:\n    result = 3", {1, 2, 3}),
        ("d = {'a': 1}\nif x:\n    d['a'] = 2\nresult = d['a']", {1, 2}),
        ("def f():\n    if x:\n        return 'early'\nresult = f()", {"early", None}),
        ("result = ('a' if x else 'b').upper()", {"A", "B"}),
        ("for result in (1, 2, 3):\n    if x:\n        break", {1, 2, 3}),
    ],
)
def test_the_options_under_unknown_conditions_are_kept(program, expected, evaluated):
    assert set(options(evaluated("import os\nx, y = os.environ['X'], os.environ['Y']\n" + program))) == expected


@pytest.mark.parametrize(
    "text",
    [
        'f"run {x} {{{{ ds }}}}"',
        '"run " + x + " {{ ds }}"',
        '"run %s {{ ds }}" % x',
        '"run {} {{{{ ds }}}}".format(x)',
        '" ".join(["run", x, "{{ ds }}"])',
        'f"  run {x} {{{{ ds }}}}  ".strip()',
    ],
)
def test_text_keeps_its_known_pieces(text, evaluated):
    value = evaluated(f"import os\nx = os.environ['X']\nresult = {text}")
    assert isinstance(value, Text)
    assert [part if isinstance(part, str) else ... for part in value.parts] == ["run ", ..., " {{ ds }}"]


def test_an_item_appended_to_a_shared_list_is_kept(evaluated):
    program = "from shared import TAGS\nTAGS.append('late')\nresult = TAGS"
    assert plain(evaluated(program, {"dags/shared.py": "TAGS = []"})) == ["late"]


def test_a_name_assigned_alike_in_both_arms_stays_known(evaluated):
    assert evaluated("import os\nif os.getenv('A'):\n    result = 'same'\nelse:\n    result = 'same'") == "same"


def test_a_test_for_none_narrows_the_name(evaluated):
    program = "import os\nresult = 'set' if os.getenv('A') else None\nif result is None:\n    result = 'set'"
    assert evaluated(program) == "set"


def test_an_arm_that_raises_leaves_only_the_other(evaluated):
    assert evaluated("import os\nresult = 1\nif os.getenv('A'):\n    result = 2\n    raise ValueError") == 1


READ = "import os, yaml\nresult = yaml.safe_load(open(os.path.join(os.path.dirname(__file__), {!r})))['id']"


def test_data_files_are_read(evaluated):
    assert evaluated(READ.format("a.yaml"), {"dags/a.yaml": b"\xef\xbb\xbfid: sales\r\n"}) == "sales"


def test_only_a_safe_loader_is_used(evaluated, tmp_path):
    text = f"id: !!python/object/apply:os.mkdir ['{tmp_path}/made']"
    assert isinstance(evaluated(READ.format("a.yaml").replace("safe_load", "load"), {"dags/a.yaml": text}), Unknown)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("way", ["link", "parent", "absolute"])
def test_nothing_outside_the_project_is_read(way, evaluated, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "a.yaml"
    outside.write_text("id: private")
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/link.yaml").symlink_to(outside)
    name = {"link": "link.yaml", "parent": os.path.relpath(outside, tmp_path / "dags"), "absolute": str(outside)}[way]
    assert isinstance(evaluated(READ.format(name)), Unknown)
