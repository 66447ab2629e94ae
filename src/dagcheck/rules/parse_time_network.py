from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG105",
    "network",
    "error",
    "A network call is made while the file is parsed",
    "make the call inside the task that needs its result",
    FROM_A_FILE,
)
