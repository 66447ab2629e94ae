"""Where a module is, among the import roots."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence

from dagcheck.records import NamedTuple


class Location(NamedTuple):
    file: str | None = None
    folder: str | None = None  # of a package


NOWHERE = Location()


class Finder(NamedTuple):
    kind: Callable[[str], str | None]  # of a path, and the next its names; as `Files` answers them
    names: Callable[[str], Sequence[str]]
    roots: Sequence[str]
    packages: Mapping[str, str]  # the folders that are deployed under another name, by that dotted name

    def find(self, name: str, members: tuple[str, ...] = ()) -> list[Location] | None:
        """Where each package down to the module is, or None if the roots do not hold it."""
        parts = name.split(".")
        namespace = None
        for route in self.routes(parts):
            file, folder = route[-1]
            if file or any(self.child(folder, member).file for member in members):
                return route
            # A bare folder counts only if it holds code: `docker/` is not the package `docker`.
            if folder is not None and not namespace:
                has_code = (
                    any(self.child(folder, member).folder for member in members) if members else self.holds_code(folder)
                )
                namespace = route if has_code else None
        return namespace

    def holds_code(self, folder: str) -> bool:
        return any(file.endswith(".py") for file in self.names(folder))

    def routes(self, parts: list[str]) -> Iterator[list[Location]]:
        """From each root, where the parts of a dotted name lead. Once a part is missing, the rest are NOWHERE."""
        for root in self.roots:
            yield self._descend([self.child(root, parts[0])], parts)
        for depth in range(len(parts)):
            if (folder := self.packages.get(".".join(parts[: depth + 1]))) is not None:
                yield self._descend([*[NOWHERE] * depth, self.package(folder)], parts)

    def _descend(self, route: list[Location], parts: list[str]) -> list[Location]:
        for part in parts[len(route) :]:
            route.append(self.child(route[-1].folder, part))
        return route

    def child(self, folder: str | None, name: str) -> Location:
        if folder is None:
            return NOWHERE
        path = f"{folder}/{name}" if folder else name
        found = self.package(path) if self.kind(path) == "folder" else NOWHERE
        return Location(f"{path}.py") if not found.file and self.kind(f"{path}.py") == "file" else found

    def package(self, folder: str) -> Location:
        init = posixpath.join(folder, "__init__.py")
        return Location(init if self.kind(init) == "file" else None, folder)

    def module_names(self, folder: str) -> list[str]:
        """What may be imported from a folder."""
        stems = (name.removesuffix(".py") for name in self.names(folder))
        return [stem for stem in stems if stem.isidentifier() and stem != "__init__"]
