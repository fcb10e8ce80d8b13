"""Sayso's files are deleted, moved or replaced while it runs."""

import os
import shutil
import sys
from pathlib import Path

import anyio
import psutil
import pytest

import sayso as sayso_package
import sayso_hooks
from sayso.setup import launcher
from sayso.setup.reach import ReachCheck
from sayso.storage import paths
from tests.release.installs import environment
from tests.support import homes
from tests.support.fake_agent import enable
from tests.support.waiting import until

_RESTART = "Restart it"


def lose_interpreter():
    script = paths.launcher().read_text()
    paths.launcher().write_text(script.replace(os.path.realpath(sys.executable), "/gone/python"))


def look_twice():
    check = ReachCheck()
    check.problems(paths.socket())
    return " ".join(check.problems(paths.socket()))


def test_the_hub_puts_a_deleted_launcher_back(fake, sayso):
    agent = fake()
    sayso.serve()
    shutil.rmtree(paths.data_dir())
    until(paths.launcher().exists, 30)
    assert homes.is_answered(agent, sayso)


def test_a_deleted_relay_is_put_back():
    enable("claude")
    (paths.data_dir() / "relay.py").unlink()
    assert look_twice() == ""
    assert (paths.data_dir() / "relay.py").exists()


def test_nothing_is_put_back_after_an_uninstall(sayso):
    enable("claude")
    sayso.run("uninstall")
    assert look_twice() == ""
    assert not paths.data_dir().exists()


def test_a_launcher_that_was_overwritten_or_cannot_be_restored_is_reported():
    enable("claude")
    paths.launcher().write_text("exit 0\n")
    assert "Something has changed ~/.local/share/sayso/hook" in look_twice()
    shutil.rmtree(paths.data_dir())
    paths.data_dir().write_text("")
    assert "cannot write ~/.local/share/sayso/hook" in look_twice()


@pytest.mark.skipif(not os.path.exists("/usr/bin/python3"), reason="the system has no Python")
def test_without_its_interpreter_the_hook_uses_the_systems(fake, sayso):
    agent = fake()
    sayso.serve()
    lose_interpreter()
    if os.path.realpath(sys.executable) not in "/usr/bin/python3":
        assert homes.is_answered(agent, sayso)
    assert "/gone/python is gone" in homes.doctor(sayso, ok=False)


def test_with_no_interpreter_at_all_the_hook_fails_open_and_the_hub_says_so(fake, monkeypatch):
    monkeypatch.setattr(launcher, "_SPARE_INTERPRETERS", ())
    agent = fake()
    lose_interpreter()
    with homes.cleaning_machine_folders(), homes.hub_on_another_machine():
        assert agent.ask().output() is None
    assert "their Python is gone" in look_twice()


def test_another_machines_interpreter_does_not_replace_this_ones(fake, sayso, monkeypatch):
    monkeypatch.setattr(launcher, "_SPARE_INTERPRETERS", ())
    agent = fake()
    sayso.serve()
    with monkeypatch.context() as there:
        there.setattr(sys, "executable", "/only/there/python")
        launcher.install()
    assert homes.is_answered(agent, sayso)


@pytest.fixture
def install(home):
    """A folder from which Sayso and all of its libraries are loaded."""
    folder = home / "tmp/install"
    for package in (sayso_package, sayso_hooks):
        shutil.copytree(Path(package.__file__).parent, folder / package.__name__)
    (folder / "libraries").mkdir()
    for library in Path(anyio.__file__).parents[1].iterdir():
        (folder / "libraries" / library.name).symlink_to(library)
    return folder


def move(folder):
    folder.rename(folder.with_name("moved"))


def remove(folder):
    shutil.rmtree(folder)


def upgrade(folder):
    for module in (folder / "sayso").rglob("*.py"):
        module.unlink()
        module.write_text("raise RuntimeError('this is another release')\n")


def has_loaded_the_shell_parser(pane):
    """Sayso does that last when it starts."""
    mapped = psutil.Process(pane.pid).memory_maps()
    return any("tree_sitter_bash" in each.path for each in mapped)


@pytest.mark.parametrize("change", [move, upgrade, remove])
def test_the_screens_outlive_their_files_and_say_to_restart(fake, sayso, tmux, install, change):
    agent = fake()
    variables = {"PYTHONPATH": f"{install}:{install}/libraries"}
    pane = sayso.pane = tmux.open([sys.executable, "-S", "-m", "sayso"], size=(120, 40), env=variables)
    pane.wait_for("quit", timeout=30)
    until(lambda: has_loaded_the_shell_parser(pane))
    sayso.run("rules", "add", "deny", "terraform destroy")
    change(install)
    pane.wait_for(_RESTART, timeout=30)
    assert _RESTART in homes.doctor(sayso, ok=False)
    pane.press("s")
    if change is move:
        pane.wait_for("Settings")
        pane.press("Escape")
        pane.wait_gone("Settings")
    else:
        pane.wait_for("to use this key")

    assert agent.ask("terraform destroy").decision()["behavior"] == "deny"
    hook = agent.ask("make late")
    if change is not move:
        sayso.answer("make late", "e")
    sayso.answer("make late", "y")
    assert hook.decision() == homes.ALLOW
    for shown, tool, tool_input in (
        ("print('late')", "Write", {"file_path": f"{agent.cwd}/a.py", "content": "print('late')\n"}),
        ("First step", "ExitPlanMode", {"plan": "# Plan\n\n1. First step\n\n```python\nx = 1\n```\n"}),
    ):
        hook = agent.ask(tool=tool, tool_input=tool_input)
        sayso.answer(shown, "h")
        assert hook.output() is None


def test_doctor_names_a_tmux_key_whose_program_has_moved(sayso, tmux, home):
    pane = tmux.open(["cat"])
    tmux.run("bind-key", "S", "run-shell", "-b", f"{home}/old/sayso tmux --client '#{{client_name}}'")
    server = tmux.run("display-message", "-p", "-t", pane.id, "#{socket_path}")
    with environment(TMUX=f"{server},0,0"):
        assert f"a key runs {home}/old/sayso, which is gone" in homes.doctor(sayso, ok=False)
