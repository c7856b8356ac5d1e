"""Who did what, and why."""

from statedeck.operations.audit.finding import PAGE_SIZE, AuditPage, Filter, actions, find_entries
from statedeck.operations.audit.recording import record

__all__ = ["PAGE_SIZE", "AuditPage", "Filter", "actions", "find_entries", "record"]
