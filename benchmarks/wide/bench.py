"""A database with its four interfaces, and the clock."""

import itertools
import json
import re
import resource
import subprocess
import time
from pathlib import Path

import psutil

from statedeck import Runtime
from statedeck.examples import register_handlers
from statedeck_web.factory import create_app
from tests.support.server import STATEDECK, clean_environment

INTERFACES = ("Python", "API", "Page", "CLI")


def processor_seconds(call):
    """What it takes of this process, of the commands that it runs and of the layout helpers."""
    before, started = _seconds_of_children(), time.process_time()
    call()
    return time.process_time() - started + _seconds_of_children() - before


def _seconds_of_children():
    """Linux only: elsewhere, a running process is counted in hundredths of a second."""
    running = (Path(f"/proc/{each.pid}/schedstat").read_text() for each in psutil.Process().children())
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ended.ru_utime + ended.ru_stime + sum(int(each.split()[0]) for each in running) / 1e9


class Bench:
    """A request or a command that fails raises, so that it gets no figure."""

    def __init__(self, folder):
        self.folder, self.url = folder, f"sqlite:///{folder}/statedeck.db"
        self.runtime = Runtime(self.url)
        register_handlers(self.runtime)
        self._client = create_app(self.runtime, open_to_hosts=()).test_client()
        self._token = re.search('csrf-token" content="(.*?)"', self._client.get("/import").text)[1]
        self._numbers = itertools.count()

    def close(self):
        self.runtime.close()

    def new_name(self):
        """Each run has a workflow of its own, so that no cache holds its answer."""
        return f"wide-{next(self._numbers)}"

    def file(self, content, suffix="json"):
        path = self.folder / f"input.{suffix}"
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return str(path)

    def get(self, path, **query):
        return self._answer(self._client.get(path, query_string=query, follow_redirects=True))

    def post(self, path, body=None, **query):
        text = body if isinstance(body, str) else json.dumps(body or {}, ensure_ascii=False)
        return self._answer(self._client.post(path, data=text, query_string=query))

    def submit(self, path, **form):
        form["csrf_token"] = self._token
        return self._answer(self._client.post(path, data=form, follow_redirects=True))

    def _answer(self, response):
        if response.status_code >= 400:
            raise RuntimeError(f"{response.request.path} got {response.status}: {response.text[-2000:]}")
        response.get_data()  # A download is only made as it is read.
        return response

    def cli(self, *arguments):
        environment = clean_environment(PYTHONDONTWRITEBYTECODE="")  # An installed package is compiled.
        done = subprocess.run(
            [*STATEDECK, *map(str, arguments)], cwd=self.folder, env=environment, capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"statedeck {arguments[0]} failed: {(done.stderr or done.stdout)[-2000:]}")
        return done.stdout
