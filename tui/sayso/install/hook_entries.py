"""`Layout`, at the path from which adapters written for the first release import it."""

from sayso.fileedit.hook_entries import Layout

__all__ = ["Layout"]
