"""Merges the releases of one package into its file."""

import json
import sys
from itertools import groupby

INDEXED = {"airflow", "pendulum", "kubernetes", *sys.stdlib_module_names} - {"typing", "__future__"}


def write_package(path, releases):
    """`releases` are pairs of a release's row in the header and its namespaces, oldest first."""
    merged = {}
    for number, (_, namespaces) in enumerate(releases):
        for key, names in namespaces.items():
            for name, entries in names.items():
                for entry in entries:
                    if _is_wanted(name, entry):
                        numbers = merged.setdefault(key, {}).setdefault(name, {}).setdefault(_text(_plain(entry)), [])
                        numbers += [number] if number not in numbers[-1:] else []
    lines = [f"\t{_text([row for row, _ in releases])}"]
    for key, names in sorted(merged.items()):
        lines.append(f"{key}\t{_text({name: _ranges(entries) for name, entries in sorted(names.items())})}")
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def _is_wanted(name, entry):
    """A private name is never called absent, so it is kept only where a public class may rest on it."""
    return not name.startswith("_") or name == "__init__" or entry[0] in ("class", "is")


def _plain(entry):
    kind, detail = entry
    if kind == "is" and detail.partition(".")[0] not in INDEXED:
        return ["value"]
    return [kind] if detail is None else entry


def _ranges(entries):
    """Newest first."""
    result = []
    for text, numbers in entries.items():
        for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
            covered = [number for _, number in run]
            result.append([covered[0], covered[-1], *json.loads(text)])
    return sorted(result, key=lambda entry: -entry[1])


def _text(value):
    return json.dumps(value, separators=(",", ":"))
