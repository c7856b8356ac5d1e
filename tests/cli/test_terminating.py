"""Terminating an instance on the command line."""

import json

from tests.runtime.support import accepts, step, workflow


def test_an_instance_is_terminated_by_its_key(statedeck, tmp_path):
    (tmp_path / "order.json").write_text(json.dumps(workflow({"open": accepts(Close=step(to="closed"))})))
    statedeck("publish", "order.json")
    statedeck("start", "order", "--key", "A-1")

    assert statedeck("terminate", "A-1", "--reason", "Ordered twice").stdout == 'terminated in "open"\n'

    assert "Ordered twice" in statedeck("show", "A-1", "--json").stdout
    assert "was terminated" in statedeck("send", "A-1", "Close", exits=1).stderr
