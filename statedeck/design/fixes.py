"""The obvious ways to mend a finding, as edits."""

from typing import Any, NamedTuple

from statedeck.definition import Finding
from statedeck.design import document as doc
from statedeck.design import edits
from statedeck.text import Location, name_fault, quote


class Fix(NamedTuple):
    label: str
    edit: edits.Edit


def fixes_for(finding: Finding, document: Any) -> list[Fix]:
    at, better = finding.location, finding.suggestion
    value = doc.value_at(document, at)
    match finding.code:
        case "unknown-state":
            use = [Fix(f"Use {quote(better)}", edits.Set(at, better))] if better else []
            return (
                use
                if name_fault(value)
                else [*use, Fix("Create it", edits.AddState(value, edits.home_beside(document, at)))]
            )
        case "unknown-key":
            is_free = better is not None and not doc.exists(document, (*at[:-1], better))
            use = [Fix(f"Use {quote(better)}", edits.Rename(at, str(better)))] if is_free else []
            return [*use, Fix("Remove it", edits.Remove(at))]
        case "unknown-handler" if better:
            return [Fix(f"Use {quote(better)}", edits.Set((*at, "name"), better))]
        case "unknown-value" | "unknown-workflow" if better:
            return [Fix(f"Use {quote(better)}", edits.Set(at, better))]
        case "unknown-name" | "unknown-field" | "mixed-types" if better:
            # A guard that is named after its condition goes on being so.
            is_guard = at[-2:] == ("guard", "when")
            return [
                Fix(f"Write {better}", edits.SetGuard(at[:-1], better) if is_guard else edits.Set(at, better))
            ]
        case "crossed-bounds" if better:
            return [Fix("Swap them", edits.SwapLimits(at, better))]
        case "mislabelled-body":
            return _body_fixes(at[:-1], better, document)
        case "bare-schedule":
            return [Fix("Rewrite it", edits.Set(at, {"cron": value}))]
        case "missing-key" if at == ("initialState",) and (states := doc.members(document, ("states",))):
            first = next(iter(states))
            return [Fix(f"Start in {quote(first)}", edits.Set(at, first))]
        case "bare-handler":
            return [Fix("Rewrite it", edits.Set(at, {"name": value}))]
        case "quoted-number":
            return [Fix("Make it a number", edits.Write(at, value, "number"))]
        case "does-nothing":
            return [Fix("Delete the event", edits.Remove(at))]
        case "unreachable":
            return [Fix("Delete the state", edits.DeleteState(str(doc.state_of(at)[-1])))]
        case "open-children":
            ends = {"Terminate them": "terminate", "Leave them running": "leave"}
            return [Fix(label, edits.Set((*at, "onParentEnd"), end)) for label, end in ends.items()]
        case "dead-branch" if at[-2:-1] in (("branches",), ("always",)):
            return [Fix("Remove the branch", edits.Remove(at))]
    return []


def _body_fixes(call: Location, kind: str | None, document: Any) -> list[Fix]:
    headers = (*call, "headers")
    labels = [name for name in doc.members(document, headers) if name.lower() == "content-type"]
    fixes = [Fix("Remove the header", edits.Remove((*headers, name))) for name in labels]
    if kind == "text":
        return [Fix("Send it as text", edits.ChangeBody(call, "text")), *fixes]
    has_fields = kind == "form" and doc.members(document, (*call, "json"))
    return [Fix("Send it as a form", edits.ChangeBody(call, "form")), *fixes] if has_fields else fixes
