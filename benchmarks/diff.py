"""The processor time of `--diff` as a multiple of a check's, both with no cache.

python benchmarks/diff.py CHECKOUT
"""

import os
import statistics
import subprocess
import sys

ROUNDS = 3


def seconds(root, *arguments):
    start = os.times()
    done = subprocess.run(["dagcheck", "check", "--no-cache", *arguments], cwd=root, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def main():
    (root,) = sys.argv[1:]
    pairs = [(seconds(root), seconds(root, "--diff")) for _ in range(ROUNDS)]
    check, diff = map(statistics.median, zip(*pairs, strict=True))
    print(f"check {check:.2f} s, --diff {diff:.2f} s, {diff / check:.2f} times a check")


if __name__ == "__main__":
    main()
