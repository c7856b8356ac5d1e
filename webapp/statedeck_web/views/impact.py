"""What publishing a draft would change, and the records that a replay reads."""

from flask import Blueprint, Response, request

from statedeck.operations.authoring.impact import impact_of
from statedeck.operations.authoring.publishing import review_draft
from statedeck.operations.authoring.recent_runs import download_unmatched
from statedeck.operations.authoring.simulating import runnable
from statedeck.operations.instances.operator_actions import existing
from statedeck.operations.reporting.documents import to_json
from statedeck.replay.records import export_record
from statedeck_web.access import caller, requires
from statedeck_web.designer.address import Address, open_draft
from statedeck_web.mount import current_mount, current_runtime
from statedeck_web.rendering import download, render_template, streamed_download

pages = Blueprint("impact", __name__)


@pages.get("/drafts/<draft_id>/impact")
@requires("author")
def report(draft_id: str) -> str:
    """A fragment, since it may take seconds."""
    runtime, draft, template = current_runtime(), open_draft(draft_id), "statedeck/designer/_impact.html"
    if request.args.get("revision", draft.revision) != draft.revision:
        return render_template(template, impact=None)
    review, is_mine = review_draft(runtime, draft), draft.owner == caller().name and not draft.ending
    return render_template(
        template,
        address=Address.of(draft),
        review=review,
        impact=impact_of(runtime, draft, current_mount().counts.of(review.definition.name)),
        can_publish=is_mine and not (review.clash or runtime.handlers.missing_for(review.definition)),
    )


@pages.get("/drafts/<draft_id>/impact/runs.csv")
@requires("author")
def runs(draft_id: str) -> Response:
    pieces = download_unmatched(current_runtime(), runnable(open_draft(draft_id)), "csv")
    return streamed_download(pieces, "replayed-runs", "csv")


@pages.get("/instances/<uuid>/record.json")
@requires("viewer")
def record(uuid: str) -> Response:
    instance = existing(current_runtime(), uuid)
    text = to_json(export_record(current_runtime(), uuid), indent=2)
    return download(text.encode(), instance.key or instance.uuid, "record.json", "application/json")
