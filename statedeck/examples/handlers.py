"""The examples' commands and guards. Each outcome follows from the data, so each can be tried at will."""

from typing import Any

from statedeck.engine import Context
from statedeck.records import CommandResult
from statedeck.runtime import Runtime

# Each seller, their bank, and how many payouts pass between theirs.
_SELLERS = [
    ("Birch & Co", "steady", 1),
    ("Kiln Works", "flaky", 1),
    ("Harbour Books", "steady", 2),
    ("Moss Supply", "northern", 3),
    ("Old Mill", "closed", 4),
    ("Paper Lantern", "steady", 1),
]


def _field(subject: Any, name: str) -> Any:
    return subject.get(name) if isinstance(subject, dict) else None


def charge(subject: Any, ctx: Context) -> CommandResult:
    """Charges the card on file. The card "declined" is declined, and the card "timeout" raises."""
    card = _field(subject, "card") or ctx.context.get("card")
    if card == "timeout":
        raise TimeoutError("The payment gateway did not answer.")
    ctx.context["charges"] = ctx.context.get("charges", 0) + 1
    if card == "declined":
        return CommandResult(ok=False, code="DECLINED", message="The card was declined.")
    ctx.context["chargeId"] = f"ch_{ctx.transition_uuid[-8:]}"
    return CommandResult(ok=True, code="CHARGED")


def refund(subject: Any, ctx: Context) -> CommandResult:
    """Gives back the last charge."""
    ctx.context["refunded"] = ctx.context.get("chargeId")
    return CommandResult(ok=True, code="REFUNDED")


def ship(subject: Any, ctx: Context) -> None:
    """Books a parcel, and saves its tracking number."""
    ctx.context["tracking"] = f"PKG-{ctx.transition_uuid[-6:].upper()}"


def notify(subject: Any, ctx: Context) -> None:
    """Counts one message of the kind that the command's metadata names as "message"."""
    sent = ctx.context.setdefault("messagesSent", {})
    kind = ctx.command_metadata.get("message", "update")
    sent[kind] = sent.get(kind, 0) + 1


def add_note(subject: Any, ctx: Context) -> CommandResult | None:
    """Appends the subject's "note" to the context's "notes"."""
    if not (note := _field(subject, "note")):
        return CommandResult(ok=False, code="NO_NOTE", message='Send a subject such as {"note": "Checked"}.')
    ctx.context.setdefault("notes", []).append(note)
    return None


def find_sellers(subject: Any, ctx: Context) -> None:
    """Writes who is owed money as "sellers", unless that is given. The minute decides who they are."""
    turn = ctx.now.minute // 5
    owed = [seller for number, seller in enumerate(_SELLERS) if (turn + number) % seller[2] == 0]
    found = [{"name": name, "amount": 40 + 15 * turn + len(name), "bank": bank} for name, bank, _ in owed]
    ctx.context["sellers"] = ctx.context.get("sellers") or found


def send_money(subject: Any, ctx: Context) -> CommandResult:
    """The bank "closed" refuses, and the bank "flaky" answers only a queued run's third attempt."""
    if ctx.context.get("bank") == "flaky" and (ctx.durable is None or ctx.durable.attempt < 3):
        raise ConnectionError("The bank did not answer.")
    if ctx.context.get("bank") == "closed":
        return CommandResult(ok=False, code="ACCOUNT_CLOSED", message="The seller's account is closed.")
    ctx.context["reference"] = f"TR-{ctx.instance_uuid[-6:].upper()}"
    return CommandResult(ok=True, code="SENT")


def within_limit(subject: Any, ctx: Context) -> bool:
    """Passes if the context's "amount" is at most the "limit" in the guard's metadata."""
    amount = ctx.context.get("amount", 0)
    return isinstance(amount, int | float) and amount <= ctx.command_metadata.get("limit", 0)


def register_handlers(runtime: Runtime) -> None:
    runtime.command("example.charge")(charge)
    runtime.command("example.refund")(refund)
    runtime.command("example.ship")(ship)
    runtime.command("example.notify", best_effort=True)(notify)
    runtime.command("example.addNote")(add_note)
    runtime.command("example.findSellers")(find_sellers)
    runtime.command("example.sendMoney")(send_money)
    runtime.guard("example.withinLimit")(within_limit)
