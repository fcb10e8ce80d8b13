"""The plugins and their client under Node, in stand-in hosts. A host must end by itself, with no error."""

import contextlib
import json
import shutil
import socket
import subprocess
import threading
from importlib import resources
from pathlib import Path

import pytest

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.core.modes import Mode
from sayso.protocol import wire
from sayso.storage.site import site
from tests.support.fake_agent import enable
from tests.support.waiting import until

HOLD = wire.HOLD
# What a hub in trouble sends to every connection before it hangs up. None: it never even accepts one.
TROUBLES = {
    "frozen": None,
    "killed at once": b"",
    "killed while holding": HOLD * 2,
    "killed in a reply": HOLD + b'reply 99\n{"block": true',
    "not JSON": HOLD + wire.reply(b"\xff{]"),
    "no object": HOLD + wire.reply(b'"once"'),
    "the wrong object": HOLD + wire.reply(b'{"reply": 1, "block": "x", "answers": 2, "message": []}'),
    "a bad length": b"reply -9\nreply NaN\n",
    "no line": b"\0" * 100_000,
    "no successor": HOLD + b"again 1\n",
}

PRELUDE = """
const say = (value) => console.log(JSON.stringify(value ?? null));
const pause = (time) => new Promise((resolve) => setTimeout(resolve, time));
const line = async () => {
  await new Promise((resolve) => process.stdin.resume().once("data", resolve));
  process.stdin.pause();
};
"""
OPENCODE = """
import plugin from "./opencode.mjs";
const posts = [];
let post = async ({ url, body }) => (posts.push({ url, body }), say({ url, body }), {});
const hooks = await plugin({ directory: "/shop", client: { _client: { post: (sent) => post(sent) } } });
const emit = (type, properties) => hooks.event({ event: { type, properties } });
const status = (type, sessionID = "s1") => emit("session.status", { sessionID, status: { type } });
const ask = (id, command = "make") =>
  emit("permission.asked", { id, sessionID: "s1", permission: "bash", metadata: { command }, always: [] });
"""
PI = """
import extension from "./pi.mjs";
const handlers = {};
extension({ on: (name, handler) => (handlers[name] = handler) });
const escape = new AbortController();
const select = (title, _, { signal }) => new Promise((resolve) => (signal.onabort = () => resolve()));
const sessionManager = { getSessionId: () => "s1", getSessionFile: () => undefined };
const ctx = { cwd: "/shop", mode: "tui", hasUI: true, signal: escape.signal, sessionManager, ui: { select } };
const emit = (name, event = {}) => handlers[name](event, ctx);
const call = (command = "make") => emit("tool_call", { toolName: "bash", input: { command } });
"""


class FakeHub:
    """Answers its nth connection with the nth script, or the last. With only None, it accepts none."""

    def __init__(self, *scripts, hangs_up=True):
        self._hangs_up = hangs_up
        self.received = []
        self._scripts = scripts
        self._open = []
        path = site().socket
        path.parent.mkdir(parents=True, exist_ok=True)
        self._server = socket.create_server(str(path), family=socket.AF_UNIX)
        if scripts != (None,):
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with contextlib.suppress(OSError):
            while True:
                connection = self._server.accept()[0]
                script = self._scripts[min(len(self.received), len(self._scripts) - 1)]
                with contextlib.suppress(ConnectionError):
                    self.received.append(connection.recv(1 << 16))
                    connection.sendall(script)
                self._open.append(connection)
                if self._hangs_up:
                    connection.close()

    def close(self):
        for each in (self._server, *self._open):
            each.close()


