"""The output formats of `dagcheck dags` and `dagcheck changes`."""
