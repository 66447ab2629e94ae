"""dag-factory, which makes DAGs from YAML files."""
