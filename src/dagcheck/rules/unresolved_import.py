from dagcheck.rules._base import Rule
from dagcheck.rules._failures import failures_at_import

RULE = Rule(
    "DAG209",
    "unresolved-import",
    "error",
    "An import names a module or a name that is not there",
    failures_at_import("import"),
)
