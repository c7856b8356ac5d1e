"""Metadata search gives the same answers whether or not the worker has indexed the instances."""

import pytest

from statedeck import InvalidArgumentError, Worker
from statedeck.masking import MASK
from statedeck.operations import batches
from statedeck.operations.search import index
from tests.search.support import catch_up, found
from tests.support.principals import admin
from tests.support.server import eventually


@pytest.fixture(params=["scanned", "indexed"])
def start(request, runtime):
    def start(key, metadata, context=None):
        instance = runtime.create_instance("shop", context, metadata, key=key)
        if request.param == "indexed":
            catch_up(runtime)
        return instance

    return start


def test_a_term_matches_a_whole_value_at_its_own_path(runtime, start):
    start("number", {"customerId": 42, "address": {"city": "New York"}, "vip": True})
    start("text", {"customerId": "42", "tags": ["a_b", "100%"], "lines": [{"sku": "X:1"}], "note": None})
    start("longer", {"customerId": 420, "parent": {"customerId": 42}, "tags": ["aXb"], "price": 1.5})
    start("odd", {"address.city": "東京", "my key": 'say "hi"\\', "nul": "a\0b", "empty": ""})

    expected = {
        "customerId:42": ["text", "number"],
        "customerId: 42": ["text", "number"],
        "parent.customerId:42": ["longer"],
        'address.city:"New York"': ["number"],
        'address.city:"new york"': [],
        "address.city:東京": ["odd"],
        "customerId:42 vip:true": ["number"],
        "customerId:420 vip:true": [],
        "tags:a_b tags:100%": ["text"],
        "lines.sku:X:1": ["text"],
        "note:null": ["text"],
        "price:1.5": ["longer"],
        r'"my key":"say \"hi\"\\"': ["odd"],
        r'nul:"a\u0000b" empty:""': ["odd"],
    }
    assert {text: found(runtime, metadata=text) for text in expected} == expected
    assert {text: found(runtime, q=text) for text in expected} == expected


def test_a_number_matches_its_digits_exactly(runtime, start):
    for number in (9007199254740992, 9007199254740993, 2**70, 2**70 + 1):
        start(str(number), {"id": number})

    assert found(runtime, q="id:9007199254740993") == ["9007199254740993"]
    assert found(runtime, q=f"id:{2**70}") == [str(2**70)]


def test_text_with_a_colon_finds_keys_first_and_then_metadata(runtime, start):
    for key in ("order:7", "order:70", "order:71", "token:abc", "a: b c"):
        start(key, {"order": 7 if key == "order:70" else 0})
    for key in ("x", "y", "z"):
        start(key, {"order": 7})

    assert found(runtime, q="order:7") == ["order:7", "order:70", "order:71", "z", "y", "x"]
    assert found(runtime, q="order:") == ["order:7", "order:70", "order:71"]
    assert found(runtime, q="token:a") == ["token:abc"]
    assert found(runtime, q="a: b c") == ["a: b c"]


def test_metadata_too_large_to_index_is_still_found(runtime, start):
    start("many", {f"k{number}": number for number in range(500)})
    start("long", {"k499": 499, "essay": "x" * 100_000})
    start("other", {"k499": 1})

    assert found(runtime, q="k499:499") == ["long", "many"]
    assert runtime.store.read("SELECT count(*) FROM statedeck_metadata_index")[0][0] <= 4


@pytest.mark.parametrize(
    "text", ["apiKey:hunter22", "secret.inner:hunter22", "card.number:hunter22", "a.CVV:1"]
)
def test_a_secret_looking_key_is_refused_without_repeating_the_value(runtime, start, text):
    start("K", {"apiKey": "hunter22", "secret": {"inner": "hunter22"}, "card.number": "hunter22"})

    for filters in ({"q": text}, {"metadata": text}):
        with pytest.raises(InvalidArgumentError, match="looks like a secret") as refusal:
            found(runtime, **filters)
        assert "hunter22" not in str(refusal.value)


def test_a_value_masked_for_quoting_a_secret_is_not_matched(runtime, start):
    start("quotes", {"reason": "hunter22"}, {"password": "hunter22"})
    start("innocent", {"reason": "hunter22"})

    assert found(runtime, q="reason:hunter22") == ["innocent"]
    assert found(runtime, q=f"reason:{MASK}") == []


def test_a_worker_with_other_secret_words_hides_nothing_from_search(runtime, open_runtime, database_url):
    runtime.create_instance("shop", metadata={"token": {"kind": "bus"}}, key="K")
    catch_up(runtime)
    stored = {entry for (entry,) in runtime.store.read("SELECT entry FROM statedeck_metadata_index")}

    assert index.value_entry("token.kind", "bus") not in stored
    assert found(open_runtime(database_url, secret_words=["pin"]), q="token.kind:bus") == ["K"]


def test_a_misspelt_key_is_an_error_and_an_unused_one_is_not(runtime, start):
    start("A", {"customerId": 42, "parentId": 1})
    start("B", {"partnerId": 1})

    for typed in ("custmerId", "customerid"):
        with pytest.raises(InvalidArgumentError, match=f'key "{typed}". Did you mean "customerId"'):
            found(runtime, q=f"{typed}:42")
    with pytest.raises(InvalidArgumentError, match="To filter by state"):
        found(runtime, q="state:open")
    assert found(runtime, q="parentId:2") == found(runtime, q="coupon:X") == []


def test_an_instance_is_found_that_took_a_deleted_ones_row(runtime, start):
    start("kept", {"n": 1})
    gone = start("gone", {"n": 2})
    runtime.trigger_event(gone.uuid, "Pay")
    selection = batches.chosen(runtime, [gone.uuid])
    batch = batches.create_batch(runtime, batches.Delete(), selection, principal=admin("ada"), reason="Tidy.")
    batches.control_batch(runtime, batch.id, "run", batches.Order(), principal=admin("ada"))
    batches.take_turn(runtime, batch.id)
    start("new", {"n": 3})

    assert [found(runtime, q=f"n:{n}") for n in (1, 2, 3)] == [["kept"], [], ["new"]]
    assert not runtime.store.read("SELECT 1 FROM statedeck_metadata_index WHERE instance_uuid = ?", gone.uuid)


def test_the_worker_indexes_new_instances_and_search_then_scans_none(runtime):
    for number in range(3):
        runtime.create_instance("shop", metadata={"n": number}, key=str(number))
    worker = Worker(runtime)

    worker.start()
    try:
        eventually(lambda: index.first_unindexed(runtime) == 4)
    finally:
        worker.stop()

    assert found(runtime, q="n:1") == ["1"]
    with runtime.store.writing() as connection:
        connection.exec_driver_sql("DELETE FROM statedeck_metadata_index WHERE instance_id = 2")
    assert found(runtime, q="n:1") == []
