"""What the daemon's channel shares with the hook and the finder, which run in worker threads."""

import threading
from typing import NamedTuple

from sayso.agents.codex.command_line import CommandLine
from sayso.agents.codex.listeners import Address
from sayso.agents.codex.transcript import MCP_PREFIX, PATCH, SHELL
from sayso.core.bounded import remember
from sayso.core.events import Process

NO_CLIENT = 0  # in place of a port, for a thread that no client process loaded
# The kinds of request whose prompt is known to close when a second client answers.
_CHANNEL_TOOL_KINDS = (SHELL, PATCH, MCP_PREFIX)
_SUBSCRIBE_TIMEOUT = 1.0
_UNKNOWN = CommandLine(())


class _RequestKey(NamedTuple):
    """All that the hook and a channel both know about a request. The hook gets no call id."""

    thread_id: str
    turn_id: str
    tool_kind: str


def _tool_kind(tool: str) -> str:
    return MCP_PREFIX if tool.startswith(MCP_PREFIX) else tool


class ChannelState:
    """What is known about the daemon's threads, and whether the hook or a channel handles a request."""

    def __init__(self) -> None:
        # By thread id and the time of its lock: the port of the client process that loaded it, or NO_CLIENT.
        self.loader_ports: dict[tuple[str, float], int] = {}
        # By thread id: when a client other than Sayso last resumed it.
        self.resumed_at: dict[str, float] = {}
        self.listeners: dict[Process, Address] = {}  # the servers that Sayso can join, besides the daemon
        self.crowded: set[Process] = set()  # client processes that run a turn behind their newest thread
        self.command_lines: dict[Process, CommandLine] = {}  # of Codex's processes, at the last scan
        self.daemon_threads: set[str] = set()  # the threads that the daemon has loaded
        self._is_subscribed: dict[str, bool] = {}  # False while the subscription is on its way
        self._hook_requests: dict[_RequestKey, None] = {}
        self._changed = threading.Condition()
        self._open_turns: dict[str, Process] = {}  # by thread id, as hooks tell them

    def note_hook(self, event: str, thread_id: str, process: Process) -> None:
        if event == "UserPromptSubmit":
            remember(self._open_turns, thread_id, process)
        elif event in ("Stop", "Interrupt", "SessionEnd"):
            self._open_turns.pop(thread_id, None)

    def runs_another_turn(self, process: Process, thread_id: str) -> bool:
        """Hooks can show that before any poll has."""
        open_turns = self._open_turns.copy()  # hooks are decoded in several threads
        others = [runner for other, runner in open_turns.items() if other != thread_id]
        return process in self.crowded or process in others

    def started_as(self, process: Process | None) -> CommandLine:
        return self.command_lines.get(process, _UNKNOWN) if process else _UNKNOWN

    def mark_subscribing(self, thread_id: str) -> None:
        with self._changed:
            self._is_subscribed.setdefault(thread_id, False)

    def mark_subscribed(self, thread_id: str) -> None:
        with self._changed:
            self._is_subscribed[thread_id] = True
            self._changed.notify_all()

    def mark_unsubscribed(self, thread_id: str) -> None:
        with self._changed:
            self._is_subscribed.pop(thread_id, None)
            self._changed.notify_all()

    def leave_to_channel(self, thread_id: str, turn_id: str, tool: str) -> bool:
        """Whether the channel handles this request. If not, it is recorded as the hook's."""
        request = _RequestKey(thread_id, turn_id, _tool_kind(tool))
        with self._changed:
            if request.tool_kind in _CHANNEL_TOOL_KINDS:
                self._changed.wait_for(lambda: not self._is_subscribing(thread_id), _SUBSCRIBE_TIMEOUT)
                if self._is_subscribed.get(thread_id):
                    self._hook_requests.pop(request, None)
                    return True
            remember(self._hook_requests, request, None)
            return False

    def was_handled_by_hook(self, thread_id: str, turn_id: str, tool: str) -> bool:
        """A request that the hook released then comes up on the channel, and must not get a second card."""
        with self._changed:
            return _RequestKey(thread_id, turn_id, _tool_kind(tool)) in self._hook_requests

    def _is_subscribing(self, thread_id: str) -> bool:
        return self._is_subscribed.get(thread_id) is False
