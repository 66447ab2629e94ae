"""Names of Airflow's that several parts of the model look for."""

import re

TASK_DECORATOR = re.compile(r"airflow\.(?:decorators|sdk|sdk\.definitions\.decorators)\.task\b")
CALLBACKS = tuple(f"on_{event}_callback" for event in ("failure", "success", "retry", "execute", "skipped"))
# The constructors of these operators keep each of their own arguments as it is given, unless it is empty.
STOCK = ("airflow.operators.", "airflow.sensors.", "airflow.providers.standard.")
