"""Secrets are hidden under their keys, and wherever text quotes them."""

import json
from dataclasses import dataclass
from types import MappingProxyType
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statedeck.masking import MASK, NO_SECRETS, Masker, Secrets

masker = Masker()


@pytest.mark.parametrize(
    "key",
    [
        *["password", "PASSWORD", "userPassword2", "access_token", "client.secret", "CVV", "Authorization"],
        *["apiKey", "api_key", "API-KEY", "api key", "apikey", "X-APIKey", "cardNumber", "CARD_NUMBER"],
        *["PassWord", "pAssWORD", "aPiKeY", "CVV2", "APIkey", "card.number", "creditCard", "debit_card"],
    ],
)
def test_a_secret_word_is_recognized_in_any_case_or_separator(key):
    assert masker.mask({key: "hunter2"}) == {key: MASK}


@pytest.mark.parametrize("key", ["secretary", "tokenizer", "key", "number", "discardNumber", "author", ""])
def test_only_whole_words_count(key):
    assert masker.mask({key: "plain"}) == {key: "plain"}


def test_secrets_are_hidden_at_any_depth_and_the_original_is_kept():
    order = {"cards": [{"cvv": 123, "brand": "visa"}], "secret": {"a": ["b"]}, "token": None}

    assert masker.mask(order) == {"cards": [{"cvv": MASK, "brand": "visa"}], "secret": MASK, "token": None}
    assert order["cards"][0]["cvv"] == 123


def test_the_words_can_be_replaced():
    assert Masker(["tax id"]).mask({"taxId": "1", "token": "2"}) == {"taxId": MASK, "token": "2"}


def test_error_text_loses_the_secrets_that_it_quotes():
    record = {"context": {"apiKey": "sk_live_42"}, "results": [{"errorMessage": "sk_live_42 or other-one"}]}

    assert masker.mask(record, Secrets.of(["other-one"]))["results"] == [
        {"errorMessage": f"{MASK} or {MASK}"}
    ]


@pytest.mark.parametrize(
    "spell", [str, lambda text: repr(text)[1:-1], lambda text: json.dumps(text)[1:-1], quote, quote_plus]
)
def test_a_secret_is_found_however_an_error_escapes_it(spell):
    password = 'pä"ss\\ w/rd'

    assert masker.secrets_in({"password": password}).scrub(f"bad <{spell(password)}>") == f"bad <{MASK}>"


def test_a_bearer_token_is_found_without_its_scheme():
    secrets = masker.secrets_in({"Authorization": "Bearer abc.def"})

    assert secrets.scrub("abc.def has expired") == f"{MASK} has expired"


def test_a_short_secret_is_hidden_only_where_it_stands_alone():
    assert masker.secrets_in({"cvv": 123}).scrub("cvv=123 on order 41235") == f"cvv={MASK} on order 41235"


def test_secrets_are_found_in_a_subject_that_is_an_object_and_refers_to_itself():
    @dataclass(slots=True)
    class Card:
        cvv: str

    @dataclass
    class Order:
        token: str
        card: Card
        headers: MappingProxyType
        related: list

    order = Order("tok1", Card("987"), MappingProxyType({"apiKey": "key1"}), [])
    order.related += [order, order.related]

    assert masker.secrets_in(order).fingerprints == Secrets.of(["tok1", "987", "key1"]).fingerprints


def test_a_secret_is_found_among_more_keys_than_are_remembered():
    harmless = {f"field{number}": number for number in range(20_000)}
    long_key = "x" * 300 + " token"

    masked = Masker().mask([{"cvv": 1}, harmless, {"cvv": 2, long_key: 3}])

    assert masked == [{"cvv": MASK}, harmless, {"cvv": MASK, long_key: MASK}]


def test_text_is_scrubbed_at_any_depth_of_a_secret_that_comes_after_it():
    value = {"errors": [{"detail": ["bad hunter22"], "token": 1}], "note": "hunter22", "password": "hunter22"}

    assert masker.mask(value) == {
        "errors": [{"detail": [f"bad {MASK}"], "token": MASK}],
        "note": MASK,
        "password": MASK,
    }
    assert value["errors"][0]["detail"] == ["bad hunter22"]


def test_a_key_can_end_a_phrase_that_its_parent_began():
    order = {"card": {"number": 1, "brand": "visa"}, "cards": [{"number": 2}], "order": {"number": 3}}

    assert masker.mask(order) == {
        "card": {"number": MASK, "brand": "visa"},
        "cards": [{"number": MASK}],
        "order": {"number": 3},
    }


@pytest.mark.parametrize(
    "number",
    [
        *["4111111111111111", "4111 1111 1111 1111", "4111-1111-1111-1111", "4111.1111.1111.1111"],
        *["4111%201111%201111%201111", "4111+1111+1111+1111", "4111\u00a01111\u00a01111\u00a01111"],
        *["41 11 11 11 11 11 11 11", "5555 5555 5555 4444", "3782 822463 10005", "6011111111111117"],
    ],
)
def test_a_card_number_is_known_by_its_shape(number):
    assert NO_SECRETS.scrub(f"Card {number}, declined") == f"Card {MASK}, declined"


def test_a_card_number_is_found_among_other_numbers():
    assert NO_SECRETS.scrub("2027 4111 1111 1111 1111 1229 cvv: 737") == f"2027 {MASK} 1229 cvv: {MASK}"


@pytest.mark.parametrize(
    "text",
    [
        *["4111111111111112", "9007199254740993", "1798761600000", "0.4111111111111111", "4006381333931"],
        *["2027-01-04T20:13:00.123456+00:00", "41111111-1111-1111-8111-111111111111", "ab4111111111111111"],
        *["1 2 3 4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 9 9", "+49 171 1234 5678"],
    ],
)
def test_other_numbers_are_left_alone(text):
    assert NO_SECRETS.scrub(text) == text


@pytest.mark.parametrize("kept", [12, 200, 499])
@pytest.mark.parametrize("secret", ["k3y" * 200, "-----BEGIN KEY-----\n" + "MIIE ow\n" * 80])
def test_a_quotation_that_was_cut_short_is_hidden(secret, kept):
    assert Secrets.of([secret]).scrub(f"Bad: {secret[:kept]}") == f"Bad: {MASK}"


def test_stored_data_loses_only_a_whole_secret():
    secrets = Secrets.of(["eyJhbGciOiJIUzI1.ours"])

    text = secrets.scrub_exactly("eyJhbGciOiJIUzI1.ours eyJhbGciOiJIUzI1.theirs 4111111111111111")

    assert text == f"{MASK} eyJhbGciOiJIUzI1.theirs 4111111111111111"


def test_the_structure_of_a_record_is_left_alone():
    step = {"toState": "approved", "subject": {"authorization": "approved"}, "reason": "It is approved"}

    masker.document(step)

    assert step == {"toState": "approved", "subject": {"authorization": MASK}, "reason": f"It is {MASK}"}


@given(
    st.text(min_size=6).filter(lambda text: len(text.strip()) >= 6 and "•" not in text), st.text(), st.text()
)
def test_no_text_keeps_a_secret_that_it_quotes(secret, before, after):
    assert secret.strip() not in masker.secrets_in({"token": secret}).scrub(before + secret + after)
