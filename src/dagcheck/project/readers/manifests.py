"""The files that list what is installed: requirements, lock files, conda's, and a package's own description."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from posixpath import basename, dirname
from typing import Any

from dagcheck.project.files import Files
from dagcheck.project.readers.specifiers import Requirement, from_pip, from_poetry, normalised
from dagcheck.project.readers.text import existing, text_of
from dagcheck.project.settings_file import parse_toml

_LOCKED = r'(?m)^\[\[packages?\]\]\nname = "(.+)"\n(?:version = "(.+)"\n)?(source = \{ (?:editable|virtual|directory))?'
_PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


class Manifest:
    """What one file lists, with the files that it includes. Python itself is listed as the distribution `python`."""

    def __init__(self, files: Files) -> None:
        self.requirements: list[Requirement] = []
        self.own_names: list[str] = []  # of the distributions that are built from the project
        self.roots: list[str] = []
        self.packages: dict[str, str] = {}
        self._files = files
        self._seen: set[str] = set()

    def read_lock(self, path: str) -> None:
        text = text_of(self._files, path)
        if basename(path) == "Pipfile.lock":
            with suppress(ValueError, RecursionError):
                document = json.loads(text)
                for section in ("default", "develop"):
                    self._add_table(_at(document, section), dirname(path))
            return
        # A search, not a parse: these run to megabytes, and a program wrote them.
        for name, version, is_local in re.findall(_LOCKED, text):
            self.requirements.append(Requirement(normalised(name), version and f"=={version}"))
            self.own_names += [normalised(name)] * bool(is_local)

    def read_requirements(self, path: str) -> None:
        if self._is_new(path):
            for line in text_of(self._files, path).replace("\\\n", " ").splitlines():
                if included := re.match(r"\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)", line):
                    if other := existing(self._files, dirname(path), included[1]):
                        self.read_requirements(other)
                elif local := re.match(r"\s*(?:(?:-e|--editable)[\s=]*(?:file:)?|(?=\.))([\w./-]+)", line):
                    self.install(existing(self._files, dirname(path), local[1]))
                else:
                    self.requirements += from_pip(line)

    def read_conda(self, path: str) -> None:
        for entry in re.findall(r"""(?m)^ *- +["']?(?:[\w-]+::)?([^"'\n]+)""", text_of(self._files, path)):
            entry = re.sub(r"^([\w.-]+) *=(\d[\d.]*\d|\d)\S*", r"\1==\2.*", entry)  # with one `=`, it is a prefix
            self.requirements += from_pip(re.sub(r"^airflow(?![\w-])", "apache-airflow", entry))

    def read_package(self, path: str) -> None:
        if self._is_new(path):
            text, folder = text_of(self._files, path), dirname(path)
            if path.endswith(".py"):
                self._read_setup_script(text, folder)
            elif path.endswith((".cfg", ".ini")):
                self._read_ini(text, folder)
            else:
                with suppress(ValueError, RecursionError):
                    self._read_toml(parse_toml(text), folder)

    def install(self, folder: str | None) -> None:
        """As `pip install FOLDER` does."""
        if folder is None:
            return
        for path in filter(None, (existing(self._files, folder, name) for name in _PACKAGE_FILES)):
            self.read_package(path)
            self._add_roots(folder, ["src" if existing(self._files, folder, "src") else ""])

    def _is_new(self, path: str) -> bool:
        is_new = path not in self._seen
        self._seen.add(path)
        return is_new

    def _read_setup_script(self, text: str, folder: str) -> None:
        text = re.sub(r"(?m)^\s*#.*", "", text)
        for item in re.findall(r"""(?:[\[(,]|#.*)\s*(?:"([^"\n]+)"|'([^'\n]+)')(?=\s*[,\]#])""", text):
            self.requirements += from_pip("".join(item))
        self.own_names += map(normalised, re.findall(r"""\bname\s*=\s*["']([\w.-]+)""", text))
        for python in re.findall(r"""python_requires\s*=\s*["']([^"']+)""", text):
            self.requirements += from_pip(f"python{python}")
        for table in re.findall(r"package_dir\s*=\s*\{([^}]*)", text):
            self._add_packages(folder, re.findall(r"""["']([\w.]*)["']\s*:\s*["']([^"']*)""", table))

    def _read_ini(self, text: str, folder: str) -> None:
        import configparser

        parser = configparser.ConfigParser(interpolation=None, strict=False)
        with suppress(configparser.Error):
            parser.read_string(text)

        def lines(section: str, option: str) -> list[str]:
            return [line for line in parser.get(section, option, fallback="").splitlines() if line]

        extras = parser.options("options.extras_require") if parser.has_section("options.extras_require") else []
        listed = [line for extra in extras for line in lines("options.extras_require", extra)]
        listed += (f"python{line}" for line in lines("options", "python_requires"))
        for line in (*lines("options", "install_requires"), *listed):
            self.requirements += from_pip(line)
        self.own_names += map(normalised, lines("metadata", "name"))
        self._add_packages(folder, re.findall(r"([\w.]*) *= *(\S+)", "\n".join(lines("options", "package_dir"))))
        self._add_roots(folder, lines("options.packages.find", "where"))
        self._add_roots(folder, " ".join(lines("pytest", "pythonpath") + lines("tool:pytest", "pythonpath")).split())

    def _read_toml(self, document: dict[str, Any], folder: str) -> None:
        project, tool = _at(document, "project"), _at(document, "tool")
        self._add_lists(document, folder)
        for section in ("packages", "dev-packages"):  # Pipfile's
            self._add_table(_at(document, section), folder)
        for python in _strings(project.get("requires-python")):
            self.requirements += from_pip(f"python{python}")
        for python in _strings(_at(document, "requires").get("python_version")):
            self.requirements += from_pip(f"python=={python}.*")
        self.own_names += map(normalised, _strings(project.get("name"), _at(tool, "poetry").get("name")))
        self._add_table(_at(tool, "uv", "sources"), folder)
        for member in _strings(_at(tool, "uv", "workspace").get("members")):
            parent = existing(self._files, folder, member.removesuffix("*"))
            for name in () if parent is None else self._files.names(parent) if member.endswith("*") else [""]:
                self.install(existing(self._files, parent or "", name))

        folders = _at(tool, "setuptools", "package-dir").items()
        self._add_packages(folder, ((name, path) for name, path in folders if isinstance(path, str)))
        includes = _at(tool, "poetry").get("packages")
        wheel = _at(tool, "hatch", "build", "targets", "wheel")
        roots = _strings(
            _at(tool, "setuptools", "packages", "find").get("where"),
            *(_at(include).get("from") for include in (includes if isinstance(includes, list) else ())),
            *(dirname(path.strip("/")) for path in _strings(wheel.get("packages"))),
            _at(tool, "pdm", "build").get("package-dir"),
            _at(tool, "uv", "build-backend").get("module-root"),
            _at(tool, "pytest", "ini_options").get("pythonpath"),
            _at(tool, "pytest").get("pythonpath"),
        )
        self._add_roots(folder, roots)

    def _add_lists(self, table: dict[str, Any], folder: str) -> None:
        """Each tool keeps its own somewhere, under a key such as `dependencies` or `dependency-groups`."""
        for key, value in table.items():
            if "dependenc" in key and isinstance(value, list):
                self.requirements += (found for line in _strings(value) for found in from_pip(line))
            elif "dependenc" in key:
                self._add_table(_at(value), folder)
            elif isinstance(value, dict) and key not in ("hatch", "tox"):  # their environments are for tests
                self._add_lists(value, folder)

    def _add_table(self, table: dict[str, Any], folder: str) -> None:
        """Of distributions, each with its version, or of groups, each with a list."""
        for name, value in table.items():
            for entry in value if isinstance(value, list) else [value]:
                if isinstance(entry, str):
                    self.requirements += from_pip(entry) if isinstance(value, list) else from_poetry(name, entry)
                elif isinstance(path := _at(entry).get("path"), str):
                    self.install(existing(self._files, folder, path))
                elif "include-group" not in _at(entry):
                    self.requirements += from_poetry(name, str(_at(entry).get("version", "")))

    def _add_packages(self, folder: str, package_folders: Iterable[tuple[str, str]]) -> None:
        for name, path in package_folders:
            if not name:
                self._add_roots(folder, [path])
            elif (found := existing(self._files, folder, path)) is not None:
                self.packages.setdefault(name, found)

    def _add_roots(self, folder: str, paths: Iterable[str]) -> None:
        self.roots += (found for path in paths if (found := existing(self._files, folder, path)) is not None)


def _at(value: object, *keys: str) -> dict[str, Any]:
    """The table under these keys, or an empty one if something else is there."""
    if not isinstance(value, dict):
        return {}
    return _at(value.get(keys[0]), *keys[1:]) if keys else value


def _strings(*values: object) -> Iterator[str]:
    """Of values that should each be a string or a list of them."""
    for value in values:
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
