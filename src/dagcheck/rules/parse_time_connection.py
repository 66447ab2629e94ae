from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG103",
    "connection",
    "warning",
    "A connection is looked up while the file is parsed",
    "look it up, or build the hook, inside the task; a templated argument can use `{{ conn.my_id.host }}`",
    FROM_A_FILE,
)
