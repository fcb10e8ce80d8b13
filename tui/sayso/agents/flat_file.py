"""The base class for agents that list their hooks without groups."""

from sayso.agents.hook_file import HookFileAgent
from sayso.fileedit.hook_entries import Layout


class FlatFileAgent(HookFileAgent):
    """An agent whose hooks file has `"version": 1`, and handlers directly under each event."""

    layout = Layout(flat=True, defaults={("version",): 1})
