"""A screen that acts on keys in the order in which they were typed, however fast they come.

Textual sends each key to the widget that has the focus at that moment, and runs bindings later. So over a
slow link, the text after an Enter would land in the field before it, and a Backspace in the field after it.
"""

from typing import ClassVar

import anyio
from textual.actions import SkipAction
from textual.binding import Binding, BindingType

from sayso.ui.screens.base import View

_KEYS = ("enter", "tab", "up", "down", "left", "right", "backspace", "delete", "ctrl+u", "ctrl+w")
_CATCH_UP_TIMEOUT = 2.0


class OrderedKeysView(View):
    """A subclass gives `take_key`."""

    # The app passes on no later key until a binding with priority has run.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, f"in_turn({key!r})", priority=True) for key in _KEYS
    ]

    def take_key(self, key: str) -> bool:
        """Returns whether the screen has used it. If not, it goes to the widget with the focus."""
        raise NotImplementedError

    async def action_in_turn(self, key: str) -> None:
        await self._catch_up()
        if not self.is_active or self.take_key(key):
            return
        if self.focused is None:
            raise SkipAction
        for binding in Binding.make_bindings(self.focused.BINDINGS):
            if binding.key == key:
                await self.focused.run_action(binding.action)
                return

    async def _catch_up(self) -> None:
        """Wait until the earlier keys have been handled."""
        # One of them may close the screen, which then handles nothing more.
        with anyio.move_on_after(_CATCH_UP_TIMEOUT):
            for node in filter(None, (self.focused, self)):
                handled = anyio.Event()
                node.call_later(handled.set)
                await handled.wait()
