"""The sizes past which input is refused. Every refusal names its limit."""

from datetime import timedelta

MEGABYTE = 1024 * 1024

DEFINITION_BYTES = 2 * MEGABYTE
CONTEXT_BYTES = 4 * MEGABYTE
REQUEST_BYTES = 8 * MEGABYTE
HTTP_RESPONSE_BYTES = 1 * MEGABYTE
STATES = 2_000
# Each level of states takes two of NESTING, which leaves over 20 for what the deepest state holds.
STATE_DEPTH = 20
NESTING = 64
NAME_LENGTH = 200
REASON_LENGTH = 2_000
IDEMPOTENCY_KEY_BYTES = 256
DURATION_YEARS = 100
DURATION = timedelta(days=DURATION_YEARS * 365.25)
INPUT_SCHEMA_BYTES = 64 * 1024
EXPRESSION_LENGTH = 2_000
EXPRESSION_DIGITS = 100
# All the expressions of one definition, which cost far more to read and keep than the rest of it.
EXPRESSIONS = 20_000
EXPRESSIONS_LENGTH = 500_000
# A check stops after this many, since a file can hold a mistake every two bytes.
ERRORS = 5_000
# The arrows that root events add, counted once for each state that offers them.
SHARED_MOVES = 100_000
# About ten years.
BUSINESS_DAYS = 2_500
HTTP_SECONDS = 300
# The children of one `start`, and how many generations deep they may go.
CHILDREN = 10_000
# The starting data of all the children of one event, where each counts as at least a kilobyte.
CHILDREN_BYTES = 64 * MEGABYTE
GENERATIONS = 20

# The work allowed to all the expressions of one event and its chain, and to checking one subject.
EXPRESSION_STEPS = 1_000_000
INPUT_STEPS = 1_000_000

# The largest whole number that a JavaScript client reads exactly.
INTEGER = 2**53 - 1

# These two shorten a record instead of refusing the call.
RECORDED_SUBJECT_BYTES = 64 * 1024
ERROR_TEXT_LENGTH = 2_000


def in_megabytes(size: int) -> str:
    return f"{size // MEGABYTE} MB"


REQUEST_TOO_LARGE = f"The request is over the limit of {in_megabytes(REQUEST_BYTES)}."
