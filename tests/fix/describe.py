"""Run by a real Airflow's Python: what each project under a folder loads, renders and returns."""

import json
import sys
from pathlib import Path

from airflow.models.dagbag import DagBag

try:
    from airflow.sdk.execution_time.context import VariableAccessor
except ImportError:
    from airflow.utils.context import VariableAccessor

SETTINGS = ("max_active_runs", "max_active_tasks", "dagrun_timeout", "catchup")


def describe_task(task):
    variables = {"value": VariableAccessor(deserialize_json=False), "json": VariableAccessor(deserialize_json=True)}
    task.render_template_fields({"var": variables})
    function = getattr(task, "python_callable", None)
    return {
        "downstream": sorted(task.downstream_task_ids),
        "fields": {name: getattr(task, name) for name in task.template_fields},
        "result": function and function(*task.op_args, **task.op_kwargs),
        "limit": task.max_active_tis_per_dag,
        "retries": task.retries,
        "multiple_outputs": getattr(task, "multiple_outputs", None),
    }


def describe_dag(dag):
    settings = {name: getattr(dag, name) for name in SETTINGS}
    schedule = getattr(dag.timetable, "expression", None) or getattr(dag.timetable, "_expression", None)
    settings |= {"tags": sorted(dag.tags), "schedule": schedule}
    return {"settings": settings, "tasks": {task.task_id: describe_task(task) for task in dag.tasks}}


def describe(folder):
    sys.path.insert(0, str(folder))
    bag = DagBag(folder)
    dags = {dag_id: describe_dag(dag) for dag_id, dag in bag.dags.items()}
    sys.path.remove(str(folder))
    for name, module in list(sys.modules.items()):
        if str(folder) in str(vars(module).get("__file__") or vars(module).get("__path__")):
            del sys.modules[name]
    return {"errors": list(bag.import_errors.values()), "dags": dags}


root = Path(sys.argv[1])
results = {folder.parent.name: describe(folder) for folder in root.glob("*/dags")}
(root / "results.json").write_text(json.dumps(results, default=repr))
