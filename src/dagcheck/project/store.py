"""What this layer needs of the cache."""

from typing import Any, Protocol


class Store(Protocol):
    def load(self, name: str, key: bytes) -> Any: ...
    def store(self, name: str, key: bytes, value: object) -> None: ...
