"""Airflow's lists of words, which are kept as namespaces whose keys start with `#`."""

import re

from index.scope import VALUE

# Each pattern matches the places where one release or another keeps the list.
TABLES = {"#context": "KNOWN_CONTEXT_KEYS", "#filters": "FILTERS"}
CONTEXT_CLASS = "airflow.sdk.definitions.context:Context"
MACROS = ("airflow.macros", "airflow.sdk.execution_time.macros")
RULES = {"#trigger-rules": "trigger_rule:TriggerRule", "#weight-rules": "weight_rule:WeightRule"}


def vocabulary(readings, namespaces, folder):
    """For one release of Airflow. `folder` holds the providers of its day."""
    lists = {
        key: [word for reading in readings.values() for word in reading.tables.get(table, ())]
        for key, table in TABLES.items()
    }
    lists["#context"] += namespaces.get(CONTEXT_CLASS, ())
    lists["#macros"] = [name for module in MACROS for name in namespaces.get(module, ())]
    lists["#macros"] += [module.rpartition(".")[2] for module in readings if module.startswith("airflow.macros.")]
    for key, ending in RULES.items():
        classes = [names for place, names in namespaces.items() if place.endswith(ending)]
        entries = (entry for names in classes for each in names.values() for entry in each)
        lists[key] = [detail for kind, detail in entries if kind == "value" and detail]
    result = {key: {word: [VALUE] for word in words if word[:1].isalpha()} for key, words in lists.items() if words}
    result["#decorators"] = {flavour: [["is", origin]] for flavour, origin in _task_decorators(folder)}
    return {key: {**names, "": [["exists", None]]} for key, names in result.items()}


def _task_decorators(folder):
    for path in sorted(folder.glob("airflow/providers/**/get_provider_info.py")):
        for listed in re.findall(r"task-decorators.: \[(.*?)\]", path.read_text(encoding="utf-8"), re.DOTALL):
            for row in re.findall(r"\{.*?\}", listed, re.DOTALL):
                fields = dict(re.findall(r"['\"]([\w-]+)['\"]: \(?\s*['\"]([\w.]+)", row))
                yield fields["name"], fields["class-name"]
