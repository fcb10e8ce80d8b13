"""Random lives for requests, against a real hub on its socket. Each must end once, with its own answer."""

import contextlib
import json
import random
from collections import Counter

import anyio

from sayso.client.connection import HubConnection
from sayso.hub import server
from sayso.protocol import wire
from sayso.protocol.commands import Watch
from sayso.storage import paths
from tests.support.frames import frame

_WAIT = 0.4
_AT_ONCE = 48
_SESSIONS = 12
_MOVES = ("allow", "allow", "deny", "deny", "release", "settle", "hang_up", "answer_and_leave", "end_turn")


async def _connect(data=b""):
    stream = await anyio.connect_unix(paths.socket())
    if data:
        await stream.send(data)
    return stream


class _Life:
    """One request, and the moves that race to end it. With no move, it expires."""

    def __init__(self, run, number, chance):
        self.run = run
        self.command = f"make {number}"
        self.session = f"s{chance.randrange(_SESSIONS)}"
        self.moves = [
            (chance.choice(_MOVES), chance.choice((0, 0, 0.01, _WAIT - 0.03)), chance.randrange(3))
            for _ in range(chance.randrange(4))
        ]
        self.id = None
        self.listed = anyio.Event()
        self.won, self.unsure, self.hung_up = [], [], False

    async def live(self):
        call = {"tool_name": "Bash", "tool_input": {"command": self.command}}
        received = b""
        hook = await _connect(frame("PermissionRequest", self.session, "ask", **call))
        async with hook, anyio.create_task_group() as tasks:
            for turn, (move, delay, view) in enumerate(self.moves):
                tasks.start_soon(self._move, hook, call, move, f"{self.command} by {turn}", delay, view)
            with contextlib.suppress(anyio.BrokenResourceError):
                async for chunk in hook:
                    received += chunk
            self.listed.set()
        self._check(received)

    async def _move(self, hook, call, move, token, delay, view):
        await self.listed.wait()
        await anyio.sleep(delay)
        answer = {"id": self.id, "command": token, "reason": token}
        if move == "hang_up":
            self.hung_up = True
            with contextlib.suppress(OSError):
                await hook.send_eof()
        elif move in ("settle", "end_turn"):
            event = "PostToolUse" if move == "settle" else "Interrupt"
            await (await _connect(frame(event, self.session, tool_use_id=token, **call))).aclose()
        elif move == "answer_and_leave":
            self.unsure.append(("deny", token))
            await (
                await _connect(wire.CONTROL + json.dumps({"op": "deny", **answer}).encode() + b"\n")
            ).aclose()
        else:
            with contextlib.suppress(wire.UserError):
                await self.run.views[view].call({"op": move, **answer})
                self.won.append((move, token))

    def _check(self, received):
        got = None
        if b"reply " in received:
            assert received.count(b"reply ") == 1
            decision = json.loads(received.partition(b"reply ")[2].partition(b"\n")[2])["hookSpecificOutput"][
                "decision"
            ]
            got = decision["behavior"], decision.get("message") or decision["updatedInput"]["command"]
        story = f"{self.command}: {self.moves}, won {self.won}, got {got}"
        assert len(self.won) <= 1, story
        if self.won:
            assert got == (None if self.won[0][0] == "release" else self.won[0]), story
        else:
            assert got in (None, *self.unsure), story


class Chaos:
    def __init__(self, seed):
        self._chance = random.Random(seed)
        self._lives = {}
        self._ends = Counter()
        self.outcomes = Counter()
        self.views = []

    def _see(self, snapshot):
        for request in snapshot.requests:
            if life := self._lives.get(request.summary):
                life.id = request.id
                life.listed.set()

    async def _work(self, numbers):
        for number in numbers:
            life = _Life(self, number, self._chance)
            self._lives[life.command] = life
            await life.live()
            del self._lives[life.command]

    async def run(self, count):
        async with server.running(_WAIT) as hub, anyio.create_task_group() as watching:

            def ended(ending):
                self._ends[ending.request.ask.call.summary] += 1
                self.outcomes[ending.outcome] += 1

            hub.board.on_ending.append(ended)
            for _ in range(3):
                stream = await _connect()
                self.views.append(HubConnection(stream, stream))
                watching.start_soon(self.views[-1].watch, [Watch()], self._see)
            numbers = iter(range(count))
            async with anyio.create_task_group() as workers:
                for _ in range(_AT_ONCE):
                    workers.start_soon(self._work, numbers)
            assert not hub.board.requests and not hub.publisher.snapshot().notices
            watching.cancel_scope.cancel()
        assert self._ends == Counter(f"make {number}" for number in range(count))
