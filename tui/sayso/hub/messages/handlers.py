"""The commands about messages."""

from sayso.core.events import SessionKey
from sayso.hub.messages.outbox import Outbox
from sayso.protocol import commands
from sayso.protocol.handler import Caller, handles
from sayso.protocol.snapshot import MessageView


class MessageHandlers:
    """Queueing a message, and taking one back."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox

    @handles(commands.SendMessage)
    async def send_message(self, command: commands.SendMessage, caller: Caller) -> MessageView:
        return self._outbox.post(SessionKey(command.agent, command.session_id), command.text)

    @handles(commands.RecallMessage)
    async def recall_message(self, command: commands.RecallMessage, caller: Caller) -> None:
        self._outbox.recall(command.id)
