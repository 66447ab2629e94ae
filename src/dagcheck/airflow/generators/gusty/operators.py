"""The operator that a task's file names, and which of the file's keys gusty passes to it."""

from __future__ import annotations

import posixpath
import re

from dagcheck.airflow.generators.configs import Config, call_at, from_file, imported, locate, stock, text
from dagcheck.airflow.generators.releases import is_before
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import MISSING, Class, Function, Outside, Value

_GUSTYS_OWN = ("operator", "dependencies", "external_dependencies", "multi_task_spec", "file_path", "absql_runner")


def make_task(m: Machine, spec: Config) -> Value:
    maker = _operator(m, spec)
    operator = maker.data.get("__wrapped__") if type(maker) is Function else maker  # `wraps` copies a class's members
    taken = _parameters(m, operator)
    # Since 0.14, at the latest, it also passes what the operator's parent takes, and what is templated.
    if taken is not None and not is_before(m, "gusty", (0, 14)) and _listed(m, operator, "_gusty_parameters") is None:
        taken |= (_parameters(m, _parent(m, operator)) or set()) | _template_fields(m, operator)
    keys = state_of(m).library.task_parameters.union(taken or ())
    if taken is None and type(operator) is Outside:  # nothing will be refused by a class that is not known
        keys = keys.union(spec.values).difference(_GUSTYS_OWN)
    call = spec.only(keys).as_call()
    return call_at(m, maker, call.opened() if taken is None else call)


def _operator(m: Machine, spec: Config) -> Value:
    span = spec.at("operator")
    if "operator" not in spec and span.path.endswith(".py"):
        return stock(m, "operators.python.PythonOperator", span)
    dotted = text(spec.get("operator"))
    if not dotted.startswith("local."):
        return imported(m, dotted, span)
    name = dotted.rpartition(".")[2]
    module = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    path = locate(m, posixpath.join(posixpath.dirname(state_of(m).dag_folder), "operators", f"{module}.py"))
    return from_file(m, path, name, span) if path else Outside(dotted)


def _listed(m: Machine, operator: Value, attribute: str) -> set[str] | None:
    if type(operator) is not Class or (value := operator.find(attribute)) is MISSING:
        return None
    return {name for name in iterate(m, value, m.at) if type(name) is str}


def _parameters(m: Machine, operator: Value) -> set[str] | None:
    """Those of its nearest constructor. None if they are not known."""
    if type(operator) is Class:
        if (declared := _listed(m, operator, "_gusty_parameters")) is not None:
            return declared
        init = operator.find("__init__")
        if init is MISSING:
            return _parameters(m, operator.base)
        return set(init.code.signature.keywords) if type(init) is Function and not init.data else None
    info = state_of(m).library.index.class_info(operator.origin) if type(operator) is Outside else None
    signatures = info.constructor.signatures if info else ()
    return {name for signature in signatures for name in signature.keywords} if signatures else None


def _parent(m: Machine, operator: Value) -> Value:
    if type(operator) is Class:
        return operator.mro[1] if len(operator.mro) > 1 else None
    index = state_of(m).library.index
    info, own = index.class_info(operator.origin), index.definitions(operator.origin)
    return next((Outside(origin) for origin in info.ancestors if origin not in own), None) if info else None


def _template_fields(m: Machine, operator: Value) -> set[str]:
    if (own := _listed(m, operator, "template_fields")) is not None:
        return own
    base = operator.base if type(operator) is Class else operator
    info = state_of(m).library.index.class_info(base.origin) if type(base) is Outside else None
    return set(info.template_fields.always) if info else set()
