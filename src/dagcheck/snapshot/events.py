"""What happens while code runs, apart from the DAGs that it builds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar, cast

from dagcheck.findings import Link
from dagcheck.records import NamedTuple
from dagcheck.snapshot.sites import Gap, Site, Span

# Which rule reports a failure.
Cause = Literal[
    "import",  # a module or name that is not there
    "removed",  # one that Airflow 3 took away
    "argument",  # Airflow rejects it
    "duplicate",  # a task id
    "called",  # `python_callable=f()`
    "callable",  # it does not fit what Airflow passes
    "unrendered",  # Jinja in task code, which raises nothing
    "crash",  # anything else
]


class Failure(NamedTuple):
    """An exception that no code catches. It happens whenever the conditions of its site hold."""

    cause: Cause
    exception: str
    message: str
    help: str
    site: Site
    subject: str = ""
    related: tuple[Link, ...] = ()
    evidence: tuple[str, ...] | None = None  # for a fix
    rests_on_values: bool = False  # with other arguments, the same line may work


class Cost(NamedTuple):
    """Something slow that runs."""

    kind: str  # "import", or a kind in the catalogue of costly calls
    subject: str  # "pandas", "requests.get"
    site: Site
    key: str | None = None  # its first argument, such as a Variable's key; empty if it has none, None if not known
    milliseconds: int | None = None  # of an import
    loaded_by: str = ""  # a provider's module that the file imports, and that loads this library anyway
    needs_absence: bool = False  # it runs only while some file is missing, which it may well make
    is_fallback: bool = False  # it runs only in an `except`


OWN_HOLE, OTHER_HOLE = "\1", "\0"  # in `Use.text`: the value in question, and anything else that is not known


class Use(NamedTuple):
    """Where the result of a costly call or import goes, which decides what advice can be followed."""

    source: Span
    how: Literal["template", "task", "dag", "structure", "code", "field", "base-class", "annotation"]
    name: str  # the argument or class that takes it
    span: Span | None = None  # of the argument
    task: int | None = None  # its number
    text: str = ""  # in a templated argument, the string that holds it, with a character for each hole


class Called(NamedTuple):
    """A function is called where Airflow wants the function itself."""

    function: str
    keyword: str
    site: Site


class Unstable(NamedTuple):
    """The clock, randomness or the order of a set reaches the DAG."""

    source: str
    target: str
    site: Site


class Secret(NamedTuple):
    name: str
    value: str
    site: Site


class EatenBraces(NamedTuple):
    """An f-string or `str.format` turns `{{ ... }}` into single braces."""

    text: str  # as it comes out: "{ ds }"
    site: Site


class DagFunction(NamedTuple):
    """A function under `@dag`."""

    name: str
    is_called: bool
    site: Site


class Factory(NamedTuple):
    """A call into a library that seems to make DAGs which we cannot see."""

    library: str
    site: Site
    is_sure: bool  # it does not rest on the call's name alone


class Import(NamedTuple):
    """An import of project code."""

    name: str
    path: str | None  # None if it could not be followed
    site: Site


class ProviderImport(NamedTuple):
    name: str
    site: Site


class Banned(NamedTuple):
    """A name that the settings ban is used."""

    name: str  # as the settings have it
    site: Site
    is_import: bool = False


class Unreadable(NamedTuple):
    message: str
    site: Site
    is_limit: bool


# A Gap among the events is a bound that was hit.
Event = (
    Failure
    | Cost
    | Use
    | Called
    | Unstable
    | Secret
    | EatenBraces
    | DagFunction
    | Factory
    | Import
    | ProviderImport
    | Banned
    | Unreadable
    | Gap
)
E = TypeVar("E", bound=Event)


class Events:
    """Events, looked up by their class."""

    __slots__ = ("_by_class", "_uses")

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._by_class: dict[type, list[Event]] = {}
        self._uses: dict[Span, list[Use]] = {}
        for event in events:
            if type(event) is Use:
                self._uses.setdefault(event.source, []).append(event)
            else:
                self._by_class.setdefault(type(event), []).append(event)

    def of(self, kind: type[E]) -> Sequence[E]:
        return cast("Sequence[E]", self._by_class.get(kind, ()))

    def costs(self, kind: str) -> list[Cost]:
        return [cost for cost in self.of(Cost) if cost.kind == kind]

    def failures(self, *causes: Cause) -> list[Failure]:
        return [failure for failure in self.of(Failure) if failure.cause in causes]

    def uses(self, source: Span) -> Sequence[Use]:
        return self._uses.get(source, ())
