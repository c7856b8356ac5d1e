"""The obvious ways to mend a finding, as edits."""

from typing import Any, NamedTuple

from statedeck.definition import Finding
from statedeck.design import document as doc
from statedeck.design import edits, family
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
        case "duplicate-state":
            name = doc.free_name(".".join(map(str, at[-3::2])), doc.state_places(document))
            return [Fix(f"Rename it to {quote(name)}", edits.Rename(at, name))]
        case "misplaced-key" | "idle-key" | "clashing-targets":
            return [Fix("Remove it", edits.Remove(at))]
        case "outside-parent":
            return [Fix("Remove it", edits.Remove(at)), *_move_inside(at, value, document)]
        case "never-done" if lacking := _without_final(at[:-1], document):
            name = doc.free_name(f"{lacking[-1]} done", doc.state_places(document))
            return [
                Fix(
                    f"Add a final state to {quote(lacking[-1])}",
                    edits.AddState(name, str(lacking[-1]), "final"),
                )
            ]
        case "no-end" if at[2:] and set(doc.members(document, at)) <= {"description", "metadata", "context"}:
            return [Fix("Make it final", edits.SetKind(str(at[-1]), "final"))]
        case "nested-end":
            return [Fix("Move it to the top level", edits.MoveState(str(at[-1])))]
        case "open-children":
            ends = {"Terminate them": "terminate", "Leave them running": "leave"}
            return [Fix(label, edits.Set((*at, "onParentEnd"), end)) for label, end in ends.items()]
        case "dead-branch" if at[-2:-1] in (("branches",), ("always",)):
            return [Fix("Remove the branch", edits.Remove(at))]
    return []


def _move_inside(at: Location, name: str, document: Any) -> list[Fix]:
    """`at` is a parent's initial state, or the target of one of its history states."""
    state = doc.state_of(at)
    parent = state[:-2] if family.is_history(document, state) else state
    is_around_it = name in parent[1::2]
    return [] if is_around_it else [Fix(f"Move {quote(name)} inside", edits.MoveState(name, str(parent[-1])))]


def _without_final(at: Location, document: Any) -> Location | None:
    """The parent, or the first of its regions, that has no final state."""
    children = [(*at, "states", name) for name in family.children_of(document, at)]
    if family.is_parallel(document, at):
        return next(filter(None, (_without_final(each, document) for each in children)), None)
    return None if any(doc.value_at(document, (*each, "final")) for each in (at, *children)) else at


def _body_fixes(call: Location, kind: str | None, document: Any) -> list[Fix]:
    headers = (*call, "headers")
    labels = [name for name in doc.members(document, headers) if name.lower() == "content-type"]
    fixes = [Fix("Remove the header", edits.Remove((*headers, name))) for name in labels]
    if kind == "text":
        return [Fix("Send it as text", edits.ChangeBody(call, "text")), *fixes]
    has_fields = kind == "form" and doc.members(document, (*call, "json"))
    return [Fix("Send it as a form", edits.ChangeBody(call, "form")), *fixes] if has_fields else fixes
