"""A web server on loopback that answers as it is told to, and keeps what it was sent."""

import json
import threading
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.runtime.support import workflow

SECRET = "sk_live/9f8e+7d6c&5b4a"


class Received(NamedTuple):
    method: str
    target: str
    headers: Message
    body: bytes


class _Whole(bytes):
    """An answer after which the connection stays open."""


def reply(status=200, body=b"", **headers):
    """A body that is not bytes is sent as JSON."""
    if not isinstance(body, bytes):
        body, headers = json.dumps(body).encode(), {"Content_Type": "application/json"} | headers
    lines = [f"HTTP/1.1 {status} Whatever", f"Content-Length: {len(body)}"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return _Whole("\r\n".join([*lines, "", ""]).encode() + body)


class _Handler(BaseHTTPRequestHandler):
    def finish(self):
        self.server.ended.append(self.client_address)
        super().finish()

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(Received(self.command, self.path, self.headers, body))
        answers = self.server.answers
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        with suppress(OSError):  # The caller may have given up.
            for piece in [answer] if isinstance(answer, bytes) else answer:
                self.wfile.write(piece)
            self.close_connection = not isinstance(answer, _Whole)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = answer


class Service(ThreadingHTTPServer):
    """`answers` are raw bytes, or iterables of them. They are given in order, and the last one repeats."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.answers, self.received, self.connections = [reply()], [], 0
        self.ended = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()

    def keys(self):
        return [request.headers["Idempotency-Key"] for request in self.received]


def calling(*calls, name="order", **event):
    """A workflow whose event "Call" makes these calls."""
    commands = [{"name": "call", "http": call} for call in calls]
    event = {"commands": commands, "targetState": "done", "errorState": "refused", **event}
    return workflow({"open": {"events": {"Call": event}}}, name=name)
