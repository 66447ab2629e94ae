from dagcheck.rules._base import Rule
from dagcheck.rules._failures import failures_in_tasks

RULE = Rule(
    "DAG406",
    "task-crash",
    "error",
    "A line of a task or callback fails whenever it runs",
    failures_in_tasks("crash", "import", "removed", "argument"),
)
