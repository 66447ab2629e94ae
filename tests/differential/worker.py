"""Runs inside a real Airflow. For each request on stdin, a fresh fork loads one DAG file and says what it found."""

import gc
import json
import logging
import os
import re
import signal
import sys
import time
import warnings
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

# Whatever would leave this process ends the load before it does. SQLite is Airflow's own database.
SERVICE_EVENTS = (
    *(f"socket.{name}" for name in ("connect", "bind", "getaddrinfo", "gethostbyname", "gethostbyaddr", "sendto")),
    *(f"os.{name}" for name in ("system", "exec", "fork", "posix_spawn", "spawn")),
    "subprocess.Popen",
    "sqlite3.connect",
)
# Errors that come from what this set-up lacks, and not from the file.
LACKS = {
    "No module named 'airflow.sdk'": "Airflow 3",
    "AirflowNotFoundException": "a connection",
    "FileNotFoundError": "a file",
    r'os(\.py|>)", line \d+, in __getitem__': "an environment variable",
    r"StandIn|No module named '\w+'|Could not import `airflow.providers": "a library",
}


def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    bag_class = warm_up()
    for line in sys.stdin:
        if pid := os.fork():
            if status := os.waitpid(pid, 0)[1]:
                print(json.dumps({"needs": f"more than a fork can give (status {status})"}), file=answers, flush=True)
            continue

        def finish(answer):
            print(json.dumps(answer), file=answers, flush=True)
            os._exit(0)

        try:
            finish(load(bag_class, finish, **json.loads(line)))
        except BaseException as error:
            finish({"crash": repr(error)})


def warm_up():
    warnings.simplefilter("ignore")
    import airflow

    if airflow.__version__.startswith("2."):
        from airflow.models.dagbag import DagBag

        package = "airflow"
    else:
        from airflow.dag_processing.dagbag import DagBag

        package = "airflow.providers.standard"
    for module in ("operators.bash", "operators.empty", "operators.python", "sensors.python"):
        __import__(f"{package}.{module}")
    __import__("airflow.secrets.environment_variables")
    __import__("urllib3")  # its import binds a socket, to see whether there is IPv6
    for module in sys.argv[1:]:
        __import__(module)
    logging.disable()
    # A first load imports what Airflow imports lazily, which each fork would otherwise do again.
    path = os.path.join(os.environ["AIRFLOW_HOME"], "first.py")
    with open(path, "w") as file:
        file.write("from airflow.decorators import dag, task\ndag()(lambda: task.bash(task_id='t')(str))\n")
        file.write("dag('d')(lambda: task(task_id='t')(lambda x: x).expand(x=[1]))()\n")
    DagBag(dag_folder=path, safe_mode=False)
    gc.freeze()
    return DagBag


def load(bag_class, finish, path, roots, environment, safe_mode, is_closed):
    """A closed project has all that it needs, so whatever it lacks is its own fault."""
    os.environ.update(environment)
    os.chdir(os.environ["AIRFLOW_HOME"])
    signal.alarm(60)
    sys.path += roots
    sys.meta_path += [] if is_closed else [StandIns(roots, finish)]
    sys.addaudithook(lambda event, _: event in SERVICE_EVENTS and finish({"needs": event}))
    time.sleep = lambda seconds: None
    dags, variables = [], []
    backend = sys.modules["airflow.secrets.environment_variables"].EnvironmentVariablesBackend
    backend.get_variable = lambda self, key, **options: variables.append(key) or "1"

    raised, run = [], SourceFileLoader.exec_module

    def run_and_watch(loader, module):
        try:
            run(loader, module)
        except Exception as error:
            raised.extend([type(error).__name__] * (loader.path == path))
            raise

    SourceFileLoader.exec_module = run_and_watch

    class Bag(bag_class):
        """It sees every DAG that is found: the bag itself keeps an arbitrary one of those that share an id."""

        def bag_dag(self, dag, **options):
            dags.append(describe(dag))
            try:
                super().bag_dag(dag, **options)
            except Exception as error:
                dags[-1]["error"] = type(error).__name__
                raise
            dags.extend(map(describe, getattr(dag, "subdags", ())))

    try:
        errors = list(Bag(dag_folder=path, safe_mode=safe_mode).import_errors.values())
    except SystemExit:
        errors = ["SystemExit"]
    error = errors[0].strip() if errors and not dags else ""
    needs = next((need for sign, need in LACKS.items() if re.search(sign, error) and not is_closed), None)
    needs = needs or (error and variables and "a Variable's real value")
    return {"needs": needs} if needs else {"dags": dags, "error": error or None, "raised": raised}


def describe(dag):
    def seconds(timeout):
        return timeout.total_seconds() if hasattr(timeout, "total_seconds") else timeout and repr(timeout)

    return {
        "id": dag.dag_id,
        "timeouts": {task.task_id: seconds(task.execution_timeout) for task in dag.tasks},
        "edges": [(task.task_id, other) for task in dag.tasks for other in task.downstream_task_ids],
        "error": None,
    }


class StandIns:
    """Imports any provider or library that is not installed. Using one for more than a task ends the load."""

    def __init__(self, roots, finish):
        self.roots = roots
        self.finish = finish

    def find_spec(self, name, path, target=None):
        importer = sys._getframe(1)
        while importer.f_code.co_filename.startswith("<frozen"):
            importer = importer.f_back
        is_by_project = importer.f_code.co_filename.startswith(tuple(self.roots))
        parent = sys.modules.get(name.rpartition(".")[0])
        may_be_absent = not getattr(parent, "__file__", None) or name.startswith("airflow.providers.")
        return ModuleSpec(name, self, is_package=True) if is_by_project and may_be_absent else None

    def create_module(self, spec):
        return StandIn(spec.name, self.finish)

    def exec_module(self, module):
        pass


class StandIn(ModuleType):
    def __init__(self, name, finish):
        super().__init__(name)
        self._finish = finish

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        if name.endswith(("Operator", "Sensor")):
            return stand_in_operator(name, self)
        return StandIn(f"{self.__name__}.{name}", self._finish)

    def __call__(self, *args, **kwargs):
        self._finish({"needs": "a library"})

    __iter__ = __getitem__ = __mro_entries__ = __or__ = __ror__ = __call__


def stand_in_operator(name, module):
    """It drops the arguments that are its own, so it cannot stand in where one of them may make an edge."""
    from inspect import signature

    from airflow.models import BaseOperator
    from airflow.models.xcom_arg import XComArg

    known = signature(BaseOperator.__init__).parameters

    class Operator(BaseOperator):
        partial = module

        def __init__(self, **kwargs):
            if any(XComArg.iter_xcom_references(kwargs)):
                module()
            super().__init__(**{key: value for key, value in kwargs.items() if key in known})

    Operator.__name__ = name
    return Operator


if __name__ == "__main__":
    main()
