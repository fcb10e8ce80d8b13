"""Commands are typed, and checked at the socket."""

import typing

import pytest

from sayso.client import blocking
from sayso.hub import server
from sayso.protocol.command import result_type
from sayso.protocol.commands import COMMANDS, Deny, GetStatus, Ping, Trace, Watch
from sayso.protocol.wire import UserError

BAD_ARGUMENTS = [
    ("allow", {"id": None}, "id"),
    ("allow", {"id": 7}, "id"),
    ("allow", {"grant": "please"}, "grant"),
    ("allow", {"command": ["ls"]}, "command"),
    ("allow", {"command": None}, "command"),
    ("allow", {"answers": ["Red"]}, r"answers\[0\]"),
    ("allow", {"rule": {"match": "prefix", "pattern": "make", "scope": "galaxy"}}, "rule.scope"),
    ("allow", {"rule": {"match": "prefix", "scope": "session"}}, "pattern"),
    ("allow", {"host": 1}, "host"),
    ("deny", {"reason": {}}, "reason"),
    ("session", {"agent": "claude"}, "session_id"),
    ("mute", {"seconds": 1e300}, "seconds"),
    ("set_wait", {"wait": "soon"}, "wait"),
    ("watch", {"hosts": "box"}, "hosts"),
    ("ping", {"attended": []}, "attended"),
]


def test_a_bad_argument_is_named_and_answers_nothing(fake, sayso):
    agent = fake()
    sayso.serve()
    hook = agent.ask()
    (request,) = sayso.wait_requests(1)
    for op, arguments, name in BAD_ARGUMENTS:
        with pytest.raises(UserError, match=name):
            blocking.call(op, **{"id": request["id"], **arguments})
    (view,) = blocking.send(GetStatus()).requests
    blocking.send(Deny(id=view.id, reason="a cut emoji: \ud83d"))
    assert hook.decision() == {"behavior": "deny", "message": "a cut emoji: \ud83d"}


def test_what_scripts_write_loosely_is_taken(fake, sayso):
    agent = fake()
    sayso.serve()
    hook = agent.ask()
    (request,) = sayso.wait_requests(1)
    blocking.call("deny", id=request["id"], reason=None, host=None, stop=1, from_a_later_release=[1])
    assert hook.decision()["interrupt"] is True
    hook = agent.ask()
    (request,) = sayso.wait_requests(1)
    blocking.call("allow", id=request["id"], rule={}, answers=None, grant=0)
    assert hook.decision() == {"behavior": "allow"}


@pytest.mark.anyio
async def test_each_command_has_a_handler_of_its_own_types():
    async with server.running() as hub:
        handlers = hub.dispatcher.handlers
    # These three are about the connection, which deals with them itself.
    assert set(handlers) == set(COMMANDS.values()) - {Watch, Trace, Ping}
    for kind, handler in handlers.items():
        types = typing.get_type_hints(handler)
        assert (types["command"], types["return"]) == (kind, result_type(kind))
