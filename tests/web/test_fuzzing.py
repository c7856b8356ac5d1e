"""Schemathesis calls every operation in the OpenAPI document, with good and bad input, in this process.

STATEDECK_FUZZ_EXAMPLES and STATEDECK_FUZZ_SEED make a longer or a different run.
"""

import os
from collections import Counter

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from statedeck.operations.access.accounts import Accounts
from tests.support.furnished import furnish
from tests.support.principals import ADMIN
from tests.web.support import on_both_databases

EXAMPLES = int(os.environ.get("STATEDECK_FUZZ_EXAMPLES", 4))
SEED = int(os.environ.get("STATEDECK_FUZZ_SEED", 0))


def name_real_things(case, known):
    """Or nearly every call would end at a 404."""
    for values in (case.path_parameters, case.query, case.body):
        if isinstance(values, dict):
            values.update({name: known[name] for name in values if name in known})


def answers_of(operation, known, bearer):
    answers = []
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

    @seed(SEED)
    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(cases, st.sampled_from([True, True, False]))
    def call(case, is_real):
        if is_real:
            name_real_things(case, known)
        answers.append((case.call(headers=bearer).status_code, case))

    call()
    return answers


@on_both_databases
def test_no_request_brings_a_server_error(app, runtime, clock):
    known = furnish(runtime, clock)
    bearer = {"Authorization": f"Bearer {Accounts(runtime).create_token('fuzzer', 'admin', principal=ADMIN)}"}
    schema = schemathesis.openapi.from_wsgi("/api/openapi.json", app)
    schema.config.generation.update(with_security_parameters=False)  # Or it would spoil the token.
    operations = [each.ok() for each in schema.get_all_operations()]
    # Those that take something away come last.
    operations.sort(key=lambda each: each.method == "delete" or each.path.endswith(("/publish", "/cancel")))

    answers = [answer for operation in operations for answer in answers_of(operation, known, bearer)]

    statuses = Counter(status for status, _ in answers)
    print(f"{len(operations)} operations, {len(answers)} requests: {sorted(statuses.items())}")
    assert [(case.operation.label, case) for status, case in answers if status >= 500] == []
    assert statuses[200] > len(operations) / 2 and statuses[400] > 0 and statuses[401] == 0
