"""An application whose slow things go on until the test makes the file "release"."""

import os
import sys
import time
from datetime import timedelta
from pathlib import Path

from statedeck import Runtime

runtime = Runtime(
    os.environ["STATEDECK_DB"], lock_timeout=timedelta(seconds=float(os.environ.get("LOCK_SECONDS", 60)))
)


@runtime.command("hold")
def hold(subject, ctx):
    Path(f"held-{ctx.instance_uuid}").touch()
    while not Path("release").exists():
        time.sleep(0.05)


@runtime.command("sign")
def sign(subject, ctx):
    ctx.context["pid"] = os.getpid()


runtime.command("exit")(lambda subject, ctx: sys.exit("no config"))
runtime.observer("exit")(
    lambda step: (step.workflow_name, step.to_state) == ("observed", "done") and sys.exit(3)
)

for name, event in {
    "slow": {"commands": [{"name": "hold"}]},
    "timed": {"commands": [{"name": "hold"}], "timeout": {"afterSeconds": 0.01}},
    "quick": {"commands": [{"name": "sign"}]},
    "exiting": {"commands": [{"name": "exit"}]},
    "observed": {},
}.items():
    states = {"open": {"events": {"Go": event | {"targetState": "done"}}}, "done": {}}
    runtime.register({"name": name, "initialState": "open", "states": states})

states = {"new": {"onEnter": {"commands": [{"name": "hold"}], "targetState": "done"}}, "done": {}}
runtime.register({"name": "slow start", "initialState": "new", "states": states})
