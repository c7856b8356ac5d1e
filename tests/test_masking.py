"""Secrets are hidden under their keys, and wherever error text quotes them."""

import json
from dataclasses import dataclass
from types import MappingProxyType
from urllib.parse import quote, quote_plus

import pytest

from statedeck.masking import MASK, Masker, scrub

masker = Masker()


@pytest.mark.parametrize(
    "key",
    [
        *["password", "PASSWORD", "userPassword2", "access_token", "client.secret", "CVV", "Authorization"],
        *["apiKey", "api_key", "API-KEY", "api key", "apikey", "X-APIKey", "cardNumber", "CARD_NUMBER"],
        *["PassWord", "pAssWORD", "aPiKeY", "CVV2", "APIkey"],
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

    assert masker.mask(record, secrets=["other-one"])["results"] == [{"errorMessage": f"{MASK} or {MASK}"}]


@pytest.mark.parametrize(
    "spell", [str, lambda text: repr(text)[1:-1], lambda text: json.dumps(text)[1:-1], quote, quote_plus]
)
def test_a_secret_is_found_however_an_error_escapes_it(spell):
    password = 'pä"ss\\ w/rd'

    assert scrub(f"bad <{spell(password)}>", masker.secrets_in({"password": password})) == f"bad <{MASK}>"


def test_a_bearer_token_is_found_without_its_scheme():
    secrets = masker.secrets_in({"Authorization": "Bearer abc.def"})

    assert scrub("abc.def has expired", secrets) == f"{MASK} has expired"


def test_a_short_secret_is_hidden_only_where_it_stands_alone():
    assert scrub("cvv=123 on order 41235", masker.secrets_in({"cvv": 123})) == f"cvv={MASK} on order 41235"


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

    assert masker.secrets_in(order) == {"tok1", "987", "key1"}


def test_a_secret_is_found_among_more_keys_than_are_remembered():
    harmless = {f"field{number}": number for number in range(20_000)}
    long_key = "x" * 300 + " token"

    masked = Masker().mask([{"cvv": 1}, harmless, {"cvv": 2, long_key: 3}])

    assert masked == [{"cvv": MASK}, harmless, {"cvv": MASK, long_key: MASK}]


def test_error_text_is_scrubbed_at_any_depth_of_a_secret_that_comes_after_it():
    value = {"errors": [{"detail": ["bad hunter22"], "token": 1}], "note": "hunter22", "password": "hunter22"}

    assert masker.mask(value) == {
        "errors": [{"detail": [f"bad {MASK}"], "token": MASK}],
        "note": "hunter22",
        "password": MASK,
    }
    assert value["errors"][0]["detail"] == ["bad hunter22"]
