"""The part of `dagcheck profile` that runs in the user's environment.

dagcheck need not be installed there, so this package imports only itself, the standard library and Airflow, and keeps
to Python 3.9. `protocol` is all that the rest of dagcheck shares with it.
"""
