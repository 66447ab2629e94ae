"""Well-known clients under the guard, whether or not a rule flagged the call."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NamedTuple

from . import sources
from .guard import Blocked, Guard, causes
from .patching import Builtin
from .placeholder import Placeholder


class Client(NamedTuple):
    functions: tuple[str, ...]
    unseen: str = ""  # the kind of call, if it is made in native code where the guard cannot see it
    shortcuts: bool = False  # the package's other functions, such as `requests.get`, only hand on its result


_CONNECT_NATIVELY = Client(("connect",), "network")
CLIENTS = {
    "os": Client(("system", "popen")),
    "subprocess": Client(("run", "call", "check_call", "check_output", "getoutput")),
    "multiprocessing.util": Client(("spawnv_passfds",), "process"),
    "urllib.request": Client(("urlopen",)),
    "requests.sessions": Client(("Session.request",), shortcuts=True),
    "httpx": Client(("Client.request",), shortcuts=True),
    "grpc._channel": Client(("_UnaryUnaryMultiCallable.__call__", "_UnaryUnaryMultiCallable.with_call"), "network"),
    "psycopg2": _CONNECT_NATIVELY,
    "psycopg": _CONNECT_NATIVELY,
    "MySQLdb": _CONNECT_NATIVELY,
    "pyodbc": _CONNECT_NATIVELY,
    "pymssql": _CONNECT_NATIVELY,
    "cx_Oracle": _CONNECT_NATIVELY,
}
_RETURN_EXIT_STATUS = frozenset({"system", "call", "check_call"})


class ClientPatcher:
    """Makes a blocked call return a placeholder. It is an import finder, so as to patch each client as it loads."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    def install(self) -> None:
        for name in CLIENTS.keys() & sys.modules.keys():
            self._patch(sys.modules[name])
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in CLIENTS else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                self._patch(module)

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec

    def _patch(self, module: ModuleType) -> None:
        client = CLIENTS[module.__name__]
        for function in client.functions:
            class_name, _, name = function.rpartition(".")
            owner = getattr(module, class_name, None) if class_name else module
            if hasattr(owner, name):
                package = module.__name__.partition(".")[0]
                setattr(owner, name, self._wrap(getattr(owner, name), package, name, client))

    def _wrap(self, real: Callable[..., Any], package: str, name: str, client: Client) -> Callable[..., Any]:
        @functools.wraps(real)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            try:
                if client.unseen:
                    self._guard.refuse(client.unseen, package)
                return real(*args, **kwargs)
            except Exception as error:
                # Another library gets the error, which it may know how to handle.
                callers = {sources.package_of(frame) for frame in sources.library_frames()}
                is_for_project = callers <= ({package} if client.shortcuts else set())
                if not (is_for_project and any(isinstance(cause, Blocked) for cause in causes(error))):
                    raise
                return 0 if name in _RETURN_EXIT_STATUS else Placeholder.result_of(name)

        return guarded if inspect.isfunction(real) else Builtin(real, guarded)
