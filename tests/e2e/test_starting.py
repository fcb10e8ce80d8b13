"""`sayso new`, and the board's `o`, with stand-in programs in real tmux."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from sayso.tmux.server import default_server
from tests.support import git, startable
from tests.support.sayso import PROGRAM
from tests.support.startable import AWKWARD_MESSAGE, wait_for_start
from tests.support.waiting import until


@pytest.fixture
def shell(tmux, home, monkeypatch):
    """The pane that `sayso new` is run from."""
    startable.install()
    pane = tmux.open(["cat"])
    tmux.open(["cat"])  # a later session, which tmux would choose
    monkeypatch.setenv("TMUX", f"{tmux.socket},1,0")
    monkeypatch.setenv("TMUX_PANE", pane.id)
    monkeypatch.chdir(home)
    return pane


@pytest.fixture
def shop(home):
    return git.init(home / "shop")


def newest_pane(tmux):
    return max(tmux.panes(), key=lambda pane: int(pane.id[1:]))


def test_it_starts_in_the_background_and_says_where(sayso, tmux, shell, home):
    mine = tmux.attach(shell)
    done = sayso.run("new", "claude")
    assert (done.stdout, done.stderr) == ("Started Claude Code in ~, in tmux window s0:1.\n", "")
    start = wait_for_start()
    assert (start["arguments"], start["folder"]) == ([], str(home))
    assert mine.pane == shell.id


def test_the_message_is_only_text_and_is_kept_nowhere(sayso, tmux, shell, home):
    message = "secret " * 12_000 + AWKWARD_MESSAGE
    sayso.serve()
    sayso.run("new", "claude", message)
    assert wait_for_start()["arguments"] == ["--", message]
    assert not (home / "ran").exists()
    assert "secret" not in tmux.run("list-panes", "-aF", "#{pane_start_command} #{window_name} #{pane_title}")
    tmux.attach(shell)  # tmux shows its log of commands only to a client
    assert "secret" not in tmux.run("show-messages", ";", "show-environment", "-g")
    assert not tmux.run("list-buffers")
    sayso.stop()
    assert not [file for file in home.rglob("*") if file.is_file() and b"secret" in file.read_bytes()]


def test_a_message_may_start_with_a_dash(sayso, shell):
    sayso.run("new", "claude", "--", AWKWARD_MESSAGE)
    assert wait_for_start()["arguments"] == ["--", f" {AWKWARD_MESSAGE}"]


@pytest.mark.parametrize("name", ["odd #{pid};", "#[fg=red]x $(touch ran)", "-n"])
def test_a_folders_name_is_only_text(sayso, tmux, shell, home, name):
    (home / name).mkdir()
    sayso.run("new", "claude", f"--dir={name}")
    assert wait_for_start()["folder"] == str(home / name)
    assert "#" not in newest_pane(tmux).format("window_name")


def test_nothing_in_the_folder_is_imported(sayso, shell, shop):
    (shop / "json.py").write_text("raise SystemExit(3)")
    sayso.run("new", "claude", "--dir", shop)
    assert wait_for_start()["folder"] == str(shop)


@pytest.mark.parametrize("account", [None, "work"])
def test_it_has_the_callers_environment_and_the_panes_terminal(
    sayso, tmux, shell, shop, monkeypatch, account
):
    tmux.run("set-environment", "-g", "CLAUDE_CONFIG_DIR", "/of/the/server")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/of/the/caller")
    monkeypatch.setenv("TERM", "of-the-caller")
    if account:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", account)
        (Path.home() / account).symlink_to(".claude")
    sayso.run("new", "claude", "--dir", shop)
    variables = wait_for_start()["variables"]
    assert variables.get("CLAUDE_CONFIG_DIR") == (account and str(Path.home() / account))
    assert variables["PATH"] == os.environ["PATH"]
    assert variables["PWD"] == str(shop)
    assert (variables["TERM"], variables["TMUX_PANE"]) == ("xterm-256color", newest_pane(tmux).id)


def test_it_does_not_inherit_pythons_ignored_signals(sayso, shell):
    startable.install_script("kill -PIPE $$; exit 3")
    assert f"(status {128 + signal.SIGPIPE})" in sayso.run("new", "claude", ok=False).stderr


def test_it_starts_in_a_new_worktree(sayso, tmux, shell, shop, home):
    done = sayso.run("new", "claude", "--dir", shop, "--worktree", "fix-login", "Fix it")
    assert "in ~/shop-fix-login," in done.stdout
    folder = wait_for_start()["folder"]
    assert folder == str(home / "shop-fix-login")
    assert subprocess.check_output(["git", "-C", folder, "branch", "--show-current"]) == b"fix-login\n"
    assert newest_pane(tmux).format("window_name") == "fix-login"


def test_a_failure_is_told_and_stays_readable(sayso, tmux, shell):
    startable.install_script("echo 'No [key] \033[2Cwas found' >&2; exit 3")
    error = sayso.run("new", "claude", ok=False).stderr
    assert (
        "Claude Code in ~ did not start:\nNo [key]   was found\nClaude Code has failed (status 3)." in error
    )
    assert "Prefix 1 goes to its tmux window" in error
    window = newest_pane(tmux)
    assert "was found" in window.text()
    window.press("Enter")
    window.wait_exit()


def test_a_program_that_cannot_be_run_is_told(sayso, shell):
    startable.program("claude").write_text("#!/no/such/interpreter\n")
    assert "No such file or directory" in sayso.run("new", "claude", ok=False).stderr


@pytest.mark.parametrize("remains", ["on", "off"])
def test_an_agent_that_ends_at_once_is_told(sayso, tmux, shell, remains):
    tmux.run("set-option", "-g", "remain-on-exit", remains)
    startable.install_script("exit 0")
    assert "ended at once" in sayso.run("new", "claude", ok=False).stderr


def test_an_agent_that_stays_off_the_board_is_told_and_sent_no_key(sayso, tmux, shell):
    startable.install(appears=False)
    error = sayso.run("new", "claude").stderr
    assert "Claude Code in ~ is not on the board yet" in error
    assert "Prefix 1 goes to its tmux window" in error
    assert not newest_pane(tmux).text().strip()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["clod"], "unknown agent 'clod'. These can be started: claude, codex"),
        (["qoderwork"], "has no command"),
        (["dsh", "Go"], "takes no first message"),
        (["claude", "x" * 100_001], "the message has 100,001 bytes"),
        (["claude", "--dir", "nowhere"], "there is no folder ~/nowhere"),
        (["claude", "--dir", "tmp"], "git repository"),
        (["claude", "--worktree", "two words"], "cannot name a branch"),
        (["claude", "--worktree", ""], "cannot name a branch"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_nothing_is_made(sayso, tmux, shell, shop, home, arguments, error):
    done = sayso.run("new", "--dir", shop, "--worktree", "fix", *arguments, ok=False)
    assert error in done.stderr
    assert not list(home.glob("shop-*"))
    assert len(tmux.panes()) == 2


@pytest.mark.parametrize(
    ("present", "error"), [("tmux", "`claude` is not on PATH"), ("claude", "tmux is not on PATH")]
)
def test_a_missing_program_is_named(sayso, shell, home, monkeypatch, present, error):
    (home / "bin").mkdir()
    (home / "bin" / present).symlink_to(shutil.which(present))
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert error in sayso.run("new", "claude", ok=False).stderr


def test_with_no_tmux_server_no_worktree_is_made(sayso, shop, home):
    assert (
        "no tmux is running" in sayso.run("new", "claude", "--dir", shop, "--worktree", "x", ok=False).stderr
    )
    assert not list(home.glob("shop-*"))


def test_outside_tmux_it_uses_the_default_server(sayso, tmux, home):
    startable.install_script("exit 3")
    tmux.open(["cat"])
    socket = Path(default_server())
    socket.parent.mkdir(mode=0o700, exist_ok=True)
    socket.symlink_to(tmux.socket)
    assert subprocess.check_output(["tmux", "list-sessions", "-F", "#S"]) == b"s0\n"
    done = sayso.run("new", "claude", "--dir", home, ok=False)
    assert "in tmux window s0:1" in done.stdout
    assert f"tmux -S {socket} attach -t %1" in done.stderr


def test_outside_tmux_it_uses_the_session_that_sayso_runs_in(sayso, tmux, home):
    startable.install()
    tmux.open(["cat"])
    board = sayso.open(tmux)
    until(lambda: board.format("@sayso"))
    tmux.open(["cat"])
    assert "in tmux window s1:1" in sayso.run("new", "claude", "--dir", home).stdout


@pytest.mark.parametrize("has_hub", [True, False])
def test_it_is_refused_inside_an_agent(sayso, tmux, shell, home, has_hub):
    if has_hub:
        sayso.serve()
    # A shell that has a heartbeat is a session, and what it runs is inside that session.
    with subprocess.Popen(["sh"], stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as agent:
        beat = {"sessionId": "outer", "cwd": str(home), "status": "busy", "startedAt": time.time() * 1000}
        (home / ".claude" / "sessions").mkdir(parents=True)
        (home / ".claude" / "sessions" / f"{agent.pid}.json").write_text(json.dumps(beat))
        until(lambda: sayso.json("status")["sessions"])
        _, error = agent.communicate(f"{PROGRAM} new claude; exit\n")
    assert "refused: this runs inside a Claude Code session" in error
    assert len(tmux.panes()) == 2


def test_o_takes_keys_that_are_typed_ahead_and_leaves_the_user_on_the_board(sayso, tmux, shop, home):
    startable.install()
    board = sayso.open(tmux)
    mine = tmux.attach(board)
    mine.type("o")
    board.wait_for("Which agent?")
    mine.type("\r~/sho\t\rfix it\x7f\x7f\x7f\rno\x15quit and\nstop\r")
    start = wait_for_start(board.text)
    assert (start["folder"], start["arguments"]) == (str(home / "shop-fix"), ["--", "quit and\nstop"])
    board.wait_for("Started Claude Code in ~/shop-fix")
    sayso.wait_session(cwd=start["folder"])
    assert mine.pane == board.id


def test_o_in_the_demo_starts_nothing(sayso, tmux):
    board = sayso.open(tmux, "demo")

    board.press("o")
    board.wait_for("The demo starts no real agents")
