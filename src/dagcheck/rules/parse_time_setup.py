from dagcheck.rules._costs import cost_rule

RULE = cost_rule(
    "DAG113",
    "setup",
    "warning",
    "A library or client that is slow to set up is set up while the file is parsed",
    "do it inside the task that needs it, or in a function under `functools.cache` that only tasks call",
)
