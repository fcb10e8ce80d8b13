"""What views and the command line can ask of the hub."""

import anyio

from sayso import __version__
from sayso.alerts import service
from sayso.config.config_file import parse_wait
from sayso.core.jsonio import Json, text
from sayso.core.request import Request
from sayso.core.text import one_line
from sayso.hub import caller_check, session_detail
from sayso.hub.hub import Hub
from sayso.hub.operations import Operations, named_session
from sayso.hub.requests import answers, detail
from sayso.mcp import handlers
from sayso.protocol.results import Log
from sayso.protocol.wire import UserError
from sayso.storage import request_log
from sayso.system import crash

OPERATIONS = Operations()

_LOG_ENTRIES = 1000


def _request(hub: Hub, message: Json) -> Request:
    request_id = text(message, "id")
    if request := hub.board.requests.get(request_id):
        return request
    outcome = next((end.outcome for end in hub.board.endings if end.request.id == request_id), None)
    if outcome:
        raise UserError(f"request {request_id} is no longer open: {outcome}")
    raise UserError(f"there is no open request {one_line(request_id, 40)}")


def _by(message: Json) -> str:
    return "key" if message.get("by") == "key" else "cli"


@OPERATIONS.open("status")
async def _status(hub: Hub, message: Json) -> object:
    return hub.snapshot()


@OPERATIONS.open("counts")
async def _counts(hub: Hub, message: Json) -> object:
    board, tasks = hub.board, len(anyio.get_running_tasks())
    return {
        "sessions": len(board.sessions),
        "requests": len(board.requests),
        "heard": hub.heard,
        "tasks": tasks,
    }


@OPERATIONS.open("probes")
async def _probes(hub: Hub, message: Json) -> object:
    return {"version": __version__, "heard": list(hub.probes)}


@OPERATIONS.open("request")
async def _request_detail(hub: Hub, message: Json) -> object:
    request = _request(hub, message)
    edited = answers.edited_command(request, message)
    return await anyio.to_thread.run_sync(detail.describe, request, edited, abandon_on_cancel=True)


@OPERATIONS.open("rules")
async def _rules(hub: Hub, message: Json) -> object:
    hub.reload()
    return hub.rules.listing()


@OPERATIONS.open("log")
async def _log(hub: Hub, message: Json) -> object:
    return Log(tuple((await anyio.to_thread.run_sync(request_log.read))[-_LOG_ENTRIES:]))


@OPERATIONS.open("session")
async def _session_detail(hub: Hub, message: Json) -> object:
    return await session_detail.of_session(
        named_session(hub, message), tokens=bool(message.get("tokens")), peek=bool(message.get("peek"))
    )


@OPERATIONS.guarded("allow")
async def _allow(hub: Hub, message: Json) -> None:
    request = _request(hub, message)
    decision, rule = answers.allowing(request, message), answers.rule(request, message)
    if rule:
        await hub.rules.add(rule)
        request = _request(hub, message)
    hub.board.answer(request, decision, _by(message))
    if rule:
        hub.apply_rules()


@OPERATIONS.guarded("deny")
async def _deny(hub: Hub, message: Json) -> None:
    if message.get("stop"):
        # The freshest evidence, since a stop that comes after a native yes aborts the tool.
        await hub.look()
    request = _request(hub, message)
    hub.board.answer(request, answers.denying(request, message), _by(message))


@OPERATIONS.guarded("revoke")
async def _revoke(hub: Hub, message: Json) -> None:
    await hub.rules.remove(text(message, "id"))


@OPERATIONS.guarded("release")
async def _release(hub: Hub, message: Json) -> None:
    hub.board.release(_request(hub, message), _by(message))


@OPERATIONS.guarded("seen")
async def _seen(hub: Hub, message: Json) -> None:
    hub.mark_seen(named_session(hub, message).key)


@OPERATIONS.guarded("set_wait")
async def _set_wait(hub: Hub, message: Json) -> None:
    hub.reload()
    try:
        hub.board.set_wait(parse_wait(message.get("wait")))
    except ValueError as error:
        raise UserError(str(error)) from None


@OPERATIONS.guarded("message")
async def _message(hub: Hub, message: Json) -> object:
    return hub.outbox.post(named_session(hub, message).key, text(message, "text"))


@OPERATIONS.guarded("recall")
async def _recall(hub: Hub, message: Json) -> None:
    hub.outbox.recall(text(message, "id"))


@OPERATIONS.guarded("reconnect")
async def _reconnect(hub: Hub, message: Json) -> None:
    hub.reload()
    hub.hosts.retry()


@OPERATIONS.guarded("may_change")
async def _may_change(hub: Hub, message: Json) -> None:
    """Only the guard: for commands that change files by themselves."""


_ALL = OPERATIONS | service.OPERATIONS | handlers.OPERATIONS


async def run(hub: Hub, message: Json, pid: int) -> object:
    """Raises UserError."""
    op = text(message, "op")
    if op not in _ALL:
        raise UserError(f"the running Sayso has no command {one_line(op, 40)!r}; it may be an older version")
    operation = _ALL[op]
    try:
        if operation.guarded:
            caller_check.require_person(hub.board, pid)
        if host := hub.hosts.addressee(message):
            if op not in OPERATIONS:
                raise UserError("that works on this machine only")
            return await hub.hosts.forward(host, message)
        return await operation.run(hub, {**message, "pid": pid})
    except UserError:
        raise
    except Exception as error:
        hub.fault(crash.describe(error))
        raise UserError("Sayso could not do that") from None
    finally:
        if operation.guarded:
            hub.touch()
