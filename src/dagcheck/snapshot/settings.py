"""The effective value of an argument, and where it was set."""

from __future__ import annotations

from collections.abc import Container, Mapping
from types import MappingProxyType
from typing import Literal

from dagcheck.findings import Place
from dagcheck.records import NamedTuple
from dagcheck.snapshot.values import UNKNOWN, Map, Val

Source = Literal["attribute", "argument", "default_args", "class", "config", "airflow"]


class Setting(NamedTuple):
    value: Val
    source: Source
    place: Place | None = None  # of the keyword, key or assignment, if that is known


class Settings(NamedTuple):
    """The layers that give a DAG or a task its arguments, strongest first."""

    assigned: Map  # attributes set afterwards
    arguments: Map  # as given to the constructor
    default_args: Map = Map()  # of the DAG, the groups and the task, merged
    parameters: Container[str] | None = None  # those that `default_args` can fill; None if the class is not known
    class_defaults: Mapping[str, Val] = MappingProxyType({})
    fallbacks: Mapping[str, Setting] = MappingProxyType({})  # the cluster's configuration, or Airflow's own default

    @property
    def layers(self) -> tuple[Map, Map, Map]:
        """Those that the code gives."""
        return self[:3]

    def written(self, name: str) -> Setting | None:
        """What the code or the operator's class sets. It is unknown if unknown arguments may hold one."""
        source: Source
        if name in (layer := self.assigned).values or layer.is_open:
            source = "attribute"
        elif name in (layer := self.arguments).values or layer.is_open:
            source = "argument"
        elif (name in (layer := self.default_args).values or layer.is_open) and self._takes(name):
            source = "default_args"
        else:
            return Setting(self.class_defaults[name], "class") if name in self.class_defaults else None
        if name in layer.values:
            return Setting(layer.values[name], source, layer.spans.get(name))
        return Setting(UNKNOWN, source)

    def _takes(self, name: str) -> bool:
        return self.parameters is None or name in self.parameters

    def effective(self, name: str) -> Setting | None:
        return self.written(name) or self.fallbacks.get(name)

    def value(self, name: str, absent: Val = None) -> Val:
        """What is written, without the fallbacks."""
        setting = self.written(name)
        return setting.value if setting else absent
