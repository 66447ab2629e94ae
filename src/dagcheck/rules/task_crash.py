from dagcheck.rules._base import Rule
from dagcheck.rules._failures import failures_in_tasks

RULE = Rule(
    "DAG406",
    "task-crash",
    "error",
    "A line that a task or callback reaches always raises",
    failures_in_tasks("crash", "import", "removed", "argument"),
)
