"""How a call reads on an instance's page."""

from statedeck_web import create_app
from tests.http.support import calling, reply
from tests.web.support import browser_on


def test_the_journal_and_history_show_each_status_and_a_refusals_body(
    open_runtime, sqlite_url, service, settings
):
    runtime = open_runtime(sqlite_url, **settings)
    runtime.publish(calling({"url": service.url}, {"url": service.url}))
    service.answers = [reply(201), reply(402, {"why": "No funds", "token": "tok-123456"})]
    uuid = runtime.create_instance("order").uuid
    execution = runtime.enqueue_event(uuid, "Call", idempotency_key="once").uuid
    runtime.process_pending_executions(), runtime.process_pending_executions()

    page = browser_on(create_app(runtime, open_to_hosts=[])).page(f"/instances/{uuid}?execution={execution}")

    assert page.text("execution-status") == "took its error route"
    for text in (page.text("journal"), page.text("history")):
        assert "call ok HTTP 201" in text and "call failed HTTP 402" in text
        assert 'It answered {"why":"No funds","token":"••••"}' in text
