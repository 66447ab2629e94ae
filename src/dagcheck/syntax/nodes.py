"""The nodes of a lowered module: Python's syntax with fewer kinds, and nothing that has no effect.

Every node has a `span`. An expression's leaves out the brackets around it, unless it is a tuple. Private names are
already mangled, and `match` is a chain of `If`. Nodes are equal only to themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import EllipsisType
from typing import Literal

from dagcheck.findings import Place
from dagcheck.signatures import Signature
from dagcheck.syntax.positions import Layout
from dagcheck.syntax.slots import memo, parameters_of, slotted

Scalar = str | bytes | int | float | complex | EllipsisType | None


@slotted
class Node:
    layout: Layout
    start: int  # offsets in the module's text
    end: int
    _span: Place | None = memo()

    @property
    def span(self) -> Place:
        if (span := self._span) is None:
            span = self._span = self.layout.place(self.start, self.end)
        return span


# Expressions.


@slotted
class Constant(Node):
    """A literal. Adjacent strings are one."""

    value: Scalar


@slotted
class Name(Node):
    """A name that is read, or bound in the scope at hand."""

    name: str


@slotted
class Attribute(Node):
    """`owner.name`"""

    owner: Expression
    name: str


@slotted
class Keyword(Node):
    """`name=value`, or `**value`."""

    name: str | None
    value: Expression


@slotted
class Call(Node):
    """`callee(arguments, keywords)`"""

    callee: Expression
    arguments: tuple[Expression, ...]
    keywords: tuple[Keyword, ...]
    _spans: dict[str, Place] | None = memo()

    @property
    def spans(self) -> dict[str, Place]:
        """Of each `name=value`."""
        if (spans := self._spans) is None:
            spans = self._spans = {keyword.name: keyword.span for keyword in self.keywords if keyword.name}
        return spans


@slotted
class Subscript(Node):
    """`owner[index]`"""

    owner: Expression
    index: Expression


@slotted
class Slice(Node):
    """`lower:upper:step`"""

    lower: Expression | None
    upper: Expression | None
    step: Expression | None


@slotted
class Operation(Node):
    """One link of a chain of operators. It spans the operands on both sides."""

    operator: str  # as libcst names it: "Add", "RightShift", "IsNot"
    operand: Expression


@slotted
class Binary(Node):
    """Operators that apply from left to right. `a >> b >> c` can run to thousands of terms, so it is kept flat."""

    first: Expression
    rest: tuple[Operation, ...]


@slotted
class Compare(Node):
    """`a < b <= c`"""

    first: Expression
    rest: tuple[Operation, ...]


@slotted
class Unary(Node):
    """`not operand`, `-operand`"""

    operator: str  # "Not", "Minus", "Plus" or "BitInvert"
    operand: Expression


@slotted
class Test(Node):
    """An expression whose truth decides what runs."""

    value: Expression
    text: str  # as written, on one line and without comments; it may hold a credential


@slotted
class Boolean(Node):
    """`left and right`, `left or right`"""

    is_and: bool
    left: Test
    right: Expression


@slotted
class Conditional(Node):
    """`then if test else otherwise`"""

    test: Test
    then: Expression
    otherwise: Expression


@slotted
class Text(Node):
    """A literal part of an f-string."""

    text: str


@slotted
class Field(Node):
    """`{value!conversion:spec}`"""

    value: Expression
    conversion: str | None
    spec: FString | None


@slotted
class FString(Node):
    """An f-string, with the strings adjacent to it."""

    parts: tuple[Text | Field, ...]
    has_doubled_braces: bool  # `{{` or `}}` has become one brace


@slotted
class Display(Node):
    """`(a, b)`, `[a, b]`, `{a, b}`"""

    kind: Literal["tuple", "list", "set"]
    items: tuple[Expression, ...]


@slotted
class Entry(Node):
    """`key: value`, or `**value`."""

    key: Expression | None
    value: Expression


@slotted
class Dict(Node):
    """`{key: value}`"""

    entries: tuple[Entry, ...]
    _spans: dict[str, Place] | None = memo()

    @property
    def spans(self) -> dict[str, Place]:
        """Of each entry whose key is a literal string."""
        if (spans := self._spans) is None:
            spans = self._spans = {key: entry.span for entry in self.entries if (key := text_of(entry.key)) is not None}
        return spans


@slotted
class Clause(Node):
    """`for target in iterable if test`"""

    target: Target
    iterable: Expression
    tests: tuple[Test, ...]
    is_async: bool


@slotted
class Comprehension(Node):
    """A dict's element is the tuple of its key and value."""

    kind: Literal["list", "set", "dict", "generator"]
    element: Expression
    clauses: tuple[Clause, ...]


@slotted
class Function(Node):
    """A `def`, which spans its name, or a lambda, which is named `<lambda>` and spans its parameters."""

    name: str
    signature: Signature
    defaults: dict[str, Expression]
    annotations: dict[str, Expression]  # of its parameters
    returns: Expression | None  # the annotation of its result
    suite: Block | Callable[[], Block]  # read `body`: a stored one is not unpacked before it is needed
    docstring: str | None
    local_names: frozenset[str]  # its parameters, and every other name that it binds for itself
    called_attributes: frozenset[str]  # each `name` of an `x.name()` in it, nested functions included
    is_generator: bool
    is_async: bool
    returns_value: bool

    @property
    def body(self) -> Block:
        if not isinstance(self.suite, tuple):
            self.suite = self.suite()
        return self.suite


