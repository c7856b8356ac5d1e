"""What views and templates share for writing a response."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, timedelta
from io import BytesIO
from typing import Any, Literal, NamedTuple

from flask import Response, current_app, redirect, request, send_file, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from statedeck import text
from statedeck.operations.monitor.backlog import has_backlog
from statedeck.operations.monitor.health import MOST_OVERDUE_COUNTED, worker_health
from statedeck.operations.reporting.documents import format_time, to_json
from statedeck.operations.schedules import troubled_schedules
from statedeck.operations.search.downloads import MEDIA_TYPES, Format
from statedeck.principal import Role
from statedeck_web.access import current_principal, has_own_sign_in
from statedeck_web.headers import style_nonce
from statedeck_web.idempotency import new_form_key
from statedeck_web.mount import FILES, current_mount, current_runtime, host_site, link

_NOTICE_LENGTH = 600  # It may have to fit in a cookie.
# Not the app's: a host's Jinja settings, filters and context processors would change our pages.
_TEMPLATES = Environment(loader=FileSystemLoader(FILES / "templates"), autoescape=True, auto_reload=False)
_TEMPLATES.globals["request"] = request


class Notice(NamedTuple):
    """The answer to something that the user did."""

    kind: Literal["success", "warning", "danger"]
    title: str
    detail: str = ""


def is_htmx() -> bool:
    return "HX-Request" in request.headers


def render_template(template: str, /, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(template_helpers() | values)


def render_page(template: str, **values: Any) -> str:
    """A page with the navigation bar, which tells whether a worker is running."""
    values = answer_to_form() | values
    runtime = current_runtime()
    health = worker_health(runtime)
    return render_template(
        f"statedeck/{template}",
        health=health,
        site=host_site(),
        attention_total=current_mount().counts.attention_total() + len(troubled_schedules(runtime)),
        is_work_left=not health.running and has_backlog(runtime),
        most_overdue=MOST_OVERDUE_COUNTED,
        **values,
    )


def answer_to_form() -> dict[str, Any]:
    """For a page's template: whether it answers a form, and the notice that `go_to` left for it."""
    left = None if is_htmx() else session.pop("statedeck_notice", None)
    is_answer = left is not None or request.method == "POST"
    return {"is_answer": is_answer} | ({"notice": Notice(*left)} if left else {})


def go_to(url: str, notice: Notice | None = None) -> ResponseReturnValue:
    """Answers a form with another page."""
    short = notice and notice._replace(detail=text.shorten(notice.detail, _NOTICE_LENGTH))
    session["statedeck_notice"] = tuple(short or ())
    return ("", 200, {"HX-Redirect": url}) if is_htmx() else redirect(url, 303)


def json_response(document: object, status: int = 200) -> Response:
    return Response(to_json(document), status, mimetype="application/json")


def download(content: bytes, stem: str, suffix: str, media_type: str) -> Response:
    safe_stem = re.sub(r"[^\w-]+", "-", unicodedata.normalize("NFC", stem)).strip("-")[:80] or "workflow"
    return send_file(BytesIO(content), media_type, as_attachment=True, download_name=f"{safe_stem}.{suffix}")


def streamed_download(pieces: Iterator[bytes], stem: str, file_format: Format) -> Response:
    """`stem` is not escaped, so it must hold none of a user's text."""
    disposition = {"Content-Disposition": f"attachment; filename={stem}.{file_format}"}
    return Response(pieces, mimetype=MEDIA_TYPES[file_format], headers=disposition)


def this_page(**changes: object) -> str:
    """The current URL with some query values changed, and those set to None left out."""
    query = {key: value for key, value in request.args.items() if value and not key.startswith("_")}
    values: dict[str, Any] = query | changes | (request.view_args or {})
    values.pop("endpoint", None)  # Like those with an underscore, it is an argument of url_for.
    return url_for(request.endpoint or "", **values)


def _time(moment: datetime, style: Literal["relative", "countdown", "age", "clock"] = "relative") -> Markup:
    """The browser rewrites the text in the viewer's zone, and keeps it current."""
    tag = Markup('<time datetime="{}" data-style="{}" hx-morph-skip-children>{}</time>')
    return tag.format(format_time(moment), style, f"{moment:%Y-%m-%d %H:%M:%S} UTC")


def _count(number: int, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' if noun and number != 1 else ''}".rstrip()


def _can(role: Role) -> bool:
    principal = current_principal()
    return principal is not None and principal.can(role)


def template_helpers() -> dict[str, Any]:
    return {
        "principal": current_principal(),
        "has_sign_in": has_own_sign_in(),
        "is_demo": current_app.config.get("STATEDECK_DEMO", False),
        "server_now": format_time(current_runtime().now()),
        "can": _can,
        "count": _count,
        "csrf_token": generate_csrf,
        "form_key": new_form_key(),
        "json_text": to_json,
        "link": link,
        "moment": datetime.fromisoformat,
        "path_text": text.format_path,
        "shorten": text.shorten,
        "span": lambda seconds: text.format_duration(timedelta(seconds=seconds)),
        "style_nonce": style_nonce,
        "this_page": this_page,
        "time": _time,
    }
