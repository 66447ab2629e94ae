"""Finding and running the project's modules."""
