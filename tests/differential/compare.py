"""Hold what the model claims about a file against what Airflow made of it.

A fact is something that Airflow showed: whether the file loads, what it raises, a DAG's id, whether it has a cycle, a
task's id, its timeout, an edge. It is known if the model states it for certain. The model disagrees if it is sure
of something that is not so, or rules out something that is.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from dagcheck.analysis.checker import Checker
from dagcheck.analysis.forms import Forms
from dagcheck.cache import Cache
from dagcheck.project.files import Files
from dagcheck.project.load import load_project
from dagcheck.rules import RULES, find_rule
from dagcheck.snapshot.events import Failure

CYCLE = "AirflowDagCycleException"


@dataclass
class Tally:
    files: int = 0
    facts: Counter = field(default_factory=Counter)  # by kind
    known: Counter = field(default_factory=Counter)
    failures: int = 0  # loads that ended in an error
    not_compared: Counter = field(default_factory=Counter)  # files, by what they need
    disagreements: list = field(default_factory=list)

    def count(self, kind, is_known):
        self.facts[kind] += 1
        self.known[kind] += bool(is_known)

    def add(self, other, where=""):
        self.files += other.files
        self.failures += other.failures
        self.facts += other.facts
        self.known += other.known
        self.not_compared += other.not_compared
        self.disagreements += [where + text for text in other.disagreements]

    @property
    def share_known(self):
        return self.known.total() / self.facts.total()

    def __str__(self):
        kinds = ", ".join(f"{kind} {self.known[kind]:,}/{count:,}" for kind, count in sorted(self.facts.items()))
        return (
            f"{self.files:,} files ({self.failures:,} failing loads), {self.facts.total():,} facts, "
            f"{self.share_known:.1%} known ({kinds}), {len(self.disagreements)} disagreements, "
            f"{self.not_compared.total()} files not compared {dict(self.not_compared) or ''}"
        )


def models(root, version):
    """(project, folder, model) for each file. One checker serves a folder, as in a real run."""
    project = load_project(root, rules=RULES, airflow_version=version)
    for folder in project.folders:
        checker = Checker(project, folder, Forms(Cache(str(root), False)))
        for path in folder.files:
            yield project, folder, checker.evaluate(checker.world(Files(root, {})), path)[0]


def compare_project(real, root, environments=None, tells_version=True, is_closed=False):
    """`environments`, if given, take every unknown condition both ways."""
    tally = Tally()
    for project, folder, model in models(root, real.version if tells_version else None):
        loads = [real.load(project, folder, model.path, each, is_closed) for each in environments or [{}]]
        tally.add(compare_file(model, project, loads, is_exhaustive=bool(environments)), f"{model.path}: ")
    return tally


def compare_file(model, project, loads, is_exhaustive):
    if needs := next((load["needs"] for load in loads if "needs" in load), None):
        return Tally(not_compared=Counter([needs]))
    tally = Tally(files=1, failures=sum(bool(load["error"]) for load in loads))
    dags = model.dags if model.is_parsed else []
    reasons = _reasons_to_fail(model, project) if model.is_parsed else []
    is_exact = not model.is_parsed or _is_exact(model)
    # A finding is true if some way through the file's conditions meets it.
    if reasons and not tally.failures and (is_exact or is_exhaustive):
        tally.disagreements.append(f"loads, but the model says: {reasons[0]}")
    for load in loads:
        tally.count("file", bool(reasons) == bool(load["error"]))
        if not load["error"]:
            _compare_dags(model, dags, project, load["dags"], tally)
        elif is_exact and not reasons and project.airflow.oldest == project.airflow.newest:
            tally.disagreements.append(f"fails, unseen by the model: {load['error'].splitlines()[-1]}")
        if load.get("raised") and (expected := {failure.exception for failure in model.at_import.of(Failure)}):
            is_named = load["raised"][0] in expected
            tally.count("exception", is_named)
            if is_exact and not is_named and project.airflow.oldest == project.airflow.newest:
                tally.disagreements.append(f"raises {load['error'].splitlines()[-1]}, and not {sorted(expected)}")
    if is_exhaustive and not tally.failures:
        for dag in dags:
            same = [real for load in loads for real in load["dags"] if real["id"] == dag.dag_id]
            if dag.is_found and same and _has_cycle(model, dag, project) and all(r["error"] != CYCLE for r in same):
                tally.disagreements.append(f"{dag.dag_id}: never has the cycle that the model reports")
    return tally


def _reasons_to_fail(model, project):
    rules = [rule for rule in map(find_rule, ("DAG206", "DAG207")) if project.airflow.oldest >= rule.since]
    reasons = [draft.message for rule in rules for draft in rule.check(model, project)]
    return [failure.message for failure in model.at_import.of(Failure)] + reasons


def _has_cycle(model, dag, project):
    return any(find_rule("DAG204").check(model._replace(dags=(dag,)), project))


def _is_exact(model):
    """Whether the model admits to no doubt about the file."""
    return (
        model.was_read
        and not model.may_hide_dags
        and all(dag.dag_id is not None and not dag.site.guard and _is_whole(dag) for dag in model.dags)
        and all(task.dag is not None for task in model.tasks)
    )


def _is_whole(dag):
    return dag.is_complete and not any(dag.conditions_of(group.site) for group in dag.groups)


def _compare_dags(model, dags, project, real_dags, tally):
    """Ids may repeat or be unknown, so each DAG on one side is held against its best match on the other."""
    possible = [dag for dag in dags if dag.is_found is not False]

    def best(pairs):
        tallies = [_compare_dag(dag, real, _has_cycle(model, dag, project)) for dag, real in pairs]
        return min(tallies, key=lambda each: (len(each.disagreements), -each.known.total()), default=None)

    for real in real_dags:
        match = best((dag, real) for dag in possible if dag.dag_id in (real["id"], None))
        is_hidden = model.may_hide_dags or not model.was_read
        if match is None and not is_hidden:
            tally.disagreements.append(f"{real['id']}: found by Airflow, lost or absent in the model")
        tally.add(match or _all_unknown(real), f"{real['id']}: ")
    for dag in dags:
        if dag.is_found and not dag.site.guard:
            match = best((dag, real) for real in real_dags if dag.dag_id in (real["id"], None))
            if match is None:
                tally.disagreements.append(f"{dag.dag_id}: found in the model, not by Airflow")
            elif match.disagreements and not tally.disagreements:
                tally.disagreements += [f"{dag.dag_id}: {text}" for text in match.disagreements]
        elif dag.is_found is False:
            tally.count("lost DAG", dag.dag_id)


def _all_unknown(real):
    tasks = len(real["timeouts"])
    return Tally(facts=Counter({"DAG": 1, "cycle": 1, "task": tasks, "timeout": tasks, "edge": len(real["edges"])}))


def _compare_dag(dag, real, has_cycle):
    tally = Tally()
    tally.count("DAG", dag.is_found and dag.dag_id and not dag.site.guard)
    tally.count("cycle", has_cycle == (real["error"] == CYCLE) and (has_cycle or _is_whole(dag)))
    if _is_whole(dag) and has_cycle != (real["error"] == CYCLE):
        tally.disagreements.append(f"the model {'sees a' if has_cycle else 'misses the'} cycle")
    _compare_tasks(dag, real["timeouts"], tally)
    _compare_edges(dag, set(map(tuple, real["edges"])), tally)
    return tally


def _compare_tasks(dag, timeouts, tally):
    sure = {task.task_id for task in dag.tasks if not dag.conditions_of(task.site)}
    tally.disagreements += [f"there is no task {name}" for name in sure - timeouts.keys() - {None}]
    if sum(task.site.guard <= dag.site.guard for task in dag.tasks) > len(timeouts):
        tally.disagreements.append(f"there are only {len(timeouts)} tasks")
    for name, timeout in timeouts.items():
        tasks = [task for task in dag.tasks if task.task_id == name or (task.task_id is None and name not in sure)]
        claimed = {_timeout(task) for task in tasks}
        tally.count("task", name in sure)
        tally.count("timeout", name in sure and claimed == {timeout})
        if not tasks and not dag.task_gaps:
            tally.disagreements.append(f"the model lacks the task {name}")
        elif tasks and (name in sure or not dag.gaps) and not claimed & {timeout, ...}:
            tally.disagreements.append(f"the timeout of {name} is {timeout}, not {claimed}")


def _timeout(task):
    """In seconds, None, or ... if it is not known."""
    value = task.settings.value("execution_timeout")
    return value.total_seconds() if isinstance(value, timedelta) else None if value is None else ...


def _compare_edges(dag, real_edges, tally):
    names = {task.number: task.task_id for task in dag.tasks}

    def ids(edges):
        return {(names.get(edge.upstream), names.get(edge.downstream)) for edge in edges}

    possible, sure = ids(dag.edges), ids(edge for edge in dag.edges if not dag.conditions_of(edge.site))
    tally.disagreements += [f"there is no edge {a} >> {b}" for a, b in sure - real_edges if None not in (a, b)]
    for a, b in real_edges:
        tally.count("edge", (a, b) in sure)
        if not dag.gaps and possible.isdisjoint({(a, b), (a, None), (None, b), (None, None)}):
            tally.disagreements.append(f"the model lacks the edge {a} >> {b}")
