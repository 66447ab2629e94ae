"""How dag-factory turns what YAML can say into the dates, durations, functions and assets that Airflow wants."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta, timezone

from dagcheck.airflow.generators.configs import Config, call_at, from_file, imported, items, locate
from dagcheck.airflow.names import CALLBACKS
from dagcheck.airflow.state import reject, state_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import MISSING, Dict, List, Outside, Unknown, Value
from dagcheck.records import NamedTuple

# The stem of the keys that name a function by `_name` and `_file`, or by `_lambda`, and the argument that gets it.
_FUNCTIONS = {
    **{name: name for name in (*CALLBACKS, "sla_miss_callback", "python_callable", "execution_date_fn")},
    "response_check": "response_check",
    "success_check": "success",
    "failure_check": "failure",
}
_SECONDS = ("dagrun_timeout_sec", "retry_delay_sec", "sla_secs", "execution_timeout_secs", "execution_delta_secs")
# It passes these to the DAG, and ignores any other key.
_OF_A_DAG = (
    *("dag_display_name", "description", "catchup", "max_active_runs", "max_active_tasks"),
    *("dagrun_timeout", "default_view", "orientation", "template_searchpath", "render_template_as_native_obj"),
    *("sla_miss_callback", "on_success_callback", "on_failure_callback", "default_args", "access_control"),
    *("is_paused_upon_creation", "params", "user_defined_macros", "start_date", "end_date", "schedule", "tags"),
)


class Converter(NamedTuple):
    m: Machine
    is_old: bool | None  # before 1.0; if that is not known, the keys of both are taken

    def for_dag(self, config: Config, dag_id: str) -> Config:
        m, library = self.m, state_of(self.m).library
        self._common(config)
        self.defaults(config)
        config.convert("concurrency", lambda limit: limit, "max_active_tasks")
        config.convert("user_defined_macros", lambda macros: self._macros(Config(config.span, macros)))
        config.convert("timetable", lambda timetable: Unknown() if type(timetable) is Dict else timetable)
        if "schedule_interval" in config and self.is_old is False:
            message = "dag-factory takes no `schedule_interval` since its release 1.0"
            span = config.at("schedule_interval")
            reject(m, "DagFactoryException", span, message, "rename it to `schedule`", "schedule_interval")
        config.convert("schedule_interval", lambda schedule: schedule, "schedule")
        if "schedule" not in config:
            config.pop("schedule")
        config.convert("schedule", self._schedule)
        tags = items(config.get("tags"))
        config.put("tags", m.new_list(tags if "dagfactory" in tags else [*tags, "dagfactory"]))
        given = config.only(library.index.parameters("airflow.DAG").intersection(_OF_A_DAG))
        if "timetable" in config:  # it passes this on even where Airflow no longer takes it
            given.put("timetable", config.get("timetable"))
        if "schedule" in config.values and library.airflow.newest < (2, 4):
            given.pop("schedule")
            given.put("schedule_interval", config.get("schedule"), config.at("schedule"))
        given.put("dag_id", dag_id, config.span)
        given.put("doc_md", Unknown(kind="filled"))  # it adds the YAML
        return given

    def defaults(self, config: Config) -> None:
        if "default_args" in config:
            self._common(defaults := config.child("default_args"))
            config.put("default_args", defaults.as_dict(self.m))

    def for_task(self, config: Config) -> None:
        self._functions(config)
        self._seconds(config)
        config.convert("execution_delta", lambda delta: Unknown() if type(delta) is str else delta)
        for key in ("inlets", "outlets"):
            config.convert(key, self._assets)
        span = config.at("variables_as_arguments")
        for entry in items(config.pop("variables_as_arguments")):
            self._look_up(config, Config(span, entry))

    def _common(self, config: Config) -> None:
        self._functions(config)
        self._seconds(config)
        for key in ("start_date", "end_date"):
            config.convert(key, lambda day: _moment(day) if config.get("timezone", "UTC") == "UTC" else Unknown())

    def _seconds(self, config: Config) -> None:
        for key in _SECONDS if self.is_old is not False else ():
            config.convert(key, _duration, key.rpartition("_")[0])
        if self.is_old is not False and type(config.get("execution_timeout")) is int:  # in `default_args`
            config.convert("execution_timeout", _duration)

    def _functions(self, config: Config) -> None:
        m = self.m
        for stem, argument in _FUNCTIONS.items():
            span = config.at(f"{stem}_name")
            if f"{stem}_name" in config and f"{stem}_file" in config:
                path, name = locate(m, config.pop(f"{stem}_file")), config.pop(f"{stem}_name")
                config.put(argument, from_file(m, path, name, span), span)
            elif config.pop(f"{stem}_lambda") is not None:
                config.put(argument, Unknown())
            elif type(given := config.get(stem)) is str:
                config.put(stem, imported(m, given, config.at(stem)))
            elif type(given) is Dict:  # a function or a notifier, with arguments for it
                imported(m, given.data.get("callback"), config.child(stem).at("callback"))
                config.put(stem, Unknown())

    def _macros(self, config: Config) -> Value:
        return self.m.new_dict(dict.fromkeys(config.values, Unknown()), config.spans)

    def _schedule(self, schedule: Value) -> Value:
        if type(schedule) is str:
            return None if schedule.strip().lower() == "none" else schedule
        return self._assets(schedule) if type(schedule) in (List, Dict) else schedule

    def _assets(self, given: Value) -> Value:
        if type(given) is not List:
            return Unknown()
        kind = "airflow.sdk.Asset()" if state_of(self.m).library.airflow.oldest >= (3, 0) else "airflow.Dataset()"
        uris = given.data
        return self.m.new_list(
            uris.like(Outside(kind, given=Call(self.m.at, [uri])) if type(uri) is str else uri for uri in uris)
        )

    def _look_up(self, config: Config, entry: Config) -> None:
        """The Variable is read while the file is parsed, and replaces the argument if it is set."""
        lookup = Call(entry.at("variable"), [entry.get("variable"), None])
        value = call_at(self.m, Outside("airflow.models.Variable.get").unchecked(), lookup)
        if type(name := entry.get("attribute")) is str:
            config.put(name, join(config.get(name, MISSING), value), entry.at("attribute"))


def _duration(seconds: Value) -> Value:
    return timedelta(seconds=seconds) if type(seconds) in (int, float) and abs(seconds) < 1e12 else Unknown()


def _moment(given: Value) -> Value:
    """Text such as `2 days` counts back from today, and so is not known."""
    if type(given) is str:
        try:
            given = datetime.fromisoformat(given)
        except ValueError:
            return Unknown()
    if type(given) is date:
        given = datetime.combine(given, time())
    return given.replace(tzinfo=timezone.utc) if type(given) is datetime else Unknown()
