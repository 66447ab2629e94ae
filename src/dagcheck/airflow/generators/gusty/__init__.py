"""gusty, which makes a DAG of a folder, a group of each folder in it, and a task of each file."""
