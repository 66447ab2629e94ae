from dagcheck.rules._costs import cost_rule

RULE = cost_rule(
    "DAG109",
    "sleep",
    "error",
    "The file sleeps while it is parsed",
    "this delays parsing, not the tasks; to wait between tasks, put a `TimeDeltaSensor` between them",
)
