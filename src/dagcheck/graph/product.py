"""Each file's graphs, as the analysis keeps them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from dagcheck.analysis.products import Evaluation, Product
from dagcheck.cache import pack, unpack
from dagcheck.graph.model import DagFile


def _make(evaluation: Evaluation) -> bytes:
    from dagcheck.graph.extract import dag_file

    return pack(dag_file(evaluation.snapshot))


# Packed, since a comparison need open only the few that differ.
GRAPHS = Product("graphs", _make)


def opened(packed: Mapping[str, bytes], paths: Iterable[str]) -> dict[str, DagFile]:
    return {path: unpack(packed[path]) for path in sorted(paths) if path in packed}
