"""`sys.exit()` in a handler is its failure, and ends neither a request nor the server."""

import json

from tests.serving.support import Site


def test_a_command_that_exits_is_answered_and_recorded_as_its_failure(tmp_path, sqlite_url):
    with Site(tmp_path, sqlite_url) as site:
        uuid = site.create("exiting")

        answer = site.send(uuid).answer()

        assert (answer.status, json.loads(answer.text)["statusCode"]) == (500, 500)
        assert "exit raised" in site.ask("GET", f"/instances/{uuid}").answer().text
        assert "sys.exit('no config')" in site.log()
        site.assert_all_else_goes_on()


def test_an_observer_that_exits_does_not_turn_a_committed_event_into_an_error(tmp_path, sqlite_url):
    with Site(tmp_path, sqlite_url) as site:
        assert site.send(site.create("observed")).answer().status == 201
        assert "sys.exit(3)" in site.log()
