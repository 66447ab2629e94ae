"""Generated programs, in the model and in real Airflow.

For the full run: DAGCHECK_PROGRAMS=1000 pytest tests/differential/test_generated.py -s
"""

import os

from differential.compare import Tally, compare_project
from differential.programs import generate

PROGRAMS = int(os.environ.get("DAGCHECK_PROGRAMS", 30))
FIRST_SEED = int(os.environ.get("DAGCHECK_FIRST_SEED", 0))


def test_the_model_says_nothing_false_and_knows_most(real, write, tmp_path):
    tally = Tally()
    for seed in range(FIRST_SEED, FIRST_SEED + PROGRAMS):
        program = generate(seed, real.version)
        write({f"{seed}/{path}": text for path, text in program.files.items()})
        root = tmp_path / str(seed)
        tally.add(compare_project(real, root, program.environments), f"{root}/")
    print(f"\nAirflow {real.version}: {PROGRAMS:,} programs, {tally}")
    assert not tally.disagreements, "\n".join(tally.disagreements)
    assert not tally.not_compared
    assert tally.share_known >= 0.9


def test_a_seed_gives_one_program():
    assert generate(7, "3.3") == generate(7, "3.3") != generate(8, "3.3")