class Host:
    def __init__(self, folder, script):
        (folder / "host.mjs").write_text(PRELUDE + script)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(["node", folder / "host.mjs"], text=True, **pipes)

    def go_on(self):
        print(file=self.process.stdin, flush=True)

    def hear(self):
        return json.loads(self.process.stdout.readline())

    def finish(self):
        """What else it said, once it has ended by itself."""
        said, errors = self.process.communicate(timeout=30)
        assert (self.process.returncode, errors) == (0, "")
        return [json.loads(line) for line in said.splitlines()]

    def close(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def stack():
    with contextlib.ExitStack() as exits:
        yield lambda thing: exits.enter_context(contextlib.closing(thing))


@pytest.fixture
def host(home, stack):
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    for name, mode in (("opencode", Mode.APPROVE), ("pi", Mode.GATE)):
        (home / f"{name}.mjs").write_bytes(AGENTS[name].content(mode, site()))
    return lambda script: stack(Host(home, script))


@pytest.fixture
def bare(host):
    """Runs a script that has only the client."""
    settings = json.dumps({"agent": "pi", "socket": str(site().socket)})
    source = (resources.files("sayso_hooks") / "plugins" / "client.js").read_text()
    return lambda script: host(f"const SAYSO = {settings};\n{source}\n{script}")


@pytest.fixture(params=["absent", *TROUBLES])
def trouble(request, stack):
    if request.param != "absent":
        script = TROUBLES[request.param]
        stack(FakeHub(script, *[b""] * (request.param == "no successor")))


@pytest.fixture
def hub(sayso):
    enable("pi", Mode.GATE)
    sayso.serve()
    return sayso


def test_pi_runs_its_call_whatever_the_hub_does(host, trouble):
    script = """
        say(await call());
        say(await call("x".repeat(1e6)));
        await emit("agent_settled");"""
    assert host(PI + script).finish() == [None, None]


def test_opencode_answers_nothing_whatever_the_hub_does(host, trouble):
    script = """
        await status("busy");
        await ask("p1");
        await emit("question.asked", { id: "q1", sessionID: "s1", questions: [] });
        await pause(500);
        say(posts);"""
    assert host(OPENCODE + script).finish() == [[]]


def test_events_of_any_shape_are_harmless(host):
    odd = "[undefined, null, {}, 7, { info: {}, part: { type: 'tool' }, message: null, error: 1 }]"
    types = "session.created session.deleted session.status session.error message.updated"
    script = f"""
        for (const odd of {odd}) {{
          for (const type of "{types} message.part.updated".split(" ")) await emit(type, odd);
          for (const type of ["permission.asked", "question.replied"]) await emit(type, odd);
          for (const hook of Object.values(hooks)) await hook(odd, odd);
        }}
        await pause(300);"""
    assert host(OPENCODE + script).finish() == []
    script = f"""
        for (const odd of {odd}) for (const handler of Object.values(handlers)) {{
          if ((await handler(odd, odd)) ?? (await handler(odd, ctx))) say("blocked");
        }}"""
    assert host(PI + script).finish() == []


def test_an_open_request_and_an_inbox_keep_no_host_alive(host, hub):
    running = host(OPENCODE + 'await status("busy"); await ask("p1"); await line();')
    hub.wait_requests(1)
    assert running.process.poll() is None
    running.go_on()
    assert running.finish() == []
    hub.wait_session(state="failed", dead=True, held=0)  # it ended in mid-turn, with no word


def test_a_hub_that_goes_quiet_is_given_up(bare, stack):
    stack(FakeHub(HOLD * 2 + b"news of a later version\n", hangs_up=False))
    script = 'say(await sayso.ask("request", {}, null, { awaited: true, held: () => say("held") }));'
    assert bare(script).finish() == ["held", None]


def test_an_acknowledgement_alone_is_no_card(bare, stack):
    stack(FakeHub(HOLD + wire.reply('{"said": "héllo"}'.encode())))
    script = 'say(await sayso.ask("request", {}, null, { awaited: true, held: () => say("held") }));'
    assert bare(script).finish() == [{"said": "héllo"}]


def test_a_request_moves_to_the_next_hub(bare, stack):
    fake = stack(FakeHub(HOLD * 2 + b"again abc\n", b"", HOLD * 2 + wire.reply(b'{"ok": true}')))
    script = 'say(await sayso.ask("request", {}, null, { awaited: true, held: () => say("held") }));'
    assert bare(script).finish() == ["held", {"ok": True}]
    assert [b"resume=abc" in sent for sent in fake.received] == [False, True, True]


def test_what_cannot_be_sent_is_no_decision(bare, hub):
    script = """
        const loop = {};
        loop.loop = loop;
        for (const payload of [loop, undefined, { big: 1n }, { text: "x".repeat(17 * 2 ** 20) }]) {
          sayso.tell("opened", payload);
          say(await sayso.ask("request", payload, null, { awaited: true }));
        }"""
    assert bare(script).finish() == [None] * 4


def test_an_inbox_survives_a_delivery_that_fails(bare, stack):
    messages = (b'{"message": "one"}', b"null", b'{"message": 2}', b'{"message": "two"}')
    stack(FakeHub(b"".join(map(wire.reply, messages))))
    script = """
        await new Promise((resolve) => {
          const alive = setInterval(() => {}, 1000);
          sayso.listen("s1", async (text) => {
            say(text);
            if (text === "two") resolve(clearInterval(alive));
            throw new Error("busy");
          });
        });"""
    assert bare(script).finish() == ["one", "two"]


def test_an_aborted_opencode_session_withdraws_its_requests(host, hub):
    running = host(
        OPENCODE + 'await status("busy"); await ask("p1"); await line(); await status("idle"); await line();'
    )
    hub.wait_requests(1)
    running.go_on()
    hub.wait_session(state="idle", held=0, blocked=False)
    running.go_on()
    assert running.finish() == []


def test_each_answer_goes_to_its_own_request(host, hub):
    running = host(
        OPENCODE
        + 'await status("busy"); await ask("p1"); await ask("p2"); await ask("p3", "ls"); await line();'
    )
    ids = [request["id"] for request in hub.wait_requests(3) if request["summary"] == "ls"]
    blocking.call("deny", id=ids[0], reason="not that")
    assert running.hear() == {
        "url": "/permission/p3/reply",
        "body": {"reply": "reject", "message": "not that"},
    }
    assert len(hub.requests()) == 2


def test_a_request_that_opencode_answers_at_once_gets_no_card(host, hub):
    script = """
        await status("busy");
        await ask("p1", "answered");
        await emit("permission.replied", { sessionID: "s1", requestID: "p1" });
        await ask("p2");
        await line();"""
    host(OPENCODE + script)
    assert [request["summary"] for request in hub.wait_requests(1)] == ["make"]
    assert blocking.call("log")["entries"] == []


def test_an_answer_that_opencode_does_not_take_leaves_the_session_blocked(host, hub):
    script = """
        post = async () => { say("tried"); throw new Error("gone"); };
        await status("busy");
        await ask("p1");
        await line();"""
    running = host(OPENCODE + script)
    blocking.call("allow", id=hub.wait_requests(1)[0]["id"])
    assert running.hear() == "tried"
    hub.wait_session(blocked=True, held=0)


def test_a_server_keeps_the_rows_of_its_latest_sessions(host, hub):
    script = """
        await status("busy", "long");
        for (let n = 10; n < 22; n++) {
          await status("busy", `s${n}`);
          await status("idle", `s${n}`);
          await pause(2);
        }
        await line();"""
    host(OPENCODE + script)
    expected = {"long", *(f"s{number}" for number in range(13, 22))}
    until(lambda: {row["session_id"] for row in hub.sessions()} == expected, describe=hub.sessions)


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [("escape.abort()", None), ('emit("session_shutdown")', {"block": True, "reason": "The session ended."})],
)
def test_pi_is_never_stuck_on_a_held_call(host, hub, ending, verdict):
    script = f"""
        ctx.ui.select = (...given) => (say("dialog"), select(...given));
        const verdict = call();
        await line();
        {ending};
        say(await verdict);"""
    running = host(PI + script)
    assert running.hear() == "dialog"
    hub.wait_requests(1)
    running.go_on()
    assert running.finish() == [verdict]
    hub.wait_requests(0)


