"""Names of Airflow's that several parts of the model look for."""

import re

TASK_DECORATOR = re.compile(r"airflow\.(?:decorators|sdk|sdk\.definitions\.decorators)\.task\b")
CALLBACKS = tuple(f"on_{event}_callback" for event in ("failure", "success", "retry", "execute", "skipped"))
