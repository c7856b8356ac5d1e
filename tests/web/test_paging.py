"""The lists on an instance's page lead to their older entries, and back."""

import pytest

from tests.runtime.support import accepts, step, workflow
from tests.web.support import words


@pytest.mark.parametrize(("pager", "back"), [("history-pages", "Newer"), ("execution-pages", "Newest")])
def test_a_list_links_only_to_pages_that_exist(client, runtime, monkeypatch, pager, back):
    monkeypatch.setattr("statedeck.operations.instances.timeline.PAGE_SIZE", 2)
    monkeypatch.setattr("statedeck_web.views.instance._MOST_EXECUTIONS", 2)
    runtime.publish(workflow({"open": accepts(Touch=step(to="open"))}, name="paged"))
    uuid = runtime.create_instance("paged").uuid
    url = f"/instances/{uuid}"

    def links(url):
        return {words(each): each.get("href") for each in client.page(url).all(f"nav[@id='{pager}']/a")}

    assert client.page(url).all(f"nav[@id='{pager}']") == []
    for key in "abcde":
        runtime.enqueue_event(uuid, "Touch", idempotency_key=key)
        runtime.process_pending_executions()

    first = links(url)
    second = links(first["Older"])
    assert (list(first), list(second), list(links(second["Older"]))) == (["Older"], [back, "Older"], [back])
    assert second[back] == url
