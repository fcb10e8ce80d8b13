"""One hook's connection, from its header to its reply."""

import codecs
import contextlib
import re
import socket
import time
from collections.abc import Callable

import anyio
from anyio.streams.buffered import BufferedByteStream

from sayso import agents
from sayso.agents.base import Agent, HookCall
from sayso.core import jsonio
from sayso.core.events import Report, SessionKey
from sayso.core.request import Ask, Ending
from sayso.hub.hub import Hub, Waiter
from sayso.protocol import wire
from sayso.system import processes
from sayso.usage import quota_service

_PATIENCE = 10.0
_PARSE_IN_PLACE = 64 * 1024
_FRAME = re.compile(wire.GREETING + rb" hook (\d{1,9}) (\d{1,9})\n")


def parse_header(header: bytes) -> HookCall:
    fields = dict(field.partition("=")[::2] for field in header.decode(errors="replace").split("\0"))
    now, pid = time.time(), fields.get("pid", "")
    try:
        at = float(fields.get("at", now))
    except ValueError:
        at = now
    return HookCall(
        agent=fields.get("agent", ""),
        event=fields.get("event", ""),
        asks=fields.get("role") == "ask",
        pid=int(pid) if pid.isdecimal() and len(pid) < 12 else 0,
        at=min(at, now) if at > 0 else now,
        env={name[4:]: value for name, value in fields.items() if name.startswith("env.")},
        oversize="oversize" in fields,
        resume=fields.get("resume", ""),
        listens=fields.get("role") == "listen",
    )


class _Disowned(Exception):
    pass


def _decode(agent: Agent, hook: HookCall, payload: bytes) -> tuple[Report, Ask | None] | None:
    record = jsonio.load_object(payload.removeprefix(codecs.BOM_UTF8))
    if record and agent.disowns(hook, record):
        raise _Disowned
    try:
        return agent.decode(hook, record) if record else None
    except RecursionError:
        return None


def _is_for_another(hub: Hub, hook: HookCall, payload: bytes) -> bool:
    """Pass on a call that is no news of a session."""
    if payload.startswith(wire.PROBE):
        hub.probes.append(payload[len(wire.PROBE) :][:64].partition(b'"')[0].decode(errors="replace"))
    elif hook.event == quota_service.EVENT:
        hub.quota.hear(hook, payload)
    else:
        return False
    return True


def _hear(hub: Hub, hook: HookCall, report: Report) -> None:
    # Nothing would ever close a row that is opened for a caller that has already gone.
    is_gone = report.facts.process is None and hook.pid > 1 and processes.identify(hook.pid) is None
    if report.key in hub.board.sessions or report.spends or not is_gone:
        hub.hear(report)


def take_whole(hub: Hub, connection: socket.socket) -> bool:
    """Deal with a status event that has arrived in full, as most have. It spares them a task and a stream."""
    try:
        data = connection.recv(_PARSE_IN_PLACE, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError:
        return False
    if not (sizes := _FRAME.match(data)) or len(data) != sizes.end() + int(sizes[1]) + int(sizes[2]):
        return False
    split = sizes.end() + int(sizes[1])
    hook, payload = parse_header(data[sizes.end() : split]), data[split:]
    if hook.asks or hook.listens or hook.oversize or hook.agent not in agents.AGENTS:
        return False
    connection.recv(len(data))  # left unread, it would reset the connection
    with contextlib.suppress(_Disowned):
        if not _is_for_another(hub, hook, payload) and (
            decoded := _decode(agents.AGENTS[hook.agent], hook, payload)
        ):
            _hear(hub, hook, decoded[0])
    return True


async def serve(
    hub: Hub,
    stream: BufferedByteStream,
    header_size: int,
    payload_size: int,
    last_words: Callable[[bytes], None],
) -> None:
    if header_size > wire.MAX_HEADER:
        return
    with anyio.fail_after(_PATIENCE):
        hook = parse_header(await stream.receive_exactly(header_size))
        agent = agents.AGENTS.get(hook.agent)
        if agent is None:
            return
        if hook.oversize or payload_size > wire.MAX_PAYLOAD:
            if hook.asks:
                hub.notice(f"A request from {agent.title} was over 16 MiB. It was handed back to the agent.")
            return
        payload = await stream.receive_exactly(payload_size)
        if hook.asks:
            # This fails if the relay gave up while Sayso was suspended, so no dead card appears.
            await stream.send(wire.HOLD)
    if _is_for_another(hub, hook, payload):
        return
    if hook.listens:
        session_id = jsonio.text(jsonio.load_object(payload) or {}, "session_id")
        await _listen(hub, stream, SessionKey(agent.name, session_id))
        return
    try:
        if len(payload) > _PARSE_IN_PLACE or hook.asks:
            decoded = await anyio.to_thread.run_sync(_decode, agent, hook, payload)
        else:
            decoded = _decode(agent, hook, payload)
    except _Disowned:
        return
    if decoded is None:
        if hook.asks:
            hub.notice(f"A request from {agent.title} could not be read. It was handed back to the agent.")
        return
    report, ask = decoded
    if ask is None or not hook.asks:
        _hear(hub, hook, report)
        return
    waiter = await hub.hold(report, ask, hook.resume)
    waiter.last_words = last_words
    if waiter.request and waiter.request.held:
        await _hold(hub, stream, waiter)
    if waiter.ending and (output := _output(agent, ask, waiter.ending)):
        with anyio.fail_after(_PATIENCE):
            await stream.send(wire.reply(output))


def _output(agent: Agent, ask: Ask, ending: Ending) -> bytes:
    if ending.decision:
        return agent.encode(ask, ending.decision)
    return agent.encode_asking(ask) if ending.makes_agent_ask else b""


async def _until_hang_up(stream: BufferedByteStream, scope: anyio.CancelScope) -> None:
    with contextlib.suppress(anyio.BrokenResourceError):
        async for _ in stream:
            pass
    scope.cancel()


async def _hold(hub: Hub, stream: BufferedByteStream, waiter: Waiter) -> None:
    async def keep_alive() -> None:
        with anyio.fail_after(_PATIENCE):
            await stream.send(wire.HOLD)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_until_hang_up, stream, tasks.cancel_scope)
        await hub.until_ended(waiter, keep_alive)
        tasks.cancel_scope.cancel()


async def _listen(hub: Hub, stream: BufferedByteStream, key: SessionKey) -> None:
    async def send(message: str) -> None:
        try:
            with anyio.fail_after(_PATIENCE):
                await stream.send(wire.reply(jsonio.dumps({"message": message})))
        except (anyio.BrokenResourceError, anyio.ClosedResourceError):
            raise ConnectionError from None

    with hub.inbox(key, send), anyio.CancelScope() as scope:
        await _until_hang_up(stream, scope)
