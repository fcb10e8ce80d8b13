"""The MCP server, through the SDK's client. The test process stands in for the agent that starts it."""

import contextlib
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from sayso.agents.kit.mcp_clients import server
from sayso.client import blocking
from sayso.config import config_file
from sayso.protocol.wire import UserError
from tests.support.fake_agent import prompt, reply
from tests.support.waiting import until

pytestmark = pytest.mark.anyio


class Tools:
    def __init__(self, connection):
        self.connection = connection

    async def call(self, name, **arguments):
        result = await self.connection.call_tool(name, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refusal(self, name, **arguments):
        result = await self.connection.call_tool(name, arguments)
        assert result.is_error
        return result.content[0].text


@contextlib.asynccontextmanager
async def connected():
    async with Client(StdioServerParameters(**server())) as connection:
        yield Tools(connection)


@pytest.fixture
def pair(sayso, fake):
    """This process as one session in a turn, and another that has replied."""
    me, other = fake(project="shop"), fake(project="docs")
    sayso.serve()
    me.env["CLAUDE_PID"] = str(os.getpid())
    me.tell("UserPromptSubmit")
    other.tell("UserPromptSubmit")
    other.tell("Stop", last_assistant_message="The secret is 7.")
    until(
        lambda: sorted(row["state"] for row in sayso.sessions()) == ["done", "thinking"],
        describe=sayso.sessions,
    )
    return me, other


@contextlib.contextmanager
def inbox(agent):
    """Listens as a plugin does, and gives a function that returns the next message."""
    header = f"agent={agent.name}\0event=Inbox\0role=listen".encode()
    payload = json.dumps({"session_id": agent.session_id}).encode()
    with blocking.connect() as hub, hub.makefile("rb") as replies:
        hub.settimeout(30)
        hub.sendall(b"sayso/1 hook %d %d\n%s%s" % (len(header), len(payload), header, payload))
        blocking.call("status")
        yield lambda: json.loads(replies.read(int(replies.readline().split()[1])))["message"]


def send(agent, text="Go on."):
    return blocking.call("peer_message", session=agent.session_id, text=text)


async def test_state_is_open_and_content_is_opt_in(pair, sayso):
    me, other = pair
    other.write(
        {**reply("The secret is 7.", id="m", usage={"input_tokens": 70, "output_tokens": 7}), "cwd": "/docs"}
    )
    async with connected() as tools:
        names = {tool.name for tool in (await tools.connection.list_tools()).tools}
        assert names == {"list_sessions", "get_session", "get_usage", "read_reply", "send_message"}
        listed = await tools.call("list_sessions")
        rows = {row["project"]: row for row in listed["sessions"]}
        assert [(row["state"], row["you"]) for row in (rows["shop"], rows["docs"])] == [
            ("thinking", True),
            ("done", False),
        ]
        name = rows["docs"]["id"]
        detail = await tools.call("get_session", session=name)
        assert detail["tokens"] == (await tools.call("get_usage"))["total"]["total"] == 77
        assert "secret" not in json.dumps([listed, detail])
        assert "turned off" in await tools.refusal("read_reply", session=name)
        assert "turned off" in await tools.refusal("send_message", session=name, text="Hello")
        assert "no session 'nobody'" in await tools.refusal("get_session", session="nobody")
        assert "several sessions" in await tools.refusal("get_session", session="claude:")

        config_file.save("mcp_replies", True)
        config_file.save("mcp_messages", True)
        assert (await tools.call("read_reply", session=other.session_id[:8]))["reply"] == "The secret is 7."
        assert "no reply" in await tools.refusal("read_reply", session=me.session_id)
        assert "is you" in await tools.refusal("send_message", session=me.session_id, text="Hello")
        with inbox(other) as next_message:
            sent = await tools.call("send_message", session=name, text="See `/etc`.\x1b[201~\r\nThanks")
            head, *body = next_message().split("\n")
        assert sent == {"queued_for": name, "hops_left": 9}
        assert f"From Claude Code in shop (claude:{me.session_id})" in head
        assert body == ["See `/etc`.\\x1b[201~", "Thanks"]


async def test_with_no_hub_the_files_are_read(fake):
    agent = fake(hooks=False)
    agent.beat("busy")
    agent.write(prompt())
    async with connected() as tools:
        listed = await tools.call("list_sessions")
        assert (listed["sayso_running"], [row["state"] for row in listed["sessions"]]) == (
            False,
            ["thinking"],
        )
        assert "not running" in await tools.refusal("read_reply", session=agent.session_id)


def test_no_command_is_carried(pair):
    config_file.save("mcp_messages", True)
    for text in "/clear", " \n !rm -rf x", "Hello\n\t/exit", "Hello\r\n!ls":
        with pytest.raises(UserError, match="take for a command"):
            send(pair[1], text)
    for text, cause in (" ", "empty"), ("x" * 8001, "over 8000"):
        with pytest.raises(UserError, match=cause):
            send(pair[1], text)


def test_ten_hops_in_a_row_need_a_person(pair, sayso):
    def turn_over(agent):
        agent.tell("Stop")
        agent.tell("UserPromptSubmit")

    me, other = pair
    config_file.save("mcp_messages", True)
    with inbox(other) as next_message:
        for hop in range(1, 11):
            send(other)
            assert f"Hop {hop} of 10" in next_message()
            other.tell("UserPromptSubmit")
            other.tell("Stop")
        with pytest.raises(UserError, match="10 messages in a row"):
            send(other)
        assert "Stopped a message" in blocking.call("status")["notices"][-1]["text"]
        turn_over(me)
        assert send(other)["hops_left"] == 9


def test_a_turn_that_a_message_began_does_not_start_the_count_again(sayso, fake):
    """The sender is no known session, so the count is the receiver's."""
    agent = fake()
    sayso.serve()
    config_file.save("mcp_messages", True)
    agent.tell("SessionStart")
    sayso.wait_session()
    with inbox(agent) as next_message:
        for hops_left, turns in (9, 1), (8, 2), (9, 0):
            assert send(agent)["hops_left"] == hops_left
            assert "no session on the board" in next_message()
            for _ in range(turns):
                agent.tell("UserPromptSubmit")
                agent.tell("Stop")
