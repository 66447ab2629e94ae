"""Measure dagcheck on generated projects of two sizes. Ten times the size should cost at most twelve times as much.

python benchmarks/scale.py [SHAPE ...]

Time is that of the CPU, in all processes, and memory is the peak of the largest process.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from shapes import SHAPES, generate

GROWTH, LIMIT = 10, 12


def run(root):
    process = subprocess.Popen(["dagcheck"], cwd=root, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"dagcheck exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def measure(shape, size):
    with tempfile.TemporaryDirectory() as scratch:
        generate(Path(scratch), shape, size)
        (cold, memory), (unchanged, _) = run(scratch), run(scratch)
    return {"cold s": cold, "MB": memory, "unchanged s": unchanged}


def main():
    worst = 0
    for shape, size in SHAPES.items():
        if shape.__name__ in sys.argv[1:] or not sys.argv[1:]:
            small, large = measure(shape, size), measure(shape, size * GROWTH)
            cells = (
                f"{name} {small[name]:.2f} to {large[name]:.2f} ({large[name] / small[name]:.1f}x)" for name in small
            )
            print(f"{shape.__name__} {size} to {size * GROWTH}: {', '.join(cells)}", flush=True)
            worst = max(worst, *(large[name] / small[name] for name in small))
    sys.exit(worst > LIMIT)


if __name__ == "__main__":
    main()
