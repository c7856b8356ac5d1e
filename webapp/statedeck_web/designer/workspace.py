"""Renders the designer for a draft. Every change to a draft answers with this too."""

import inspect
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from typing import Any

import msgspec
from flask import request

from statedeck import Definition
from statedeck.definition import Inspection, inspect_source, known_at
from statedeck.definition.command_types import COMMAND_KEYS, command_types
from statedeck.definition.deadlines import read_deadline
from statedeck.definition.expressions import FUNCTIONS
from statedeck.definition.expressions.calendar import country_codes
from statedeck.definition.model import SECONDS_PER_TIMEOUT_FIELD, State
from statedeck.definition.moves import drawn_moves, moves_of
from statedeck.definition.occurrences import occurrences
from statedeck.definition.schedule import zone_names
from statedeck.definition.source import syntax_of
from statedeck.design import compare
from statedeck.design import document as doc
from statedeck.design.conditions import COMPARISONS, is_active
from statedeck.design.edits import home_beside, plain_arrows_into
from statedeck.design.family import names_within
from statedeck.diagram import Badge, Marks
from statedeck.operations.authoring.deployment_checks import workflow_names
from statedeck.operations.authoring.draft_merging import NewerVersions, merged_with, newer_versions
from statedeck.operations.authoring.drafts import Draft, Drafts
from statedeck.operations.authoring.exports import FORMATS
from statedeck.operations.authoring.publishing import can_run, exportable_formats, inspect_draft, review_draft
from statedeck.operations.schedules import progress_of
from statedeck.text import Location
from statedeck_web.access import caller
from statedeck_web.designer.address import Address
from statedeck_web.designer.catching_up import CatchUp, catch_up
from statedeck_web.designer.conflicts import shown_conflicts
from statedeck_web.designer.simulation import simulation_values
from statedeck_web.designer.tree import Node, Problem, problems_of
from statedeck_web.diagrams import pane_of, pane_of_changes
from statedeck_web.mount import current_mount, current_runtime
from statedeck_web.rendering import render_page

_NEXT_RUNS = 3


def render_workspace(draft: Draft, selection: Location | None = None, **extra: Any) -> str:
    """A request that changed the draft's text gives the `news` itself, since it knows what it found."""
    runtime, source = current_runtime(), draft.source
    inspection = inspect_draft(runtime, draft)
    document = source.data if isinstance(source.data, dict) and not source.errors else None
    address = Address.of(draft, selection)
    if news := extra["news"] if "news" in extra else _news_for_page(draft):
        address = replace(address, selection=news.follow(address.selection))
    while document is not None and not doc.exists(document, doc.resolve(document, address.selection)):
        # It was deleted, or undone.
        address = replace(address, selection=doc.owner_of(address.selection[:-1]))
    problems = problems_of(inspection.result, document)
    values = {
        "draft": draft,
        "address": address,
        "news": news,
        "is_mine": draft.owner == caller().name and not draft.ending,
        "other_drafts": [each for each in Drafts(runtime).named(draft.name) if each.id != draft.id],
        "newer": None if draft.ending else newer_versions(runtime, draft),
        "this_page": address.page,
        "result": inspection.result,
        "problems": problems,
        "formats": FORMATS,
        "exportable": exportable_formats(draft, inspection),
        "edit_json": lambda edit: msgspec.json.encode(edit).decode(),
        **extra,
    }
    if address.tab == "review" and values["newer"] and values["is_mine"] and document is not None:
        return render_page("designer/merge.html", **values, **_merge(draft, values["newer"]))
    if address.tab == "review":
        return render_page("designer/review.html", **values, **_review(draft, inspection))

    if address.tab == "simulate":
        shown = (
            simulation_values(draft, extra.get("run"), extra.get("results")) if can_run(inspection) else {}
        )
        return render_page("designer/simulate.html", **values | shown)

    drawn, is_outdated = _drawable(draft, inspection)
    if address.tab == "table":
        return render_page("designer/table.html", **values, moves=drawn_moves(drawn) if drawn else [])
    trouble = _trouble_by_state(problems)
    focus = str(address.selection[1]) if address.selection[:1] == ("states",) else None
    values |= {
        "pane": drawn and pane_of(drawn, _marks(drawn, address.selection, trouble), focus),
        "is_outdated": is_outdated,
    }
    if address.tab == "source":
        at = doc.resolve(document, address.selection)
        line = source.positions.get(at, (0, 0))[0] if at else 0
        return render_page("designer/source.html", **values, syntax=syntax_of(draft.text), line=line)
    return render_page(
        "designer/design.html",
        **values,
        root=None if document is None else Node.root(document, problems),
        drawn=drawn,
        places=doc.state_places(document),
        names_within=names_within,
        home_beside=home_beside,
        children_of=_children_of,
        collapsed=request.args.get("collapsed", "").split("\n"),
        read_deadline=read_deadline,
        countries=country_codes,
        is_active=is_active,
        trouble=trouble,
        plain_arrows_into=plain_arrows_into,
        command_help=_summaries({name: each.function for name, each in runtime.handlers.commands.items()}),
        guard_help=_summaries(runtime.handlers.guards),
        functions=FUNCTIONS,
        comparisons=COMPARISONS,
        known_at=known_at,
        units=SECONDS_PER_TIMEOUT_FIELD,
        command_types=command_types(),
        command_keys=COMMAND_KEYS,
        workflows=workflow_names(runtime),
        zones=lambda: zone_names().values(),
        next_runs=lambda schedule: islice(occurrences(schedule, runtime.now()), _NEXT_RUNS),
    )


