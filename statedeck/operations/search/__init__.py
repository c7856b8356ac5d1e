"""Finds instances. Every list pages by cursor along an index, so its cost does not grow with the table."""

from statedeck.operations.search.finding import (
    Page,
    count_matching,
    find_instances,
    iter_instances,
    resolve,
)
from statedeck.operations.search.query import LARGEST_PAGE, PAGE_SIZE, Filters, Search

__all__ = [
    "LARGEST_PAGE",
    "PAGE_SIZE",
    "Filters",
    "Page",
    "Search",
    "count_matching",
    "find_instances",
    "iter_instances",
    "resolve",
]
