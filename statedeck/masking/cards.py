"""Knows a card number in text by its shape: an issuer's prefix, that issuer's length and a check digit."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

FEWEST_DIGITS = 12

_GAP = r"[ \t\u00a0+._\-\u2010-\u2015]{1,3}"
_MANY_DIGITS = re.compile(rf"[0-9](?:(?:{_GAP})?[0-9]){{{FEWEST_DIGITS - 1}}}")
# Not within a word, nor the decimals of a number.
_ALONE = r"(?<![^\W_])(?<![0-9]\.)(?=({})(?![^\W_]))"
# In the usual groups it may stand among other numbers. In any others it must not, or every list of small
# numbers would hold one. Each only looks ahead, so that a wrong guess cannot hide a number that it overlaps.
_GROUPINGS = [
    re.compile(pattern)
    for pattern in (
        _ALONE.format(rf"[0-9]{{{FEWEST_DIGITS},19}}"),
        _ALONE.format(_GAP.join(["[0-9]{4}"] * 4)),
        _ALONE.format(_GAP.join(["[0-9]{4}"] * 4 + ["[0-9]{3}"])),
        _ALONE.format(_GAP.join(["[0-9]{4}", "[0-9]{6}", "[0-9]{4,5}"])),
        rf"(?<![\w.-])(?<![0-9] )(?=([0-9](?:[ -]?[0-9]){{{FEWEST_DIGITS - 1},18}})(?!\w|-\w|[ .][0-9]))",
    )
]
_ISSUED = re.compile(
    r"4\d{15}"  # Visa
    r"|(?:5\d|2[2-7])\d{14}"  # Mastercard, Maestro and Mir
    r"|3[47]\d{13}"  # American Express
    r"|3[0689]\d{12}(?:\d\d)?"  # Diners Club
    r"|35\d{14}"  # JCB
    r"|6\d{15}(?:\d{3})?"  # Discover, UnionPay and RuPay
)
_SECURITY_CODE = re.compile(r"(?<![^\W_])cv[vc]2?(?: is)?\W{1,4}([0-9]{3,4})(?![^\W_])", re.IGNORECASE)
_SPACED_DIGITS = re.compile(rf"[0-9](?:(?:{_GAP})?[0-9]){{{FEWEST_DIGITS - 1},18}}")


def long_numbers(text: str) -> Iterator[tuple[Span, str]]:
    """Each place that is written like a card number, with its digits alone."""
    if _MANY_DIGITS.search(text):
        for grouping in _GROUPINGS:
            yield from ((found.span(1), _digits(found[1])) for found in grouping.finditer(text))


def security_codes(text: str) -> list[Span]:
    """Three digits are too few to know again, so they are known by the word before them."""
    return [found.span(1) for found in _SECURITY_CODE.finditer(text)] if "cv" in text.lower() else []


def as_long_number(text: str) -> str | None:
    """The digits alone, if the whole text is written like a card number."""
    return _digits(text) if _SPACED_DIGITS.fullmatch(text) else None


def is_card_number(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    # Luhn's check: every second digit from the right is doubled, and all the digits add up to whole tens.
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(each, 10)) for each in weighted) % 10 == 0


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)
