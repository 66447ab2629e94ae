"""What the probes in rewritten code do when they run."""

from __future__ import annotations

import builtins
import inspect
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any

from . import guard, sources
from .metadata import RefusedByAirflow
from .placeholder import MARK, Placeholder
from .protocol import Site
from .recorder import Recorder
from .rewrite import BLOCK_PROBE, CALL_PROBE

_MISTAKES = (AttributeError, ImportError, NameError, TypeError)  # raised with or without a server to talk to
_END = object()


class Probes:
    def __init__(self, recorder: Recorder, sites: Sequence[Site], live: bool) -> None:
        self._recorder = recorder
        self._sites = {site["id"]: site for site in sites}
        self._live = live

    def install(self) -> None:
        setattr(builtins, CALL_PROBE, self._wrap)
        setattr(builtins, BLOCK_PROBE, self._recorder.visit)

    def _wrap(self, site_id: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def probed(*args: Any, **kwargs: Any) -> Any:
            result = self._call(self._sites[site_id], function, args, kwargs)
            # These do their work after the call has returned.
            if inspect.isgenerator(result):
                return self._iterate(site_id, result)
            return self._await(site_id, result) if inspect.iscoroutine(result) else result

        return probed

    def _call(self, site: Site, function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        with self._recorder.visit(site["id"]) as visit:
            if isinstance(function, Placeholder):  # such as a query on a connection that was never opened
                visit.tally["stood_in"] = True
                return function()
            stood_in_before = visit.tally["stood_in"]
            try:
                result = function(*args, **kwargs)
                if site["kind"] == "setup":
                    visit.tally["stood_in"] = stood_in_before
                return result
            except Exception as error:
                if self._live or site["kind"] == "import" or isinstance(error, RefusedByAirflow):
                    raise
                if not visit.was_blocked:
                    if guard.refused_natively(error):
                        self._recorder.intercept("network", "", "blocked")
                    elif not _lacked_real_input(site, error, visit.tally["stood_in"], [*args, *kwargs.values()]):
                        raise
                visit.tally["stood_in"] = True
                self._recorder.made_up.add(sources.current_line() or (site["path"], site["line"]))
                return Placeholder.result_of(site["subject"])

    def _iterate(self, site_id: str, items: Iterator[Any]) -> Iterator[Any]:
        while True:
            with self._recorder.visit(site_id, calls=0):
                item = next(items, _END)
            if item is _END:
                return
            yield item

    async def _await(self, site_id: str, coroutine: Awaitable[Any]) -> Any:
        with self._recorder.visit(site_id, calls=0):
            return await coroutine


def _lacked_real_input(site: Site, error: Exception, was_stubbed: bool, arguments: Sequence[object]) -> bool:
    """Whether a call to a server failed early on a made-up URL or Connection, before the guard had to block it."""
    was_made_up = was_stubbed or any(isinstance(argument, str) and MARK in argument for argument in arguments)
    return site["kind"] == "remote" and was_made_up and not isinstance(error, _MISTAKES)
