"""The obvious ways to mend a finding, as edits."""

from typing import Any, NamedTuple

from statedeck.definition import Finding
from statedeck.design import document as doc
from statedeck.design import edits
from statedeck.text import name_fault, quote


class Fix(NamedTuple):
    label: str
    edit: edits.Edit


def fixes_for(finding: Finding, document: Any) -> list[Fix]:
    at, better = finding.location, finding.suggestion
    value = doc.value_at(document, at)
    match finding.code:
        case "unknown-state":
            use = [Fix(f"Use {quote(better)}", edits.Set(at, better))] if better else []
            return use if name_fault(value) else [*use, Fix("Create it", edits.AddState(value))]
        case "unknown-key":
            is_free = better is not None and not doc.exists(document, (*at[:-1], better))
            use = [Fix(f"Use {quote(better)}", edits.Rename(at, str(better)))] if is_free else []
            return [*use, Fix("Remove it", edits.Remove(at))]
        case "unknown-handler" if better:
            return [Fix(f"Use {quote(better)}", edits.Set((*at, "name"), better))]
        case "unknown-value" | "unknown-workflow" if better:
            return [Fix(f"Use {quote(better)}", edits.Set(at, better))]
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
            return [Fix("Delete the state", edits.DeleteState(str(at[1])))]
        case "dead-branch" if at[-2:-1] == ("branches",):
            return [Fix("Remove the branch", edits.Remove(at))]
    return []
