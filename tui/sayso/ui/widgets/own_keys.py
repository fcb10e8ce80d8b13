"""Text entry that acts on keys in the order in which they were typed, however fast they come."""

from textual import events
from textual.binding import Binding
from textual.widget import Widget


async def run_binding(widget: Widget, event: events.Key) -> None:
    """Textual runs a binding once the key has bubbled up to the app, and by then the next may have come."""
    for binding in Binding.make_bindings(widget.BINDINGS):
        if binding.key == event.key:
            event.stop()
            event.prevent_default()
            await widget.run_action(binding.action)
            return
