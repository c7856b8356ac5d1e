"""What the processes get as `--app`."""

import os

from tests.faults.workflows import build

runtime = build(os.environ["STATEDECK_DB"])
