"""What the real Codex cannot show quickly: odd requests and patches, and matches that take minutes."""

import os
import socket

import pytest

from sayso.agents.codex import client_matching, desktop_state, requests
from sayso.agents.codex.channel_state import ChannelState
from sayso.agents.codex.loaded_threads import LoadedThread
from sayso.core.request import Decision, Offer
from sayso.system import processes


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("/bin/bash -lc 'touch a'", "touch a"),
        (r"""/bin/zsh -lc "touch \"s'x\" "'$HOME/y'""", 'touch "s\'x" $HOME/y'),
        ("/tmp/made/bash -lc ls", None),
        ("/bin/bash -lc ls extra", None),
        (r'/bin/bash -lc "echo \$(rm x)"', None),
        ("/bin/bash -lc 'unclosed", None),
    ],
)
def test_only_a_system_shell_is_taken_off_a_command(line, shown):
    assert requests.command({"command": line}).ask.action.command == (shown or line)


@pytest.mark.parametrize(
    ("listed", "can_deny", "can_stop", "denial", "always"),
    [
        (None, True, True, "decline", "acceptForSession"),
        (["accept", "cancel"], False, True, "cancel", "accept"),
        (["accept", {"unheardOf": {}}, "decline"], True, False, "decline", "accept"),
    ],
)
def test_offers_follow_the_listed_decisions(listed, can_deny, can_stop, denial, always):
    request = requests.command({"command": "ls", "availableDecisions": listed})
    assert request.ask.can_deny == can_deny
    assert request.ask.offers == ({Offer.STOP} if can_stop else set())
    assert request.result(Decision(allow=False)) == {"decision": denial}
    assert request.result(Decision(allow=True, grant=True)) == {"decision": always}


def test_extra_permissions_are_shown_and_no_rule_allows_them():
    ask = requests.command({"command": "ls", "additionalPermissions": {"network": {"enabled": True}}}).ask
    assert ask.forced
    assert "additionalPermissions" in ask.action.arguments


def test_what_cannot_be_shown_or_answered_in_full_gets_no_card():
    form = {
        "mode": "form",
        "_meta": {"codex_approval_kind": "mcp_tool_call"},
        "requestedSchema": {"properties": {"a": {}}},
    }
    changes = [{"path": "/a", "kind": {"type": "add"}}, {"path": "/b", "kind": {"type": "chmod"}}]
    assert requests.command({"command": "ls", "availableDecisions": ["acceptForSession", "cancel"]}) is None
    assert requests.command({"command": "ls", "kind": "writeStdin"}) is None
    assert requests.files({}, requests.file_changes({"changes": changes}), "/") is None
    assert requests.tool_call(form) is None


@pytest.mark.parametrize(
    ("op", "path", "value", "after"),
    [
        ("add", ["a", 0], 0, {"a": [0, 1, 2]}),
        ("add", ["a", "-"], 3, {"a": [1, 2, 3]}),
        ("replace", ["a", "length"], 1, {"a": [1]}),
        ("remove", ["a"], None, {}),
        ("replace", [], {"b": 1}, {"b": 1}),
    ],
)
def test_the_desktop_apps_patches_are_applied(op, path, value, after):
    assert desktop_state.apply_patch({"a": [1, 2]}, {"op": op, "path": path, "value": value}) == after


@pytest.mark.parametrize("path", [["b", 0], ["a", 5], ["a", -1], ["a", "x"], ["a", None], ["a", 0, 0], "a"])
def test_a_patch_that_does_not_fit_is_an_error(path):
    with pytest.raises(ValueError, match=r"."):
        desktop_state.apply_patch({"a": [1, 2]}, {"op": "replace", "path": path, "value": 0})


def test_a_doubted_client_process_is_certain_again_once_its_idle_thread_has_stayed_loaded():
    client = processes.identify(os.getpid())
    state = ChannelState()
    locked_at = client.started + 1
    mine = LoadedThread("mine", locked_at)
    other = LoadedThread("other", locked_at - 10)

    def certain_client(after):
        return client_matching.certain_clients([mine, other], [client], state, locked_at + after).get(mine)

    with socket.create_server(("127.0.0.1", 0)) as tool_server:
        state.loader_ports["mine", locked_at] = tool_server.getsockname()[1]
        assert certain_client(after=1) == client

    # Some client process joins the other thread. It may have been this one.
    state.resumed_at["other"] = locked_at + 20
    assert certain_client(after=21) is None
    assert certain_client(after=80) is None
    assert certain_client(after=100) == client

    # Once another process has joined the thread, its staying loaded proves nothing.
    state.resumed_at["mine"] = locked_at + 110
    state.resumed_at["other"] = locked_at + 120
    assert certain_client(after=1000) is None
