"""The application that the API benchmark gives to `statedeck serve --app`."""

import os

from benchmarks.statedeck_side import DEFINITION, runtime_with

runtime = runtime_with(os.environ["STATEDECK_DB"], DEFINITION)
