import pytest


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TERM", "CI", "PRE_COMMIT"):
        monkeypatch.delenv(name, raising=False)