def test_pis_dialog_shows_a_command_as_plain_text_and_may_fail(host, hub):
    script = r"""
        ctx.ui.select = (title) => { say(title); throw new Error("no dialog"); };
        say(await call("ls \x1b[2J\u202e" + "\n:".repeat(20)));"""
    running = host(PI + script)
    title = running.hear()
    assert r"ls \u{1b}[2J\u{202e}" in title
    assert title.endswith("… and 26 more characters")
    blocking.call("deny", id=hub.wait_requests(1)[0]["id"])
    assert running.finish() == [{"block": True, "reason": "The user denied this request."}]


@pytest.mark.parametrize(
    ("agent", "variable", "inside"),
    [("opencode", "XDG_CONFIG_HOME", "opencode/plugins"), ("pi", "PI_CODING_AGENT_DIR", "extensions")],
)
def test_a_plugin_goes_where_its_agent_looks_and_spares_a_namesake(
    sayso, monkeypatch, agent, variable, inside
):
    monkeypatch.setenv(variable, str(Path.home() / "moved"))
    file = Path.home() / "moved" / inside / "sayso.js"
    sayso.run("hooks", "enable", agent)
    assert sayso.health(agent)["health"] == "installed"
    file.write_bytes(file.read_bytes()[:-100])
    assert sayso.health(agent)["health"] == "incomplete"
    sayso.run("hooks", "disable", agent)
    assert not file.parent.exists()

    file.parent.mkdir(parents=True)
    file.write_text("// mine")
    refusal = sayso.run("hooks", "enable", agent, ok=False)
    assert "did not write" in refusal.stdout + refusal.stderr
    sayso.run("hooks", "disable", agent)
    assert file.read_text() == "// mine"
