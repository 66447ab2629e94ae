"""`python THIS FOLDER [SCRATCH]`: do seeded operations in each of its subfolders, guarded if SCRATCH is given."""

import glob
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

PATHS = ["file", "new", "link", "folder", "folder/file", "folder/new", "folder/deep", "folder/deep/file", "new/new"]
PATHS += ["to_folder/file", "to_folder/new", "folder/../file", "empty", "empty/new"]


def write(path, mode, text):
    with open(path, mode) as file:
        return file.write(text), file.name


def write_atomically(path):
    with tempfile.NamedTemporaryFile("w", dir=os.path.dirname(path) or ".", delete=False) as file:
        file.write("atomic")
    try:
        os.replace(file.name, path)
    except OSError:
        os.remove(file.name)


OPERATIONS = [
    lambda a, b: write(a, "w", b),
    lambda a, b: write(a, "a", b),
    lambda a, b: write(a, "x", b),
    lambda a, b: write(os.fsencode(a), "r+", "r"),
    lambda a, b: write_atomically(a),
    lambda a, b: Path(a).touch(),
    lambda a, b: Path(a).absolute().read_text(),
    lambda a, b: Path(a).absolute().unlink(),
    lambda a, b: os.truncate(a, 2),
    lambda a, b: os.chmod(a, 0o755),
    lambda a, b: os.mkdir(a),
    lambda a, b: os.makedirs(a, exist_ok=True),
    lambda a, b: os.rmdir(a),
    lambda a, b: os.rename(a, b),
    lambda a, b: os.symlink(os.path.abspath(a), b),
    lambda a, b: shutil.copy2(a, b),
    lambda a, b: shutil.rmtree(a),
    lambda a, b: sorted(os.listdir(os.fsencode(a))),
    lambda a, b: sorted(glob.glob(f"{a}/*")),
    lambda a, b: (os.path.isdir(a), os.path.islink(a), os.access(a, os.F_OK)),
]


def contents():
    files = (Path(folder, name) for folder, folders, names in os.walk(".") for name in folders + names)
    return sorted((str(file), file.is_symlink(), file.read_text() if file.is_file() else "") for file in files)


if sys.argv[2:]:
    from dagcheck.profile.worker.recorder import Recorder
    from dagcheck.profile.worker.redirect import Redirector
    from dagcheck.profile.worker.shadow import Shadow

    Redirector(Shadow(sys.argv[2]), Recorder(), has_landlock=False).install()

for seed in sorted(os.listdir(sys.argv[1])):
    os.chdir(os.path.join(sys.argv[1], seed))
    chance = random.Random(seed)
    for _ in range(25):
        number, paths = chance.randrange(len(OPERATIONS)), chance.sample(PATHS, 2)
        try:
            result = OPERATIONS[number](*paths)
        except OSError:
            result = "failed"
        print(seed, number, paths, result)
    print(contents())
