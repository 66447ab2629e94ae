"""What one file's text may reach in other modules, as words such as `module.name`.

It goes by spelling, which needs no parse and errs towards finding a use. Only the last part of a module's name counts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

ANY_MODULE = b"?"  # one that is not spelt out
ANY_NAME = b"*"  # the module is used as a whole
UNIMPORTED = b"+"  # starts the dotted name of a submodule that the file reads and does not import

_ONLY_DOTTED_WORDS = bytes(c if c > 127 or chr(c).isalnum() or chr(c) in "._" else 32 for c in range(256))
# A pattern that starts with a literal is found far more quickly than one that starts with a choice or with `\b`.
_FROM_IMPORT = rb"from[ \t]+([\w.\x80-\xff]+)[ \t\\\r\n]+import\b[ \t]*(\((?:#[^\r\n]*|[^)#]+)*|(?:\\\r?\n|[^\r\n;])*)"
_IMPORT = rb"import(?<!\wimport)[ \t]+((?:\\\r?\n|[^\r\n;#])*)"
_TEXT = rb"""#[^\r\n]*|\"\"\".*?\"\"\"|'''.*?'''|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'"""
_LOADERS = (
    *(b"import_module(", b"importorskip(", b"reload(", b"__import__(", b"run_module(", b"import_string("),
    *(b"modules[", b"modules.get("),
)
_BY_NAME = (
    rb"""attr\(\s*[^,]{1,200},\s*["'](\w+)["']""",  # getattr(module, "name"), monkeypatch.setattr
    rb"""\.object\(\s*[^,]{1,200},\s*(?:\w+=)?["'](\w+)["']""",
    rb"""\.multiple\(([^)]*)""",
    rb"""\}\.(\w+)""",  # f"{MODULE}.name"
    rb"""\+\s*["']\.(\w+)""",
    rb"""\]\.(\w+)""",  # sys.modules["module"].name
)
_FIELD = re.compile(rb"\{[^{}]*")
_LOADS_ANY = (b"import_module(", b"__import__(", b"sys.modules", b"run_path(", b"module_from_spec(", b"load_module(")

Pair = tuple[bytes, bytes]


def references(content: bytes) -> set[bytes]:
    between_dots = pairwise(content.translate(_ONLY_DOTTED_WORDS).split(b"."))  # code has far fewer dots than words
    pairs = {(before.rpartition(b" ")[2], after.partition(b" ")[0]) for before, after in between_dots}
    if loads_modules(content):
        pairs |= {(ANY_MODULE, name) for _, name in pairs}
        pairs.update((ANY_MODULE, name) for name in re.findall(rb"""["'](\w+)["']""", content))
    loaders = b"|".join(re.escape(loader) for loader in _LOADERS if loader in content)
    for arguments in re.findall(rb"(?:%s)([^)\]]*)" % loaders, content) if loaders else ():
        pairs.update((word, ANY_NAME) for word in re.findall(rb"""(\w+)["']""", arguments))
    for pattern in _BY_NAME:
        pairs.update((ANY_MODULE, name) for found in re.findall(pattern, content) for name in _words(found))
    members = list(_members(content))
    pairs.update((module, name) for module, name, _ in members)

    code = re.sub(_FROM_IMPORT, b"", re.sub(_TEXT, _fields, content, flags=re.DOTALL))
    modules = [each for names in re.findall(_IMPORT, code) for each in _aliases(names)]
    imported = {alias.partition(b".")[0]: _last(name) for name, alias in modules}
    imported |= {alias: name for _, name, alias in members}
    renamed = {alias: name for alias, name in imported.items() if alias != name}
    pairs |= {(renamed[owner], name) for owner, name in pairs if owner in renamed}

    # What is neither called nor a keyword is used as a value. If that is a module, any of its names may be read.
    code = re.sub(_IMPORT, b"", code).replace(b"(", b".__call__ ").replace(b"=", b".__set__ ")
    chains = [word.split(b".") for word in set(_words(code)) if word.partition(b".")[0] in imported]
    pairs.update((name, ANY_NAME) for chain in chains for name in (chain[-1], imported.get(chain[-1], chain[-1])))
    return {*map(b".".join, pairs), *_unimported(chains, modules)}


def loads_modules(content: bytes) -> bool:
    """Whether it may get hold of a module whose name it computes."""
    return any(word in content for word in _LOADS_ANY)


def _words(text: bytes) -> list[bytes]:
    return text.translate(_ONLY_DOTTED_WORDS).split()


def _last(dotted: bytes) -> bytes:
    return dotted.rpartition(b".")[2]


def _fields(text: re.Match[bytes]) -> bytes:
    """Of a string or a comment, only what may be code inside an f-string."""
    if b"{" in text[0] and b"f" in text.string[max(text.start() - 2, 0) : text.start()].lower():
        return b" %s " % b" ".join(_FIELD.findall(text[0]))
    return b" "


def _aliases(names: bytes) -> Iterator[Pair]:
    """Each name of an import statement, with the alias that it gets."""
    for part in (re.sub(rb"#.*", b"", names) if b"#" in names else names).split(b","):
        if words := _words(part):
            yield words[0], words[2] if words[1:2] == [b"as"] and words[2:] else words[0]


def _members(content: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """The module, name and alias of all that `from` imports, in strings too."""
    for module, names in re.findall(_FROM_IMPORT, content.replace(b"\\n", b"\n")):
        owner = _last(module) or ANY_MODULE
        if names.startswith(b"*"):
            yield owner, ANY_NAME, ANY_NAME
        yield from ((owner, name, alias) for name, alias in _aliases(names))


def _unimported(chains: list[list[bytes]], modules: list[Pair]) -> Iterator[bytes]:
    """`import google` with `google.cloud.storage.Client` works only while other code imports the rest."""
    origins = {alias.partition(b".")[0]: name.partition(b".")[0] if name == alias else name for name, alias in modules}
    for root, *rest in chains:
        for depth in range(1, len(rest)) if root in origins else ():
            dotted = b".".join([origins[root], *rest[:depth]])
            if rest[depth] != b"__call__" and not any((name + b".").startswith(dotted + b".") for name, _ in modules):
                yield UNIMPORTED + dotted
