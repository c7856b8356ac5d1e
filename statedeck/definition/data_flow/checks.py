"""Checks each expression against the forms, and against what can have been written before it."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from statedeck.data import JsonObject
from statedeck.definition.command_fields import TEMPLATE_KINDS
from statedeck.definition.command_types import fields_in
from statedeck.definition.data_flow import schemas
from statedeck.definition.data_flow.bare_names import not_kept
from statedeck.definition.data_flow.flow import Flow, Place, Step
from statedeck.definition.data_flow.inference import BOOLEAN, LIST, TEXT, Inference, Read
from statedeck.definition.data_flow.near_names import misspelt
from statedeck.definition.data_flow.rewriting import in_template, literal, path_to, replaced, texts_in
from statedeck.definition.model import Definition
from statedeck.definition.templates import parse_template
from statedeck.findings import Finding, ValidationResult
from statedeck.text import Location, nearest, quote, quote_all

# A doubtful name is compared with every known one, so only so many are.
_MOST_NAMES_COMPARED = 200
_MOST_FINDINGS = 200


class _Use(NamedTuple):
    """An expression where it stands. `template` is the text around it, if there is any."""

    at: Location
    place: Place
    inference: Inference
    template: str | None

    @property
    def handler(self) -> Location:
        return self.at[: -len(self.place.in_command) or -1]


class _Doubt(NamedTuple):
    code: str
    message: str
    fix: Mapping[ast.expr, str] | None = None
    fails: bool = False


def data_findings(definition: Definition) -> ValidationResult:
    """An error is for what fails whenever it is worked out, whatever the instance was started with."""
    result, check = ValidationResult([], []), _Check(definition)
    for use, doubt in islice(check.doubts(), _MOST_FINDINGS):
        expression = use.inference.expression
        is_sure = use.place.has_own_form and expression.names - {"now"} == {"subject"}
        finding = Finding(use.at, doubt.message, code=doubt.code, suggestion=_corrected(use, doubt))
        findings = result.errors if doubt.fails and is_sure else result.warnings
        findings.extend([] if finding in findings else [finding])
    return result


def _corrected(use: _Use, doubt: _Doubt) -> str | None:
    if doubt.fix is None:
        return None
    text = use.inference.expression.text
    meant = replaced(text, doubt.fix)
    return in_template(use.template, lambda each: meant if each == text else each) if use.template else meant


class _Check:
    def __init__(self, definition: Definition) -> None:
        self.flow = Flow(definition)
        self._near_keys: dict[str, str | None] = {}
        self._given_at_start: dict[str, bool] = {}

    def doubts(self) -> Iterator[tuple[_Use, _Doubt]]:
        for use in self._uses:
            for read in use.inference.reads:
                doubt = self._of_key(use, read) if _is_of(read, "context") else _of_field(use, read)
                if doubt is None and not use.inference.mismatches:  # Those are to be mended first.
                    doubt = self._of_optional(use, read)
                if doubt is not None:
                    yield use, doubt
            for each in use.inference.mismatches:
                yield use, _Doubt("mixed-types", each.message, each.fix, each.fails)

    @cached_property
    def _uses(self) -> list[_Use]:
        steps = [step for step in self.flow.steps.values() if step.expressions]
        document = self.flow.definition.to_dict() if steps else {}
        uses: list[_Use] = []
        for step in steps:
            body: Any = document
            for key in step.at:
                body = body[str(key)]
            for at, text, wanted in _texts_of(body, step.at):
                uses += self._uses_at(at, text, wanted)
        return uses

    def _uses_at(self, at: Location, text: str, wanted: JsonObject | None) -> Iterator[_Use]:
        flow, place = self.flow, self.flow.place(at)
        assert place is not None
        parse = place.step.expressions.__getitem__
        for expression in parse_template(text, parse).expressions if wanted is None else [parse(text)]:
            names = {"subject": flow.subject_at(place)}
            if "context" in expression.names and not flow.may_follow_python(place):
                names["context"] = schemas.open_object(flow.written)
            inference = Inference(expression, names)
            if wanted:
                inference.expect(expression.tree, inference.result, wanted, quote(at[-1]))
            yield _Use(at, place, inference, text if wanted is None else None)

    def _of_key(self, use: _Use, read: Read) -> _Doubt | None:
        flow, place, key = self.flow, use.place, read.key
        if key not in flow.written and (near := self._near_key(key)):
            message = f"Nothing in this workflow writes {quote(key)}. Did you mean {quote(near)}?"
            return _Doubt("unknown-field", message, _renamed(use, read, near))
        if use.inference.is_tested(read) or not self._stands_for_a_form(use, key):
            return None
        if flow.may_follow_python(place) or flow.may_be_written(key, place) or self._is_given_at_start(key):
            return None
        unwritten = f"Nothing writes {use.inference.shown(read.node)} before this."
        if place.step.transition.save_as == key:
            message = f'{unwritten} A guard is asked before "saveAs" keeps the form, so write subject.'
            return _Doubt("unknown-field", message, {read.node: "subject"})
        if schemas.field_of(flow.subject_at(place), key) is not None:
            path = path_to("subject", key)
            return _Doubt(
                "unknown-field", f"{unwritten} For the field of the form, write {path}.", {read.node: path}
            )
        event = flow.earlier_form_with(key, place)
        assert event is not None
        if event.save_as is None:
            return _Doubt("unknown-field", f"{unwritten} {not_kept(key, event.name)}")
        path = path_to(path_to("context", event.save_as), key)
        message = f"{unwritten} For the field that {quote(event.name)} kept, write {path}."
        return _Doubt("unknown-field", message, {read.node: path})

    def _of_optional(self, use: _Use, read: Read) -> _Doubt | None:
        """A kept form cannot be filled in again, so an instance that left the field empty is stuck here."""
        step, form = use.place.step, read.owner_schema
        keeper = self._keepers.get(id(form))
        if keeper is None or _is_of(read, "subject") or read.key in form.get("required", ()):
            return None
        # If the event that keeps the form reads the field, it has failed without it, and so kept nothing.
        if (
            keeper is step
            or (keeper, read.key, False) in self._asked
            or (step, read.key, True) in self._asked
        ):
            return None
        fallback = f"get({use.inference.shown(read.owner)}, {literal(read.key)}, …)"
        return _Doubt(
            "optional-field",
            f"{quote(read.key)} is optional in the form of {quote(keeper.transition.name)}, and this fails "
            f"wherever it was left empty. Make it required, or say what to use then: {fallback}.",
        )

    @cached_property
    def _keepers(self) -> dict[int, Step]:
        """The events that keep a form, by the identity of that form."""
        return {
            id(each.form): each
            for each in self.flow.steps.values()
            if each.transition.save_as and schemas.lists_its_fields(each.form)
        }

    @cached_property
    def _asked(self) -> set[tuple[Step, str, bool]]:
        """Each key that a step reads of a kept form, and whether it tests for it."""
        reads = ((use, read) for use in self._uses for read in use.inference.reads)
        return {
            (use.place.step, read.key, use.inference.is_tested(read))
            for use, read in reads
            if id(read.owner_schema) in self._keepers
        }

    def _near_key(self, key: str) -> str | None:
        if key not in self._near_keys and len(self._near_keys) < _MOST_NAMES_COMPARED:
            self._near_keys[key] = misspelt(key, self.flow.written)
        return self._near_keys.get(key)

    def _stands_for_a_form(self, use: _Use, key: str) -> bool:
        """Whether a form, here or earlier, suggests that this key of the context is a mistake."""
        flow, place = self.flow, use.place
        if place.part == "guard" and place.step.transition.save_as == key:
            return True
        if schemas.field_of(flow.subject_at(place), key) is not None:
            return (use.handler, key) not in self._fields_read  # Whoever reads both knows the difference.
        return flow.earlier_form_with(key, place) is not None

    @cached_property
    def _fields_read(self) -> set[tuple[Location, str]]:
        return {(use.handler, read.key) for use, read in self._reads_of("subject")}

    def _is_given_at_start(self, key: str) -> bool:
        """Whether it is relied on before any write, somewhere with no form to blame."""
        if key not in self._given_at_start:
            self._given_at_start[key] = any(
                not self._stands_for_a_form(use, key) and not self.flow.may_be_written(key, use.place)
                for use in self._relying_on[key]
            )
        return self._given_at_start[key]

    @cached_property
    def _relying_on(self) -> dict[str, list[_Use]]:
        uses: dict[str, list[_Use]] = defaultdict(list)
        for use, read in self._reads_of("context"):
            uses[read.key] += [] if use.inference.is_tested(read) else [use]
        return uses

    def _reads_of(self, name: str) -> Iterator[tuple[_Use, Read]]:
        return ((use, read) for use in self._uses for read in use.inference.reads if _is_of(read, name))


def _is_of(read: Read, name: str) -> bool:
    return isinstance(read.owner, ast.Name) and read.owner.id == name


def _of_field(use: _Use, read: Read) -> _Doubt | None:
    form = read.owner_schema
    if not schemas.lists_its_fields(form) or schemas.field_of(form, read.key) is not None:
        return None
    fields = schemas.fields_of(form)
    near = nearest(read.key, fields, cutoff=0.7)
    owner = "The form" if _is_of(read, "subject") else use.inference.shown(read.owner)
    advice = f"Did you mean {quote(near)}?" if near else f"Its fields are {quote_all(fields)}."
    # With no required field, an event may come with no subject, and the application then loads its own.
    is_closed = form.get("additionalProperties") is False and bool(form.get("required"))
    return _Doubt(
        "unknown-field",
        f"{owner} has no field {quote(read.key)}. {advice}",
        _renamed(use, read, near) if near else None,
        fails=is_closed and not use.inference.is_tested(read),
    )


def _renamed(use: _Use, read: Read, key: str) -> dict[ast.expr, str]:
    if read.in_call is not None:
        return {read.in_call: literal(key)}
    return {read.node: path_to(use.inference.source(read.owner), key)}


def _texts_of(way: Any, at: Location) -> Iterator[tuple[Location, str, JsonObject | None]]:
    """Each expression of a transition or of branches with what it must give, and each template with None."""
    if isinstance(way, list):
        for index, branch in enumerate(way):
            yield from _texts_of(branch, (*at, index))
        return
    if "when" in way.get("guard", ()):
        yield (*at, "guard", "when"), way["guard"]["when"], BOOLEAN
    yield from _texts_of(way.get("branches", []), (*at, "branches"))
    if "at" in way.get("timeout", ()):
        yield (*at, "timeout", "at"), way["timeout"]["at"], TEXT
    for index, command in enumerate(way.get("commands", ())):
        for below, field, written in fields_in(command):
            if field.kind in ("expression", *TEMPLATE_KINDS):
                wanted = (
                    None if field.kind in TEMPLATE_KINDS else LIST if field.gives_items else schemas.UNKNOWN
                )
                texts = texts_in(written, (*at, "commands", index, *below))
                yield from ((place, text, wanted) for place, text in texts)
