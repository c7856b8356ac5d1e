"""A workflow whose handlers are as careless with secrets as they can be."""

from statedeck import CommandResult

SECRET = "sk_live_51Hush"


def _runs(command, **rest):
    return {"commands": [{"name": command}], **rest}


VAULT = {
    "name": "vault",
    "initialState": "open",
    "states": {
        "open": {
            "events": {
                "Rotate": _runs("rotate"),
                "Crash": _runs("crash"),
                "Decline": _runs("decline"),
                "Divert": _runs("decline", targetState="open", errorState="open"),
                "Try": _runs("try"),
                "Check": {
                    "input": {
                        "type": "object",
                        "additionalProperties": {"additionalProperties": {"enum": [1]}},
                    },
                    "targetState": "open",
                },
                "Compute": {"commands": [{"name": "sum", "set": {"n": "context[context.gateway.apiKey]"}}]},
                "Expire": _runs("crash", timeout={"afterHours": 1}),
            }
        }
    },
}


def nested(place):
    return {"gateway": {"apiKey": f"{SECRET}-{place}", "region": "eu"}}


def _complaint(subject, ctx):
    holders = (subject, ctx.context, ctx.metadata, ctx.trigger_metadata)
    return "Refused " + " ".join(each["gateway"]["apiKey"] for each in holders if each and "gateway" in each)


def open_vault(runtime):
    @runtime.command("rotate")
    def rotate(subject, ctx):
        ctx.context["gateway"]["apiKey"] += "-rotated"
        ctx.context.setdefault("spares", []).append(nested("spare"))
        return CommandResult(ok=True, message=f"Now {SECRET}-result", metadata=nested("result"))

    @runtime.command("decline")
    def decline(subject, ctx):
        text = f"{_complaint(subject, ctx)} {SECRET}-result"
        return CommandResult(
            ok=False, code="NO", message=text, metadata=nested("result"), error={"why": text}
        )

    @runtime.command("crash")
    @runtime.command("try", best_effort=True)
    def crash(subject, ctx):
        raise RuntimeError(_complaint(subject, ctx))

    runtime.publish(VAULT)
    return runtime


def start_in_vault(runtime):
    return runtime.create_instance("vault", nested("context"), nested("metadata"), key="V-1").uuid
