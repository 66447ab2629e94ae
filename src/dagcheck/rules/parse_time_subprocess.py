from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG107",
    "subprocess",
    "error",
    "A child process is started while the file is parsed",
    "run it inside a task",
    FROM_A_FILE,
)