def _news_for_page(draft: Draft) -> CatchUp | None:
    if not (revision := request.form.get("revision") or request.headers.get("X-Draft-Revision")):
        return None
    seen = Drafts(current_runtime()).as_of(draft, revision)
    return catch_up(seen, draft, seen.text if seen else None, draft)


def _drawable(draft: Draft, inspection: Inspection) -> tuple[Definition | None, bool]:
    """What to draw, and whether that comes from an earlier text because this one gives nothing."""
    if inspection.sound_part and inspection.sound_part.states:
        return inspection.sound_part, False
    earlier = None if draft.source.readable else Drafts(current_runtime()).last_drawable(draft)
    drawn = earlier and inspect_source(earlier).sound_part
    return (drawn, True) if drawn and drawn.states else (None, False)


def _children_of(drawn: Definition, parent: State) -> list[State]:
    """With its history states, in the order of the document."""
    return sorted(
        (drawn.states[name] for name in (*parent.children, *parent.histories)), key=attrgetter("order")
    )


def _trouble_by_state(problems: list[Problem]) -> dict[str, Badge]:
    in_states = [(str(at[-1]), p.is_error) for p in problems if (at := doc.state_of(p.finding.location))]
    failing = {state for state, is_error in in_states if is_error}
    totals = Counter(state for state, _ in in_states)
    return {
        state: Badge("!" if total == 1 else f"{total} !", tone="danger" if state in failing else "warning")
        for state, total in totals.items()
    }


def _marks(drawn: Definition, selection: Location, trouble: dict[str, Badge]) -> Marks:
    if not doc.is_event(selection):
        # In a crowded picture, the selected state's own arrows would be hard to follow.
        states = {str(state): "selected" for state in selection[1:]}
        pairs = ((move.source, move.target) for move in moves_of(drawn) if move.target)
        return Marks(states, {pair: "near" for pair in pairs if states.keys() & pair}, badges=trouble)
    moves = (move for move in moves_of(drawn) if doc.short(move.location) == selection)
    arrows = {(move.source, move.target): "selected" for move in moves if move.target}
    source = drawn.states.get(str(selection[1])) if selection[2:] else None
    at = (*source.location, *selection[2:]) if source else selection
    return Marks(arrows=arrows, labels={at: "selected"}, badges=trouble)


def _summaries(functions: Mapping[str, object]) -> dict[str, str]:
    """Each handler's name, with the first paragraph of its docstring."""
    return {
        name: " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
        if inspect.isroutine(function)
        else ""
        for name, function in sorted(functions.items())
    }


def _merge(draft: Draft, newer: NewerVersions) -> dict[str, Any]:
    return {
        "conflicts": shown_conflicts(merged_with(draft, newer).conflicts),
        "comparison": newer.base and compare(newer.base, newer.current),
    }


def _review(draft: Draft, inspection: Inspection) -> dict[str, Any]:
    if not can_run(inspection):
        return {"review": None}
    review = review_draft(current_runtime(), draft)
    definition, comparison = review.definition, review.comparison
    return {
        "review": review,
        "pane": pane_of_changes(definition, comparison) if comparison else pane_of(definition, Marks()),
        "missing": current_runtime().handlers.missing_for(definition),
        "pause": progress_of(current_runtime(), review.current).pause if review.current else None,
        "active": current_mount().counts.of(definition.name).total(active=True),
    }
