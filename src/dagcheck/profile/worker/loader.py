"""Hook Python's import machinery, so that the project's modules load with their probes."""

from __future__ import annotations

import os
import sys
import zipimport
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType
from typing import Any

from . import sources
from .protocol import Check
from .recorder import Recorder
from .rewrite import compile_with_probes


class DeployedPackages:
    """A last resort for imports: folders of the project, under the dotted names that they are deployed as."""

    def __init__(self, folders: Mapping[str, str]) -> None:
        self._folders = folders

    def install(self) -> None:
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        folder = self._folders.get(name)
        if folder is None and not any(package.startswith(f"{name}.") for package in self._folders):
            return None
        if folder and os.path.isfile(init := os.path.join(folder, "__init__.py")):
            return spec_from_file_location(name, init, submodule_search_locations=[folder])
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [folder] if folder else []
        return spec


def install(recorder: Recorder, check: Callable[[], Check], before_project_code: Callable[[], None]) -> None:
    """Compiling is kept off the clock, as a deployment does it once. No bytecode is written into the project."""
    real_get_code = SourceFileLoader.get_code
    real_source_to_code = SourceFileLoader.source_to_code

    def compile_module(filename: str, source: bytes) -> CodeType:
        with recorder.off_the_clock():
            before_project_code()
            path = sources.project_path(filename)
            return compile_with_probes(source, filename, [site for site in check()["sites"] if site["path"] == path])

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        if sources.project_path(self.path) is None:
            return real_get_code(self, fullname)
        return compile_module(self.path, self.get_data(self.path))

    def source_to_code(*args: Any, **kwargs: Any) -> CodeType:
        with recorder.off_the_clock():
            return real_source_to_code(*args, **kwargs)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign]
    zipimport._compile_source = compile_module  # type: ignore[attr-defined]


def keep_bytecode_in(folder: str, recorder: Recorder) -> None:
    """The guard lets no bytecode be written beside a library, and each parse would then compile it again."""
    real_get_data, real_set_data = SourceFileLoader.get_data, SourceFileLoader.set_data

    def get_data(self: SourceFileLoader, path: str) -> bytes:
        is_kept = str(path).endswith(".pyc") and os.access(f"{folder}{path}", os.R_OK)
        return real_get_data(self, f"{folder}{path}" if is_kept else path)

    def set_data(self: SourceFileLoader, path: str, data: bytes, **options: Any) -> None:
        with recorder.off_the_clock():
            real_set_data(self, f"{folder}{os.path.abspath(path)}", data, **options)

    SourceFileLoader.get_data = get_data  # type: ignore[method-assign, assignment]
    SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]
