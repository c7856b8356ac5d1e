"""Times a designer edit through a real server, beside the bare Graphviz layout of the same picture.

python -m benchmarks.editing [DEFINITION ...]
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from pathlib import Path

import httpx
from pygraphviz import AGraph

from statedeck import load_definition
from statedeck.diagram import View, export
from tests.support.server import Server

ROUNDS = 15


def chain(length):
    """Each state has a way on, a way back and the same Cancel."""
    states = {
        f"step {n}": {
            "events": {
                "Next": {"targetState": f"step {n + 1}"},
                "Back": {"targetState": f"step {max(n - 3, 1)}"},
                "Cancel": {"targetState": f"step {length}"},
            }
        }
        for n in range(1, length)
    }
    return {"name": f"chain of {length}", "initialState": "step 1", "states": states | {f"step {length}": {}}}


def median_ms(action):
    times = []
    for number in range(ROUNDS):
        started = time.perf_counter()
        action(number)
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def measure(client, document):
    draft = client.post("/api/drafts", json=document).json()
    url, state = f"/drafts/{draft['id']}", document["initialState"]
    page = client.get(url).text

    def edit(**change):
        nonlocal page
        token, revision = (
            re.search(f'{name}="(.*?)"', page)[1] for name in ('csrf-token" content', "data-revision")
        )
        form = {"edit": json.dumps(change), "revision": revision, "csrf_token": token}
        page = client.post(f"{url}/edit", params={"state": state}, data=form).raise_for_status().text

    unchanged = median_ms(lambda n: edit(op="write", path=["states", state, "description"], text=f"Note {n}"))
    changed = median_ms(lambda n: edit(op="addEvent", source=state, name=f"Added{n}", target=state))
    if len(document["states"]) > 250:  # The page draws only a neighbourhood, so there is nothing to compare.
        return f"| {changed:.0f} | {unchanged:.0f} | | |"
    dot = export(load_definition(document), "dot", View()).decode()
    bare = median_ms(lambda _: AGraph(string=dot).draw(format="svg", prog="dot"))
    return f"| {changed:.0f} | {unchanged:.0f} | {bare:.0f} | {changed / bare:.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, help="JSON definitions to time beside the generated ones"
    )
    documents = [json.loads(path.read_bytes()) for path in parser.parse_args().files] + [
        chain(n) for n in (10, 200, 2000)
    ]
    print("| Definition | States | Picture changes | Picture stays | Bare layout | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, "--no-auth") as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=120) as client,
    ):
        for document in documents:
            print(
                f"| {document['name']} | {len(document['states']):,} {measure(client, document)}", flush=True
            )


if __name__ == "__main__":
    main()
