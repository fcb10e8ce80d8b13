"""What the first release put inside agents works with today's hub."""

import json
import shutil
import subprocess

import pytest

from tests.release import hub_socket
from tests.release.recorded_home import DATA
from tests.support.waiting import until

# Stands in for Pi's own part of the plugin. It prints what the hub gives it.
_PLUGIN_HOST = """
const show = (value) => console.log(JSON.stringify(value));
process.stdin.resume();
const session = followSession("docs-session", () => ({ cwd: process.cwd() }), show);
session.tell("prompted");
const call = { id: "call-1", tool: "bash", input: { command: "git push --force" } };
show(await session.ask({ call, attended: true }));
session.tell("replied", { text: "Done." });
"""


@pytest.fixture
def hub(old_home, sayso):
    """Today's hub, with the old launcher and relay put back: it replaces them when it starts."""
    sayso.serve()
    old_home.write(under=DATA)
    return sayso


def test_the_old_entries_launcher_and_relay_carry_events_and_answers(old_home, hub):
    agent = old_home.agent
    agent.tell("UserPromptSubmit")
    hub.wait_session(session_id=agent.session_id, state="thinking", pid=agent.process.pid)
    hook = agent.ask("make")
    [request] = hub.wait_requests(1)
    hub_socket.call("deny", id=request["id"], reason="Not now.")
    assert hook.decision() == {"behavior": "deny", "message": "Not now."}


def test_the_old_quota_tap_reports_and_keeps_the_users_line(old_home, hub):
    tap = json.loads((old_home.path / ".claude/settings.json").read_text())["statusLine"]["command"]
    limits = {"five_hour": {"used_percentage": 97, "resets_at": 4102444800}}
    payload = json.dumps({"session_id": "shop-session", "rate_limits": limits})
    assert subprocess.check_output(["/bin/sh", "-c", tap], input=payload, text=True) == "my line\n"
    until(lambda: hub_socket.call("status")["quota"][0]["used_percent"] == 97)


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_the_old_plugin_client_tells_asks_and_listens(old_home, release, hub):
    plugin = (old_home.path / ".pi/agent/extensions/sayso.js").read_text()
    pi_part = (release.folder / "sayso_hooks/plugins/pi.js").read_text()
    assert plugin.endswith(pi_part)
    script = old_home.path / "tmp/host.mjs"
    script.write_text(plugin.removesuffix(pi_part) + _PLUGIN_HOST)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", script], cwd=old_home.path, **pipes) as host:
        try:
            [request] = hub.wait_requests(1)
            hub_socket.call("deny", id=request["id"], reason="Not now.")
            assert json.loads(host.stdout.readline()) == {"block": True, "reason": "Not now.", "stop": False}
            hub_socket.call("message", agent="pi", session_id="docs-session", text="Go on.")
            assert json.loads(host.stdout.readline()) == "Go on."
        finally:
            host.kill()
