"""Runs mutmut on a copy of the tree for each part in parts.toml, and prints the scores.

The copies stay in .mutation/, with each part's surviving mutants in its survivors.diff.
"""

import argparse
import configparser
import os
import shutil
import subprocess
import sys
import time
import tomllib
from collections import Counter
from contextlib import chdir
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mutmut.mutation.diff_apply import get_diff_for_mutant

from tests.support.postgres import PostgresServer

ROOT = Path(__file__).parents[1]
PARTS = tomllib.loads((ROOT / "mutation/parts.toml").read_text("utf-8"))
# mutmut names a mutant after its path, so the packages must lie as they are imported, as in the wheel.
FOLDERS = {
    "statedeck": "statedeck",
    "webapp/statedeck_web": "statedeck_web",
    "templates": "statedeck_web/templates",
    "static": "statedeck_web/static",
    "tests": "tests",
}
# Wording is left alone: a line that is one text with spaces in it, or only assigns or raises such a text.
WORDING = r'^\s*(raise \w+\(|\w+ = )?f?"[^"]*\s[^"]*"[,)]?( from \w+)?$'
SETTINGS = {
    "source_paths": ["statedeck", "statedeck_web"],
    "also_copy": ["conftest.py"],
    "do_not_mutate_patterns": [WORDING],
    # Changing letter case means nothing to SQL or a header, and each string is still changed once.
    "disable_mutation_types": ["string.lower", "string.upper"],
    "timeout_constant": ["2"],
    "timeout_multiplier": ["3"],
    "use_git_change_detection": ["false"],
}
PYTEST_OPTIONS = ["--disable-plugin-autoload", "-pno:cacheprovider", "--assert=plain", "--tb=no"]


def copy_tree(folder: Path, part: dict[str, Any]) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    for source, target in FOLDERS.items():
        shutil.copytree(ROOT / source, folder / target, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    settings = SETTINGS | {
        "only_mutate": part["mutate"],
        "pytest_add_cli_args": PYTEST_OPTIONS,
        "pytest_add_cli_args_test_selection": [*part["tests"], f"-k={part.get('keyword', '')}"],
    }
    config = configparser.ConfigParser()
    config["mutmut"] = {key: "\n".join(values) for key, values in settings.items()}
    with (folder / "setup.cfg").open("w", encoding="utf-8") as file:
        config.write(file)


def mutate(part: dict[str, Any], workers: int) -> dict[str, str]:
    """Gives mutmut's verdict on each mutant of the copy in the current folder."""
    mutmut, patterns = Path(sys.executable).with_name("mutmut"), part.get("functions", [])
    with Path("log").open("w") as log:
        run = subprocess.run([mutmut, "run", f"--max-children={workers}", *patterns], stdout=log, stderr=log)
    if run.returncode:
        sys.exit(f"mutmut failed. See {Path('log').resolve()}.")
    results = subprocess.check_output([mutmut, "results", "--all=true"], encoding="utf-8")
    verdicts = dict(line.strip().split(": ") for line in results.splitlines())
    return {
        mutant: verdict
        for mutant, verdict in verdicts.items()
        if any(fnmatch(mutant, pattern) for pattern in patterns or ["*"])
    }


def write_survivors(verdicts: dict[str, str]) -> None:
    """Those that hung are listed too, since a busy machine can make a survivor look like one."""
    with Path("survivors.diff").open("w", encoding="utf-8") as file:
        for mutant, verdict in verdicts.items():
            if verdict != "killed":
                path = mutant.rpartition(".")[0].replace(".", "/") + ".py"
                print(f"# {mutant}: {verdict}\n{get_diff_for_mutant(mutant, path=path)}\n", file=file)


def print_row(name: str, verdicts: Counter[str], seconds: float) -> None:
    total, caught = verdicts.total(), verdicts["killed"] + verdicts["timeout"]
    counts = f"{total:8}{verdicts['killed']:8}{verdicts['timeout']:8}{total - caught:10}"
    print(f"{name:12}{counts}{caught / total:8.1%}{seconds:9.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make mutation", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--workers", type=int, default=1, help="mutants to test at once (default: 1)")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")

    print("part         mutants  killed    hung  survived   score  seconds", flush=True)
    everything, began = Counter[str](), time.monotonic()
    # One server for all, or each mutant would start its own. One that hangs leaves its files behind.
    with PostgresServer() as server, TemporaryDirectory() as scratch:
        os.environ.update(STATEDECK_TEST_POSTGRES_URL=server.url, TMPDIR=scratch)
        for name in options.parts or PARTS:
            folder, started = ROOT / ".mutation" / name, time.monotonic()
            copy_tree(folder, PARTS[name])
            with chdir(folder):
                verdicts = mutate(PARTS[name], options.workers)
                write_survivors(verdicts)
            print_row(name, Counter(verdicts.values()), time.monotonic() - started)
            everything.update(verdicts.values())
    print_row("all", everything, time.monotonic() - began)
    print("The survivors are in .mutation/*/survivors.diff.")


if __name__ == "__main__":
    main()
