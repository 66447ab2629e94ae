"""Jinja templates, which are parsed and never rendered.

`fields` says which texts of a task Airflow renders, `lookup` finds the files that they name, and `collect` puts both
into the snapshot, each with the outline that `parsing` makes of it. The rules judge those outlines, and `scope` tells
them what a template can use.
"""
