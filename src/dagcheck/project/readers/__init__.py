"""Readers of the files that say how a project is installed and deployed. A run with a warm cache imports none."""
