"""Holding DAGs and tasks to a team's policies."""
