from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG107",
    "subprocess",
    "error",
    "A child process is started while the file is parsed",
    "run it inside a task; if the DAG is built from its output, have a deployment step write that to a file",
    FROM_A_FILE,
)
