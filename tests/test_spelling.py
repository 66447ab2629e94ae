import pytest

from dagcheck.spelling import edits, near_miss


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [("load", "load", 0), ("laod", "load", 1), ("lod", "load", 1), ("loads", "road", 2), ("store", "load", 3)],
)
def test_edits_are_counted_up_to_the_bound(one, other, count):
    assert edits(one, other, 2) == edits(other, one, 2) == count


def test_the_closest_choice_is_meant():
    assert near_miss("retires", ["retries", "retired_at", "owner"]) == "retries"
    assert near_miss("Dag", ["DAG"]) == "DAG"


def test_a_short_word_is_not_a_slip_for_another():
    assert near_miss("ds", ["ts"]) is None
    assert near_miss("pool", ["poke"]) is None