@slotted
class Walrus(Node):
    """`target := value`"""

    target: Variable
    value: Expression


@slotted
class Yield(Node):
    """`yield value`, `yield from value`"""

    value: Expression | None
    is_from: bool


@slotted
class Await(Node):
    """`await value`"""

    value: Expression


@slotted
class Star(Node):
    """`*value`"""

    value: Expression


@slotted
class Opaque(Node):
    """What is not modelled, such as a template string, a structural pattern, a type alias or a type parameter."""

    binds: tuple[Variable, ...]  # the names that it gives values


# Targets, beside Name, Attribute and Subscript.


@slotted
class Outer(Node):
    """A name that is bound where it was declared `global` or `nonlocal`."""

    name: str
    is_global: bool


@slotted
class Unpack(Node):
    """`a, *b, c`"""

    targets: tuple[Target, ...]
    star: int | None  # which of them takes the rest


# Statements.


@slotted
class Assign(Node):
    """`a = b = value`"""

    targets: tuple[Target, ...]
    value: Expression


@slotted
class Augment(Node):
    """`target += value`"""

    target: Variable | Attribute | Subscript
    operator: str
    value: Expression


@slotted
class Annotate(Node):
    """`name: annotation`. If there is a value, an Assign follows."""

    name: str | None  # None if the target is no plain name
    annotation: Expression


@slotted
class Delete(Node):
    """`del target`"""

    target: Target


@slotted
class Alias(Node):
    """`name as alias`, in an import."""

    name: str  # dotted in an Import, and perhaps `*` in an ImportFrom
    is_renamed: bool
    target: Variable


@slotted
class Import(Node):
    """`import a, b` is two of these, each of which spans the whole statement."""

    alias: Alias


@slotted
class ImportFrom(Node):
    """`from module import aliases`"""

    module: str
    level: int  # the number of dots before it
    aliases: tuple[Alias, ...]


@slotted
class If(Node):
    """It spans its test."""

    test: Test
    body: Block
    otherwise: Block


@slotted
class Assert(Node):
    """`assert test, message`"""

    test: Test
    message: Expression | None


@slotted
class For(Node):
    """It spans its iterable."""

    target: Target
    iterable: Expression
    body: Block
    otherwise: Block
    is_async: bool


@slotted
class While(Node):
    """It spans its first line."""

    test: Test
    body: Block
    otherwise: Block


@slotted
class With(Node):
    """It spans its manager. `with a, b` is one inside another."""

    manager: Expression
    target: Target | None
    body: Block
    is_async: bool


@slotted
class Handler(Node):
    """`except kind as target`, which it spans."""

    kind: Expression | None
    target: Variable | None
    body: Block


@slotted
class Try(Node):
    """It spans its keyword."""

    body: Block
    handlers: tuple[Handler, ...]
    otherwise: Block
    final: Block
    is_star: bool  # `except*`


@slotted
class Raise(Node):
    """`raise exception from cause`, which spans no further than the exception."""

    exception: Expression | None
    cause: Expression | None


@slotted
class Return(Node):
    """`return value`"""

    value: Expression | None


@slotted
class Break(Node):
    """`break`"""


@slotted
class Continue(Node):
    """`continue`"""


@slotted
class Class(Node):
    """The value of a `class` statement. It spans its name."""

    name: str
    bases: tuple[Expression, ...]
    keywords: tuple[Keyword, ...]
    body: Block
    docstring: str | None


@slotted
class Decorator(Node):
    """`@value`"""

    value: Expression


@slotted
class Define(Node):
    """A `def` or `class` statement. It spans the name."""

    target: Variable
    definition: Function | Class
    decorators: tuple[Decorator, ...]


@slotted
class Discard(Node):
    """An expression whose value is not used."""

    value: Expression


# fmt: off
Variable = Name | Outer
Target = Variable | Attribute | Subscript | Unpack
Expression = (
    Constant | Name | Attribute | Call | Subscript | Slice | Binary | Compare | Unary | Boolean | Conditional | FString
    | Display | Dict | Comprehension | Function | Walrus | Yield | Await | Star | Opaque
)
Statement = (
    Assign | Augment | Annotate | Delete | Import | ImportFrom | If | Assert | For | While | With | Try | Raise | Return
    | Break | Continue | Define | Discard
)
Block = tuple[Statement, ...]
# fmt: on


def text_of(node: Node | None) -> str | None:
    """The value of a literal string."""
    return node.value if type(node) is Constant and type(node.value) is str else None


def _field_names(kind: type[Node]) -> tuple[str, ...]:
    """What a kind of node holds beside its position, in order."""
    names = parameters_of(kind)[len(parameters_of(Node)) :]
    return tuple("body" if name == "suite" else name for name in names)


# Each kind of node, with the names of its fields.
KINDS = {kind: _field_names(kind) for kind in list(globals().values()) if type(kind) is type and issubclass(kind, Node)}


def children(node: Node) -> list[tuple[str, Node]]:
    """The nodes right inside one, each with the name of the field that holds it."""
    found = []
    for name in KINDS[type(node)]:
        value = getattr(node, name)
        kind = type(value)
        if kind in KINDS:
            found.append((name, value))
        elif kind is tuple or kind is dict:
            for child in value if kind is tuple else value.values():
                found.append((name, child))
    return found


def walk(node: Node) -> Iterator[Node]:
    """A node and all that is inside it, outermost first."""
    found = [node]
    for each in found:
        yield each
        for _, child in children(each):
            found.append(child)
