"""Libraries that make DAGs from other files: Cosmos, dag-factory and gusty. Each is loaded when it is first called."""
