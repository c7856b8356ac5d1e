"""Checks what stands in for Python: expressions, and a command type's config, by its fields."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from statedeck import limits
from statedeck.data import JsonObject, as_integer
from statedeck.definition.checker import Check, Checker, CheckStopped, quoted_number_code
from statedeck.definition.command_config import CommandConfig
from statedeck.definition.command_fields import Field
from statedeck.definition.expressions import ITEM, Expression, Fault, Scope, UnknownName, parse, without_data
from statedeck.definition.templates import parse_template
from statedeck.text import Location, describe_type, quote, quote_all, storable

Use = Callable[[Expression, Scope], object]


class BuiltInCheck(Checker, ABC):
    _expressions = 0
    _expressions_length = 0
    # The field that takes secrets, in the config being checked.
    _secrets_field: Field | None = None

    def _parse(self, text: str) -> Expression:
        self._expressions += 1
        # One that is too long is refused unread, in its own words.
        self._expressions_length += len(text) if len(text) <= limits.EXPRESSION_LENGTH else 0
        if self._expressions > limits.EXPRESSIONS:
            raise CheckStopped(f"The definition is over the limit of {limits.EXPRESSIONS:,} expressions.")
        if self._expressions_length > limits.EXPRESSIONS_LENGTH:
            raise CheckStopped(
                f"The expressions add up to over the limit of {limits.EXPRESSIONS_LENGTH:,} characters."
            )
        return parse(text)

    def _expression(self, text: Any, at: Location, use: Use, has_item: bool = False) -> str | None:
        if not self._is(str, "an expression written as text", text, at):
            return None
        try:
            _try_out(expression := self._parse(text), use, has_item)
            self._check_states_in(expression, text, at)
        except Fault as fault:
            self._report_fault(at, fault)
            return None
        return str(text)

    @abstractmethod
    def _check_states_in(self, expression: Expression, written: str, at: Location) -> None:
        """`written` is the expression's text, or the template around it."""

    def _report_fault(self, at: Location, fault: Fault) -> None:
        self._report(at, str(fault), "unknown-name" if isinstance(fault, UnknownName) else "")

    def _config(self, command_type: type[CommandConfig], written: Any, at: Location) -> Any:
        fields = command_type.config_fields()
        self._secrets_field = next((each for each in fields if each.takes_secrets), None)
        if fields and fields[0].is_whole:
            return self._field(fields[0], False, written, at)
        has_items = isinstance(written, dict) and any(
            each.gives_items and each.key in written for each in fields
        )
        checks: dict[str, Check] = {each.key: partial(self._field, each, has_items) for each in fields}
        required = {each.key: each.stand_in for each in fields if each.is_required}
        sound = self._object(written, at, checks, required)
        if sound is None:
            return None
        if len(bodies := [each.key for each in fields if each.body and each.key in written]) > 1:
            noun = _with_article(command_type.about.noun).capitalize()
            self._report(at, f"{noun} has one body, but this has {quote_all(bodies)}. Keep one.")
        for error in command_type.shape_errors(written):
            self._add(replace(error, location=(*at, *error.location)))
        return required | sound

    def _field(self, field: Field, has_items: bool, written: Any, at: Location) -> Any:
        def one(value: Any, at: Location) -> Any:
            sound = self._value(field, has_items and field.reads_item, value, at)
            if sound is not None and field.check and (fault := field.check(field.read_one(sound))):
                self._report(at, fault)
                return None
            return sound

        if field.many == "map":
            return self._named(written, at, one)
        return self._list(written, at, one) if field.many else one(written, at)

    def _value(self, field: Field, has_item: bool, value: Any, at: Location) -> Any:
        value = value.strip() if field.trimmed and isinstance(value, str) else value
        match field.kind:
            case "text":
                return self._text(value, at)
            case "connection" | "context key" | "workflow":
                return self._name(value, at)
            case "choice":
                return self._choice(field, value, at)
            case "boolean":
                return self._boolean(value, at)
            case "integer" | "number" | "seconds":
                return self._number(field, value, at)
            case "expression":
                return self._expression(
                    value, at, _items if field.gives_items else Expression.value, has_item
                )
            case "template":
                return self._template(value, at, field.takes_secrets)
            case "json":
                return self._body(value, at)
            case "form":
                return self._form(value, at)

    def _choice(self, field: Field, text: Any, at: Location) -> str | JsonObject | None:
        naming = field.naming_key
        if naming is not None and isinstance(text, dict):
            return self._object(text, at, {naming: self._name}, [naming]) or None
        options = quote_all(field.choices) + (f' or {{"{naming}": a name}}' if naming else "")
        if not self._is(str, options if naming else "text", text, at):
            return None
        if (choice := field.choice_meant_by(text)) is None:
            message = f"{quote(text)} is not {_with_article(field.noun)}."
            self._unknown(at, "unknown-value", message, text, field.choices, f" Use {options}.")
        return choice

    def _number(self, field: Field, amount: Any, at: Location) -> float | None:
        is_number = isinstance(amount, int | float) and not isinstance(amount, bool)
        if field.kind == "seconds":
            if self._above_zero(amount, at) is None:
                return None
        elif not is_number or (field.kind == "integer" and as_integer(amount) is None):
            wanted = "a whole number" if field.kind == "integer" else "a number"
            given = amount if is_number else describe_type(amount)
            self._report(at, f"This must be {wanted}, not {given}.", quoted_number_code(amount))
            return None
        if field.most is not None and amount > field.most:
            over = (
                "longer than the limit of {} seconds" if field.kind == "seconds" else "over the limit of {:,}"
            )
            self._report(at, f"This is {over.format(field.most)}.")
            return None
        return amount if self._is_json or field.kind == "seconds" else None

    def _template(self, text: Any, at: Location, takes_secrets: bool = False) -> str | None:
        if not self._is(str, "text", text, at):
            return None
        try:
            template = parse_template(text, self._parse)
            for expression in template.expressions:
                _try_out(expression, Expression.value)
                self._check_states_in(expression, text, at)
        except Fault as fault:
            self._report_fault(at, fault)
            return None
        if template.secrets and not takes_secrets:
            message = "This kind of command takes no secret, since what it sends ends up in logs."
            if field := self._secrets_field:
                message = (
                    f"A secret is allowed only in {_with_article(field.entry.lower())}, since URLs and "
                    f"bodies end up in logs. Move it to {quote(field.key)}."
                )
            self._report(at, message)
            return None
        return template.text if storable(text) == text else None

    def _body(self, body: Any, at: Location) -> Any:
        """Nothing of it is sound if any of it is not."""
        if not self._is_json:
            return None
        errors_before = len(self.errors)
        self._texts_of_body(body, at)
        return body if len(self.errors) == errors_before else None

    def _texts_of_body(self, value: Any, at: Location) -> None:
        if isinstance(value, str):
            self._template(value, at)
        elif isinstance(value, dict | list):
            for key, member in value.items() if isinstance(value, dict) else enumerate(value):
                if "${" in str(key):
                    message = "A key cannot hold an expression. Make the whole object one, as in "
                    self._report((*at, key), message + '"${ {context.name: 1} }".')
                self._texts_of_body(member, (*at, key))

    def _form(self, form: Any, at: Location) -> JsonObject | None:
        """Nothing of it is sound if any of it is not."""
        errors_before = len(self.errors)
        self._named(form, at, self._form_field)
        return form if len(self.errors) == errors_before and self._is_json else None

    def _form_field(self, values: Any, at: Location) -> None:
        if "${" in str(at[-1]):
            self._report(at, "The name of a field cannot hold an expression.")
        elif isinstance(values, dict):
            nested = quote(f"{at[-1]}[key]")
            self._report(at, f"A form is flat. Give each value a field of its own, such as {nested}.")
        elif isinstance(values, list):
            self._list(values, at, self._form_value)
        else:
            self._form_value(values, at)

    def _form_value(self, value: Any, at: Location) -> None:
        if isinstance(value, dict | list):
            self._report(at, f"This must be text, a number, true or false, not {describe_type(value)}.")
        elif isinstance(value, str):
            self._template(value, at)

    def _above_zero(self, amount: Any, at: Location) -> float | None:
        if isinstance(amount, bool) or not isinstance(amount, int | float):
            message = f"This must be a number above zero, not {describe_type(amount)}."
            self._report(at, message, quoted_number_code(amount))
        elif not 0 < amount < math.inf:
            self._report(at, "This must be a finite number above zero.")
        else:
            return amount
        return None


def _try_out(expression: Expression, use: Use, has_item: bool = False) -> None:
    if ITEM in expression.names and not has_item:
        raise UnknownName(
            'There is no item here. It exists in the "context", "key" and "metadata" of a "start" that has '
            '"forEach". For a key, write context.item.'
        )
    if expression.is_constant:  # It would go wrong in the same way at every run.
        use(expression, without_data())


def _items(expression: Expression, scope: Scope) -> None:
    if not isinstance(items := expression.value(scope), list):
        raise Fault(f"The result must be a list, with an item for each child, not {describe_type(items)}.")


def _with_article(noun: str) -> str:
    return f"{'an' if noun[:1].lower() in 'aeiou' else 'a'} {noun}"
