"""Generated programs, in the model and in real Airflow.

For the full run: DAGCHECK_PROGRAMS=1000 pytest tests/differential/test_generated.py -s
"""

import os

from differential.compare import Tally, compare_project
from differential.programs import generate

PROGRAMS = int(os.environ.get("DAGCHECK_PROGRAMS", 20))
FIRST_SEED = int(os.environ.get("DAGCHECK_FIRST_SEED", 0))


def compare_programs(real, write, tmp_path, has_slip):
    tally = Tally()
    for seed in range(FIRST_SEED, FIRST_SEED + PROGRAMS):
        program = generate(seed, real.version, has_slip)
        write({f"{seed}/{path}": text for path, text in program.files.items()})
        root = tmp_path / str(seed)
        tally.add(compare_project(real, root, program.environments, is_closed=True), f"{root}/")
    print(f"\nAirflow {real.version}: {PROGRAMS:,} programs, {tally}")
    assert not tally.disagreements, "\n".join(tally.disagreements)
    assert not tally.not_compared
    return tally


def test_the_model_says_nothing_false_and_knows_most(real, write, tmp_path):
    assert compare_programs(real, write, tmp_path, has_slip=False).share_known >= 0.9


def test_the_model_knows_which_files_a_slip_breaks_and_what_they_raise(real, write, tmp_path):
    tally = compare_programs(real, write, tmp_path, has_slip=True)
    assert tally.failures >= PROGRAMS / 2
    assert tally.known["exception"] >= 0.9 * tally.failures


def test_a_seed_gives_one_program():
    assert generate(7, "3.3") == generate(7, "3.3") != generate(8, "3.3")
