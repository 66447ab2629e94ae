"""`python __main__.py PLAN [JOB]`: load this package from its folder, under a name that no project uses, and run it."""

import importlib
import importlib.util
import os
import sys

if __name__ == "__main__":
    folder = os.path.dirname(os.path.realpath(__file__))
    # Python put this folder on the path, where its modules would hide the project's own.
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    spec = importlib.util.spec_from_file_location("_dagcheck_worker", os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{spec.name}.start").main(*sys.argv[1:])
