"""Runs workflows: it locks, calls the engine, stores what it returns and tells observers."""

from statedeck.runtime.catalog import Problem, Published
from statedeck.runtime.failures import describe_failure, failure_of, format_failure
from statedeck.runtime.handle import Handle
from statedeck.runtime.interceptors import HandlerCall, Interceptor
from statedeck.runtime.observers import Observer
from statedeck.runtime.options import Clock
from statedeck.runtime.runtime import Runtime

__all__ = [
    "Clock",
    "Handle",
    "HandlerCall",
    "Interceptor",
    "Observer",
    "Problem",
    "Published",
    "Runtime",
    "describe_failure",
    "failure_of",
    "format_failure",
]
