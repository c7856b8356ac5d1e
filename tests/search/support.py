from msgspec.structs import replace

from statedeck.operations.search import Search, count_matching, find_instances, iter_instances
from statedeck.operations.search.metadata_index import index_more


def catch_up(runtime):
    while index_more(runtime):
        pass


def found(runtime, **filters):
    """The matching keys, page by page, once the count and the stream have been seen to agree."""
    search = Search(limit=2, **filters)
    pages = [find_instances(runtime, search)]
    while pages[-1].next_cursor:
        pages.append(find_instances(runtime, replace(search, cursor=pages[-1].next_cursor)))
    keys = [instance.key for page in pages for instance in page.instances]
    assert count_matching(runtime, search, 1000) == len(keys)
    assert sorted(instance.key for instance in iter_instances(runtime, search)) == sorted(keys)
    return keys
