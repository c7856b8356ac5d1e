"""A request that is sent twice acts once, and gets the same answer both times.

A program names its request with the header `Idempotency-Key`, as in the IETF draft. A page names it with
the field `form_key`, which `ui.csrf()` puts in every form. There the key counts together with all the other
fields, so a form that was edited is a new request. Views need do nothing for either.
"""

import hashlib
import logging
import re
import secrets
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import msgspec
from flask import Response, current_app, g, request, session
from flask.json.tag import TaggedJSONSerializer
from werkzeug.exceptions import BadRequest

from statedeck import WorkflowError
from statedeck.operations.access.answers import LEASE, KeyedRequest, StillRunningError
from statedeck_web import access
from statedeck_web.mount import current_runtime

log = logging.getLogger("statedeck")
V = TypeVar("V", bound=Callable[..., Any])

HEADER, LONGEST_KEY = "Idempotency-Key", 255
_KEPT = timedelta(hours=24)
# The designer answers each edit with a whole page, which can be large.
_LARGE_PAGE_BYTES, _LARGE_PAGE_KEPT = 200_000, timedelta(hours=1)
# A browser shows only the answer to the second click, so that one waits. Each waiter holds a thread.
_WAITING_PLACES, _WAIT_SECONDS, _PAUSE_SECONDS = threading.Semaphore(8), 30, 0.05
_SESSION = TaggedJSONSerializer()  # As in the cookie, so that a notice with a link stays markup.


class _Answer(msgspec.Struct):
    """With what the request changed in the session, such as a notice for the next page or a sign-in."""

    status: int
    headers: list[tuple[str, str]]
    body: bytes
    session_set: str
    session_removed: list[str]


class _Claim:
    """Keeps the key while the view runs, however long that takes."""

    def __init__(self, keyed: KeyedRequest) -> None:
        self.keyed = keyed
        self.session_before = dict(session)
        self.ended = threading.Event()
        threading.Thread(target=self._renew, name="statedeck-request-lease", daemon=True).start()

    def _renew(self) -> None:
        while not self.ended.wait(LEASE.total_seconds() / 3):
            try:
                self.keyed.renew_lease()
            except WorkflowError as error:
                log.warning("The lease on a request's key could not be renewed: %s", error)


def has_receipts(view: V) -> V:
    """Declares that a view recognises repeats by itself, with a receipt that commits with its action."""
    vars(view)["statedeck_has_receipts"] = True
    return view


def replaces_session(view: V) -> V:
    """Declares that a repeat may come with a session that the first try has ended.

    It is answered whoever is asking, so an answer that opens anything needs a password in its form.
    """
    vars(view)["statedeck_replaces_session"] = True
    return view


def new_form_key() -> str:
    return secrets.token_urlsafe(16)


def header_key() -> str | None:
    """The request's `Idempotency-Key`. The draft puts it in quotes, and most clients do not."""
    if (given := request.headers.get(HEADER)) is None:
        return None
    quoted = re.fullmatch(r'"(.*)"', given := given.strip())
    key = re.sub(r"\\(.)", r"\1", quoted[1]) if quoted else given
    if not (0 < len(key) <= LONGEST_KEY and key.isascii() and key.isprintable()):
        raise BadRequest(f"The header {HEADER} must have from 1 to {LONGEST_KEY} printable ASCII characters.")
    return key


def answer_without_session() -> Response | None:
    """For a visitor who is not signed in, the answer to the form that ended their session."""
    if _is_declared("statedeck_replaces_session") and (keyed := _keyed_request()):
        return _replay(_in_turn(keyed.earlier_answer))
    return None


def answer_or_claim() -> Response | None:
    """Before the view: the first try's answer, if this is a repeat."""
    if (keyed := _keyed_request()) is None:
        return None
    if (answer := _in_turn(keyed.claim)) is None:
        g.statedeck_claim = _Claim(keyed)
    return _replay(answer)


def store_answer(response: Response) -> Response:
    if (claim := g.get("statedeck_claim")) is None:
        return response
    response.direct_passthrough = False  # Or a file could not be read.
    before, body, has_failed = claim.session_before, response.get_data(), response.status_code >= 400
    changed = {name: value for name, value in session.items() if before.get(name) != value}
    removed = [name for name in before if name not in session]
    answer = _Answer(response.status_code, list(response.headers), body, _SESSION.dumps(changed), removed)
    is_large_page = len(body) > _LARGE_PAGE_BYTES and not access.is_api_request()
    keep_for = LEASE if has_failed else _LARGE_PAGE_KEPT if is_large_page else _KEPT
    try:
        claim.keyed.store_answer(msgspec.json.encode(answer), has_failed=has_failed, keep_for=keep_for)
    except WorkflowError as error:  # The view has acted, and its caller must hear so.
        log.error("The answer to a request could not be kept for a repeat: %s", error)
    return response


def end_claim(_error: BaseException | None) -> None:
    if claim := g.pop("statedeck_claim", None):
        claim.ended.set()


def _is_declared(mark: str) -> bool:
    return mark in vars(current_app.view_functions[request.endpoint or ""])


def _keyed_request() -> KeyedRequest | None:
    if request.method in access.SAFE_METHODS:
        return None
    given = header_key() if access.is_api_request() else request.form.get("form_key")
    if not given or _is_declared("statedeck_has_receipts"):
        return None
    principal = None if _is_declared("statedeck_replaces_session") else access.current_principal()
    if access.is_api_request():
        content = _digest(request.method, request.full_path, request.get_data())
        # A program's key may be easy to guess. Its token or session is not, and is not in the database.
        key = [given, access.bearer_token() or session.get("statedeck_session")]
    else:
        content = _digest(request.full_path, "HX-Request" in request.headers, _form_content())
        key = [given, content.hex()]
    return KeyedRequest(current_runtime(), _digest(current_app.secret_key, principal, key), content)


def _form_content() -> list[object]:
    fields: list[object] = [field for field in request.form.items(multi=True) if field[0] != "csrf_token"]
    for name, upload in request.files.items(multi=True):
        fields.append((name, upload.filename, upload.read()))
        upload.seek(0)
    return fields


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).digest()


def _in_turn(look: Callable[[], bytes | None]) -> bytes | None:
    """A form waits for a first try that is still running. A program is told to come back."""
    has_place = False
    deadline = time.monotonic() + _WAIT_SECONDS
    try:
        while True:
            try:
                return look()
            except StillRunningError:
                may_wait = not access.is_api_request() and time.monotonic() < deadline
                if not (may_wait and (has_place := has_place or _WAITING_PLACES.acquire(blocking=False))):
                    raise
            time.sleep(_PAUSE_SECONDS)
    finally:
        if has_place:
            _WAITING_PLACES.release()


def _replay(stored: bytes | None) -> Response | None:
    if stored is None:
        return None
    answer = msgspec.json.decode(stored, type=_Answer)
    session.update(_SESSION.loads(answer.session_set))
    for name in answer.session_removed:
        session.pop(name, None)
    return Response(answer.body, answer.status, [*answer.headers, ("Idempotent-Replayed", "true")])
