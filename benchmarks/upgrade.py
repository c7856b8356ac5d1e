"""How long `statedeck upgrade` takes on a large database that release 0.1.0 filled."""

import argparse
import subprocess
import sys
import time

from benchmarks.large_databases import LARGE, filled_databases, size, temporary_folder
from tests.support.release import unpack_release

_FILL = """
import sys
from pathlib import Path
from benchmarks.large_databases import filled_databases

with filled_databases(sys.argv[1], [int(sys.argv[2])], Path(sys.argv[3])):
    pass
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=size, default=LARGE)
    instances = parser.parse_args().instances
    for kind in ("sqlite", "postgres"):
        with temporary_folder() as folder:
            if (environment := unpack_release(source := folder / "released")) is None:
                sys.exit("The history of this checkout does not reach the release.")
            fill = [sys.executable, "-c", _FILL, kind, str(instances), folder]
            subprocess.run(fill, cwd=source, env=environment, check=True)
            with filled_databases(kind, [instances], folder) as (url,):
                started = time.monotonic()
                subprocess.run([sys.executable, "-m", "statedeck", "upgrade", "--db", url], check=True)
                print(f"{kind}: {instances:,} instances were upgraded in {time.monotonic() - started:.1f} s.")


if __name__ == "__main__":
    main()
