"""The templates of each task in one DAG file, with the files that they name and include."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from dagcheck.api.classes import Words
from dagcheck.api.index import Index
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.sites import Site, is_certain
from dagcheck.snapshot.templates import Broken, Outline, Template
from dagcheck.snapshot.values import Map
from dagcheck.templates.fields import COMMAND, Rendering, rendering_of
from dagcheck.templates.lookup import Files, SearchPath
from dagcheck.templates.scope import has_usual_syntax
from dagcheck.templates.texts import arguments, has_jinja, texts

Parse = Callable[[str], Outline]


class Collector:
    """For the tasks of one DAG."""

    def __init__(self, files: Files, dag: Dag, dag_file: str, parse: Parse) -> None:
        self._files = files
        self._search = SearchPath(files, dag, dag_file)
        self._parse = parse if has_usual_syntax(dag) else lambda text: Outline()

    def templates(self, task: Task, index: Index, has_braces: bool) -> tuple[Template, ...]:
        rendering = rendering_of(task, index)
        if not (has_braces or rendering.endings.sometimes):
            return ()
        found = tuple(self._templates(task, rendering))
        # An argument that names a file reaches the function as that file's content, which we did not pass on.
        if task.commands and not any(each.path or each.is_missing for each in found):
            found += tuple(self._commands(task, rendering.endings))
        return found

    def _templates(self, task: Task, rendering: Rendering) -> Iterator[Template]:
        fields, endings = rendering
        possible_endings = tuple(endings.sometimes)
        for argument, text in [(each, text) for each in arguments(task, fields.always) for text in texts(each.value)]:
            if text.endswith(possible_endings) or has_jinja(text):
                yield from self._of_text(argument.name, argument.site_of(task, text), text, endings)

    def _commands(self, task: Task, endings: Words) -> Iterator[Template]:
        """What a `@task.bash` returns is rendered with the function's keywords among the names."""
        layers = task.settings.value("op_kwargs"), task.mapped
        given = frozenset((name,) for layer in layers if isinstance(layer, Map) for name in layer.names())
        for value, site in task.commands:
            for template in (each for text in texts(value) for each in self._of_text(COMMAND, site, text, endings)):
                outline = template.outline.within(Outline(provided=given), not is_certain(site.guard))
                yield template._replace(outline=outline)

    def _of_text(self, field: str, site: Site, text: str, endings: Words) -> Iterable[Template]:
        if text.endswith(tuple(endings.sometimes)):
            # Where releases differ, it may as well be plain text.
            return [each for each in self._file(field, site, text) if each.path or text.endswith(tuple(endings.always))]
        return self._with_includes(Template(field, site, text, self._parse(text))) if has_jinja(text) else ()

    def _file(self, field: str, site: Site, name: str) -> Iterable[Template]:
        template = self._load(field, site, name)
        return self._with_includes(template) if template else ()

    def _load(self, field: str, site: Site, name: str) -> Template | None:
        path, is_missing = self._search.find(name)
        content = self._files.data(path) if path else None
        if content is None:
            return Template(field, site, name, is_missing=True) if is_missing else None
        try:
            text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            broken = Broken("it is not UTF-8", content.count(b"\n", 0, error.start) + 1)
            return Template(field, site, content.decode(errors="replace"), Outline(broken), path)
        return Template(field, site, text, self._parse(text) if has_jinja(text) else Outline(), path)

    def _with_includes(self, first: Template) -> list[Template]:
        found, seen = [first], set()
        for outer in found:
            for name, line, is_conditional in outer.outline.includes:
                inner = None if name in seen else self._load(first.field, outer.site_of(line, name), name)
                seen.add(name)
                if inner and not (inner.is_missing and is_conditional):
                    found.append(inner._replace(outline=inner.outline.within(outer.outline, is_conditional)))
        return found
