"""What the agents that speak Claude Code's dialect share. They cannot be run here, so a stand-in speaks."""

import json
import os

import pytest

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.core.modes import Mode
from tests.support.fake_agent import enable
from tests.support.speaker import COLOUR, NAMES, THEIR_HOOK, answer, write_settings
from tests.support.waiting import until


@pytest.mark.parametrize("name", NAMES)
def test_a_turn_with_each_answer(speak, sayso, name):
    agent = speak(name)
    agent.tell("SessionStart", source="startup")
    pane = None if name in ("qoderwork", "workbuddy") else "%7"
    sayso.wait_session(agent=name, state="idle", cwd=str(agent.cwd), pid=agent.process.pid, pane=pane)
    agent.tell("UserPromptSubmit", prompt="Build it")
    sayso.wait_session(state="thinking")

    outputs = []
    for verb, fields in (("allow", {}), ("deny", {"reason": "不要 use ninja"}), ("release", {})):
        hook = agent.ask(f"make {verb}")
        sayso.wait_session(blocked=True, activity=f"{agent.shell}: make {verb}")
        answer(sayso, verb, **fields)
        outputs.append(hook.output())
    if name == "devin":
        expected = [{"decision": "approve"}, {"decision": "block", "reason": "不要 use ninja"}]
    else:
        expected = [
            {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
            for decision in ({"behavior": "allow"}, {"behavior": "deny", "message": "不要 use ninja"})
        ]
    assert outputs == [*expected, agent.silence]

    agent.tell("Stop", last_assistant_message="It builds.")
    sayso.wait_session(state="done", blocked=False, new_reply=True, activity="It builds.")
    hook = agent.ask()
    sayso.wait_requests(1)
    sayso.stop()
    assert hook.output() == agent.silence
    assert agent.ask().output() == agent.silence


@pytest.mark.parametrize("name", NAMES)
def test_plans_and_most_questions_stay_with_the_agent(speak, sayso, name):
    agent = speak(name)
    tools = AGENTS[name].tools
    asked = {tools.plan[0]: {"plan": "# Do it"}, tools.question[0]: {"questions": [COLOUR]}}
    for tool, tool_input in list(asked.items())[: 1 if name == "zcode" else 2]:
        assert agent.ask(tool=tool, tool_input=tool_input).output() == agent.silence
    sayso.wait_session(blocked=True, held=0)


@pytest.mark.parametrize(
    ("name", "flags", "seconds"),
    [
        ("qoder", [], 600),
        ("qoder", ["--print", "--input-format=stream-json"], 25),
        ("qoderwork", [], 25),
        ("codebuddy", [], 600),
        ("workbuddy", [], 25),
        ("devin", [], 600),
        ("qwen", [], 55),
        ("zcode", ["app-server"], 600),
    ],
)
def test_how_long_a_request_is_held(speak, sayso, name, flags, seconds):
    speak(name, *flags).ask()
    sayso.wait_requests(1)
    assert sayso.json("status")["requests"][0]["expires_in"] == pytest.approx(seconds, abs=15)


@pytest.mark.parametrize("name", ["qoder", "codebuddy", "devin"])
def test_a_headless_run_is_never_held(speak, sayso, name):
    assert speak(name, "-p", "Build it").ask().output() is None
    sayso.wait_session(blocked=False, pane=None)


@pytest.mark.parametrize(
    ("name", "key", "asking", "telling"),
    [
        ("qoder", "timeout", 86400, 10),
        ("qwen", "timeout", 86400000, 10000),
        ("zcode", "timeoutMs", 86400000, 10000),
    ],
)
def test_timeouts_are_in_the_agents_unit(name, key, asking, telling):
    enable(name)
    hooks = json.loads(AGENTS[name].settings_file().read_text())["hooks"]
    events = hooks.get("events", hooks)
    assert [events[event][0]["hooks"][0][key] for event in ("PermissionRequest", "Stop")] == [asking, telling]


@pytest.mark.parametrize(
    ("name", "variables", "file"),
    [
        ("qwen", {"QWEN_HOME": "~/q"}, "q/settings.json"),
        ("qoder", {"QODER_CONFIG_DIR": "~/a", "QODER_CLI_HOME": "~/b"}, "a/settings.json"),
        ("qoder", {"QODER_CLI_HOME": "~/b"}, "b/.qoder/settings.json"),
        ("qoder-cn", {"QODERCN_CONFIG_DIR_NAME": ".c", "QODER_CONFIG_DIR": "~/a"}, ".c/settings.json"),
        ("qoder-cn", {}, ".qodercn/settings.json"),
        ("workbuddy", {}, ".workbuddy-ai/settings.json"),
        ("codebuddy", {"CODEBUDDY_CONFIG_DIR": "~/d"}, "d/settings.json"),
        ("devin", {}, ".config/devin/config.json"),
        ("zcode", {}, ".zcode/cli/config.json"),
    ],
)
def test_the_folder_is_the_one_that_the_agent_uses(home, name, variables, file):
    os.environ.update(variables)
    (home / file).parent.mkdir(parents=True)
    enable(name)
    assert "PermissionRequest" in (home / file).read_text()


@pytest.mark.parametrize(
    ("name", "text", "health"),
    [
        ("devin", '{\n  // mine\n  "model": "swe"\n}\n', "installed"),
        ("qoder", '{\n  // mine\n  "model": "auto"\n}\n', "has comments"),
        ("qwen", '{\n  // mine\n  "disableAllHooks": true\n}\n', "hooks disabled"),
        ("zcode", '{"hooks": {"enabled": false}}', "hooks disabled"),
    ],
)
def test_health_names_what_keeps_hooks_from_running(sayso, name, text, health):
    path = write_settings(name, text)
    enable(name)
    assert sayso.health(name)["health"] == health
    enable(name, Mode.OFF)
    assert path.read_text() == text


@pytest.mark.parametrize("name", [*NAMES, "qwen"])
def test_every_mode_keeps_the_users_hook_and_removal_restores_the_file(name):
    path = write_settings(name, {"hooks": {"events": THEIR_HOOK} if name == "zcode" else THEIR_HOOK})
    before = path.read_bytes()
    for mode in AGENTS[name].modes:
        enable(name, mode)
        assert "say done" in path.read_text()
        assert ("PreToolUse ask" in path.read_text()) == (mode is Mode.GATE)
    enable(name, Mode.OFF)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["qoderwork", "devin", "zcode"])
def test_hooks_tell_of_calls_and_the_next_prompt_ends_a_silent_turn(speak, sayso, name):
    agent = speak(name)
    agent.call("PreToolUse").output()
    sayso.wait_session(state="working", activity=f"{agent.shell}: make")
    agent.ask()
    answer(sayso, "release")
    agent.call("PostToolUse").output()
    sayso.wait_session(state="thinking", blocked=False)

    agent.call("PreToolUse", "make clean", "2").output()
    agent.ask("make clean")
    answer(sayso, "release")
    sayso.wait_session(blocked=True)
    agent.tell("UserPromptSubmit", prompt="Not that")
    sayso.wait_session(state="thinking", blocked=False)


def test_all_of_them_beside_claude(speak, fake, sayso):
    agents = [speak(name) for name in NAMES] + [fake("claude")]
    hooks = {agent.name: agent.ask(f"make {agent.name}") for agent in agents}
    for request in sayso.wait_requests(len(agents), 30):
        assert request["summary"] == f"make {request['agent']}"
        blocking.call("deny", id=request["id"], reason=f"<{request['agent']}>")
    assert all(f"<{name}>" in json.dumps(hook.output()) for name, hook in hooks.items())
    until(lambda: len(sayso.sessions()) == len(agents))
