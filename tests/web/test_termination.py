"""Terminating an instance over the API and from its page."""

from tests.web.support import on_both_databases, words

pytestmark = on_both_databases


def test_the_api_terminates_once_and_then_refuses_events(client, runtime, order):
    url = f"/api/workflows/{order}"

    stale = client.post(f"{url}/terminate", json={"expectedVersion": 7})
    ended = client.post(f"{url}/terminate", json={"reason": "Ordered twice"})

    assert (stale.status_code, ended.status_code, ended.json["terminated"]) == (409, 201, True)
    (entry,) = runtime.store.get_audit(order, 10)
    assert (entry.action, entry.actor, entry.reason) == ("terminate", "local", "Ordered twice")
    for refused in (client.post(f"{url}/terminate"), client.post(f"{url}/events/Pay")):
        assert (refused.status_code, "was terminated" in refused.text) == (409, True)
    assert client.get(f"{url}/events").json == []


def test_its_page_terminates_it_and_a_second_tab_is_told(client, runtime, order):
    first, second = (client.page(f"/instances/{order}") for _ in range(2))

    done = client.press(first, "Terminate the instance", reason="Ordered twice")
    again = client.press(second, "Terminate the instance")

    assert "The instance was terminated." in done.text and "Ordered twice" in done.text
    assert "Terminating was refused" in again.text
    assert "Terminate the instance" not in words(client.page(f"/instances/{order}").root)


def test_it_is_listed_as_finished(client, runtime, order):
    runtime.terminate_instance(order)

    def listed(status):
        found = client.get("/api/instances", query_string={"status": status}).json
        return [each["uuid"] for each in found["items"]]

    assert (listed("finished"), listed("active")) == ([order], [])
