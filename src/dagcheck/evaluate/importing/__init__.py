"""Finding and running the project's modules, and the `import` statements."""
