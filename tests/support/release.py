"""The source of release 0.1.0, from this repository's history, for running beside today's."""

import os
import subprocess
from pathlib import Path

COMMIT = "22f04b5"
_REPOSITORY = Path(__file__).parents[2]


def unpack_release(folder):
    """Gives the environment in which Python imports it. None where the history is not at hand."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=_REPOSITORY, capture_output=True)
    if archive.returncode:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "--extract"], cwd=folder, input=archive.stdout, check=True)
    return os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{folder / 'webapp'}"}
