"""A session's task, conversation and title, through a real hub and real hooks."""

import pytest

from sayso.client import blocking
from sayso.protocol.commands import GetConversation, GetTask
from sayso.protocol.wire import UserError
from tests.support.fake_agent import prompt, reply, tool_use
from tests.support.waiting import until


def task(agent):
    return blocking.send(GetTask(agent=agent.name, session_id=agent.session_id))


def said(agent):
    conversation = blocking.send(GetConversation(agent=agent.name, session_id=agent.session_id))
    return [entry.text for entry in conversation.entries] or conversation.note


def test_a_hook_gives_the_message_while_the_transcript_lags(fake, sayso):
    agent = fake()
    sayso.serve()
    agent.write(prompt("Fix the cart"), tool_use("1", command="make"), reply("Fixed."))
    agent.tell("SessionStart")
    sayso.wait_session(title="Fix the cart")
    assert task(agent).message == "Fix the cart"

    agent.tell("UserPromptSubmit", prompt="Now the docs")
    agent.tell("UserPromptSubmit", prompt="<task-notification>It ended</task-notification>")
    until(lambda: task(agent).message == "Now the docs")
    assert said(agent) == ["Fix the cart", "make", "Fixed.", "Now the docs"]
    agent.write(prompt("Now the docs"))
    assert said(agent) == ["Fix the cart", "make", "Fixed.", "Now the docs"]
    sayso.wait_session(title="Fix the cart")


def test_an_agent_with_no_transcript_shows_what_its_hooks_said(fake, sayso):
    agent = fake("devin")
    sayso.serve()
    agent.tell("SessionStart")
    sayso.wait_session()
    assert said(agent).startswith("Sayso knows of no transcript of this Devin")
    agent.tell("UserPromptSubmit", prompt="Fix the cart\nIt drops items.")
    agent.tell("Stop", last_assistant_message="Fixed.")
    sayso.wait_session(state="done", title="Fix the cart")
    assert said(agent) == ["Fix the cart\nIt drops items.", "Fixed."]


def test_the_agents_own_title_replaces_the_message_and_stays(fake, sayso):
    agent = fake()
    sayso.serve()
    agent.tell("UserPromptSubmit", prompt="Fix the cart")
    sayso.wait_session(title="Fix the cart")
    agent.beat("busy", name="Cart repair")
    sayso.wait_session(title="Cart repair")
    agent.tell("UserPromptSubmit", prompt="Now the docs")
    until(lambda: task(agent).message == "Now the docs")
    sayso.wait_session(title="Cart repair")


def test_a_session_that_has_ended_is_refused(fake, sayso):
    sayso.serve()
    with pytest.raises(UserError, match="that session has ended"):
        task(fake())
