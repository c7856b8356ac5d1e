import subprocess
import sys
from contextlib import chdir, contextmanager
from uuid import uuid4

import pytest

from statedeck.definition.command_types import forget_command_types
from tests.test_docs import write_files_of

AT = ("states", "open", "events", "Pay", "commands", 0, "logbook")
PAID = {"note": "Order 7 is paid", "total": 120}


def install_example(folder):
    """Builds the manual's example in `folder`, and has pip install it into `site` there."""
    with chdir(folder):
        write_files_of("command-types.md")
        options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, "."], check=True)
    return folder


def declare(site, source, *classes):
    """Leaves in `site` what installing a package of one module would."""
    module = f"types_{uuid4().hex}"
    (site / f"{module}.py").write_text(source)
    (metadata := site / f"{module}-1.dist-info").mkdir()
    (metadata / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
    entries = "".join(f"{name.lower()} = {module}:{name}\n" for name in classes)
    (metadata / "entry_points.txt").write_text(f"[statedeck.command_types]\n{entries}")


@contextmanager
def on_the_path(site):
    """As in a process that starts with the packages in `site` installed."""
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(site)
            forget_command_types()
            yield
    finally:
        forget_command_types()
