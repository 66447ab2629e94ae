"""What tasks and callbacks do when they run: the slips in their code, and the task ids that it names."""
