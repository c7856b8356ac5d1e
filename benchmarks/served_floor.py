"""Bare Flask routes around the floor's SQL, on the server and the settings of `statedeck serve`."""

import os
import socket
import threading

from flask import Flask, request

from benchmarks.floor import Floor
from statedeck import MemoryStore, Runtime
from statedeck.cli.serve import DEFAULT_THREADS
from statedeck_web.server import Server

app = Flask(__name__)
floor = Floor(os.environ["STATEDECK_DB"])


@app.post("/api/workflows")
def create() -> tuple[dict[str, int], int]:
    return {"uuid": floor.create(request.json["context"], request.json["metadata"])}, 201


@app.post("/api/workflows/<int:key>/events/<event>")
def send(key: int, event: str) -> tuple[dict[str, str], int]:
    return {"toState": floor.send(key, event)}, 201


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    Server(app, listener, Runtime(MemoryStore()), DEFAULT_THREADS).start()
    threading.Event().wait()
