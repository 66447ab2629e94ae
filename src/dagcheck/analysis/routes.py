"""The ways from a DAG file to a finding, less those that a suppression comment silences."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from dagcheck.model import Import, Site, Span, Trail
from dagcheck.rules import Rule
from dagcheck.syntax.form import Suppression

Step = tuple[Span, str, bool]  # the fields of a Link
Path = tuple[Step, ...]
Hop = tuple[int, Path, str]  # its length, the calls and the import that make it, and the module at its other end


class Router:
    def __init__(self, start: str, imports: Iterable[Import], comments: Mapping[str, Sequence[Suppression]]) -> None:
        self._start = start
        self._comments = comments  # only of the files that have any
        self._onward: dict[str, list[Hop]] = {}
        self._back: dict[str, list[Hop]] = {}
        self._found: dict[tuple[str, str], tuple[list[Path], set[tuple[Span, str]]]] = {}
        for link in imports:
            module, calls = _unwind(link.site.trail)
            if link.path and link.path != module:
                steps = (*calls, (link.site.span, f"imports {link.name}", True))
                self._onward.setdefault(module, []).append((len(steps), steps, link.path))
                self._back.setdefault(link.path, []).append((len(steps), steps, module))
        for hops in (*self._onward.values(), *self._back.values()):
            hops.sort()

    def routes(self, site: Site, rule: Rule) -> tuple[tuple[Path, ...], tuple[tuple[Span, str], ...]]:
        """The routes that are left, and the comments that silenced others."""
        module, calls = _unwind(site.trail)
        if silencers := self._silencers((*calls, (site.span, "", False)), rule):
            return (), tuple(silencers)
        if (module, rule.name) not in self._found:
            self._found[module, rule.name] = self._import_routes(module, rule)
        paths, used = self._found[module, rule.name]
        return tuple(path + calls for path in paths), tuple(sorted(used))

    def _import_routes(self, module: str, rule: Rule) -> tuple[list[Path], set[tuple[Span, str]]]:
        """The shortest route through each module that leads there, so that naming any of them finds it."""
        if module == self._start:
            return [()], set()
        used: set[tuple[Span, str]] = set()
        before = self._shortest(self._start, self._onward, rule, set(), is_forward=True)
        after = self._shortest(module, self._back, rule, used, is_forward=False)
        paths = {before[between] + rest for between, rest in after.items() if between in before}
        return sorted(path for path in paths if len({step[0] for step in path}) == len(path)), used

    def _shortest(
        self, start: str, hops: dict[str, list[Hop]], rule: Rule, used: set[tuple[Span, str]], is_forward: bool
    ) -> dict[str, Path]:
        found: dict[str, Path] = {start: ()}
        pending = [start]
        for module in pending:
            for _, steps, other in hops.get(module, ()):
                if self._comments and (silencers := self._silencers(steps, rule)):
                    used.update(silencers)
                elif other not in found:
                    found[other] = found[module] + steps if is_forward else steps + found[module]
                    pending.append(other)
        return found

    def _silencers(self, steps: Path, rule: Rule) -> list[tuple[Span, str]]:
        return [
            (comment.span, rule.name)
            for span, _, _ in steps
            for comment in self._comments.get(span[0], ())
            if comment.first_line <= span[1] <= comment.last_line and rule.is_among(comment.rules)
        ]


def _unwind(trail: Trail) -> tuple[str, Path]:
    """The module at the bottom of a trail, and the calls from there on."""
    calls: list[Step] = []
    while trail[0]:
        calls.append((trail[1], f"calls {trail[2].removesuffix('.__init__')}()", False))
        trail = trail[0]
    return trail[2], tuple(reversed(calls))
