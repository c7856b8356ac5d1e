"""The patterns of an `input`. RE2 takes time in proportion to the text, where `re` can take for ever."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from statedeck import limits
from statedeck.text import printable, shorten

_LARGEST_COUNT = 1_000
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|.)")
_RUN_OF_ONE_KIND = re.compile(
    r"\^(?P<kind>\.|\\[dDsSwW]|\\[pP]\{\w+\}|\[(?:[^\]\\]|\\.)+\])"
    r"\{(?P<least>[0-9]{1,9})(?P<comma>,(?P<most>[0-9]{1,9})?)?\}\$"
)
_UNSUPPORTED = re.compile(r": (\(\?<?[=!]|\\[1-9k])")
_BACKWARD_COUNT = re.compile(r"repetition size: \{([0-9]+),([0-9]+)\}")


class Pattern(NamedTuple):
    regex: Any
    shortest: int = 0
    longest: float = math.inf

    def matches(self, text: str) -> bool:
        return self.shortest <= len(text) <= self.longest and self.regex.search(text) is not None


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Pattern:
    """RE2 cannot count far, so in the likes of `^.{1,2000}$` the length is checked apart."""
    if run := _RUN_OF_ONE_KIND.fullmatch(pattern):
        shortest = int(run["least"])
        longest = int(run["most"]) if run["most"] else math.inf if run["comma"] else shortest
        if shortest <= longest and int(run["most"] or shortest) > _LARGEST_COUNT:
            return Pattern(_regex(f"^{run['kind']}*$"), shortest, longest)
    return Pattern(_regex(pattern))


def _regex(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = limits.MEGABYTE
    return re2.compile(_ESCAPE.sub(lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern), options)


def pattern_fault(pattern: str) -> str | None:
    try:
        compile_pattern(pattern)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        return f"This pattern cannot be used: {printable(shorten(reason))}.{_advice(reason)}"
    return None


def _advice(reason: str) -> str:
    for_length = ' For the length of a text, use "minLength" and "maxLength".'
    if (count := _BACKWARD_COUNT.search(reason)) and int(count[1]) > int(count[2]):
        return " Put the smaller number first."
    if "repetition size" in reason:
        return f" A count, multiplied by any around it, can be at most {_LARGEST_COUNT:,}.{for_length}"
    if "too large" in reason:
        return for_length
    return " Patterns have no lookahead, lookbehind or backreferences." if _UNSUPPORTED.search(reason) else ""
