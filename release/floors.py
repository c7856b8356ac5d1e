"""Prints the lowest version of each dependency that pyproject.toml allows, as constraints for pip."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"]:
    if (floor := re.match(r"([\w-]+)[^>;]*>=([\w.]+)", requirement)) is None:
        sys.exit(f"{requirement} has no lowest version. Write one, as in name>=1.2.")
    print(f"{floor[1]}=={floor[2]}")
