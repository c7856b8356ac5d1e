"""Each limit is tried far over and right at it, with memory and processor time capped."""

from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from http.client import HTTPConnection

import pytest

from statedeck import limits
from tests.limits import cases
from tests.limits.capped import capped
from tests.support.server import Server

# Several times what any case needs, so that only a change in how a cost grows can fail them.
TO_REFUSE = {"seconds": 15, "megabytes": 600}
TO_WORK = {"seconds": 40, "megabytes": 600}


@pytest.mark.parametrize(
    ("limit", "interface"),
    [
        pytest.param(limit, interface, id=f"{limit.attempt.__name__}-{interface.__name__}")
        for limit in cases.LIMITS
        for interface in limit.interfaces
    ],
)
def test_input_past_a_limit_is_refused_by_name_and_input_at_it_works(limit, interface, sqlite_url, tmp_path):
    def refusal(size, caps):
        return capped(cases.refusal, interface, limit.attempt, size, sqlite_url, tmp_path, **caps)

    assert limit.words in refusal(limit.far_over, TO_REFUSE)
    assert refusal(limit.most, TO_WORK) is None


def test_the_real_server_names_the_limit_of_a_request_that_is_far_over_it(tmp_path):
    """It answers from the headers alone, so the terabyte need not be sent."""
    with (
        Server(tmp_path, "--no-auth", "--no-worker") as server,
        closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as connection,
    ):
        connection.request("POST", "/api/workflows", headers={"Content-Length": str(2**40)})
        answer = connection.getresponse()

        assert answer.status == 413
        assert "limit of 8 MB" in answer.read().decode()


def test_the_caps_stop_a_process_that_passes_them():
    with pytest.raises(MemoryError):
        capped(bytearray, 700 * limits.MEGABYTE, **TO_REFUSE)
    with pytest.raises(BrokenProcessPool):
        capped(sum, range(10**12), seconds=1, megabytes=600)
