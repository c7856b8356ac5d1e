"""Runs every benchmark, each in a new process. For one, with its own options: make bench NAME=events"""

import subprocess
import sys

from benchmarks import large_databases
from benchmarks.measuring import option_parser


def main() -> None:
    parser = option_parser(__doc__)
    large_databases.add_keep_option(parser)
    options = parser.parse_args()
    databases = ["--databases", *options.databases]
    with large_databases.temporary_folder() as folder:
        benchmarks = {
            **dict.fromkeys(("events", "queued", "promptness", "api", "serving", "sweep"), databases),
            **dict.fromkeys(("children", "statecharts"), databases),
            **dict.fromkeys(("retries", "editing", "replay", "wide"), ()),
            **dict.fromkeys(("growth", "monitor"), (*databases, "--keep", options.keep or folder)),
        }
        failed = []
        for name, arguments in benchmarks.items():
            print(f"\n## {name}", flush=True)
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
                failed.append(name)
    if failed:
        sys.exit(f"These ended with an error: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
