"""At home in tmux, with real clients attached."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console
from rich.text import Text

from sayso.system import desktop
from tests.support.sayso import PROGRAM, is_running
from tests.support.tmux import PREFIX
from tests.support.waiting import until


def place(agent, pane):
    agent.env |= {"TMUX": f"{pane.tmux.socket},1,0", "TMUX_PANE": pane.id}
    agent.tell("SessionStart")


def with_status_bar(tmux):
    """A client inside a pane, so that its status bar can be read back."""
    tmux.run("set-option", "-g", "status", "on")
    inner = tmux.open(["cat"])
    return tmux.open(["env", "-u", "TMUX", "tmux", "-u", "-S", tmux.socket, "attach", "-t", inner.id])


def luminance(colour):
    """As WCAG 2 defines it."""
    red, green, blue = (
        value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
        for value in colour.get_truecolor().normalized
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(style):
    darker, lighter = sorted(map(luminance, (style.color, style.bgcolor)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.fixture
def configured(sayso, tmux, home):
    (home / "sayso.conf").write_text(sayso.run("tmux", "config").stdout)
    tmux.run("source-file", home / "sayso.conf")


@pytest.mark.parametrize("layout", ["another session", "the same session", "a grouped session"])
def test_g_moves_only_this_client_and_a_key_comes_back(fake, sayso, tmux, configured, layout):
    agent = fake()
    board = sayso.open(tmux)
    elsewhere = tmux.open(["cat"]) if layout == "another session" else board
    target = elsewhere.new_window("cat")
    if layout == "a grouped session":
        tmux.run("new-session", "-d", "-s", "twin", "-t", board.format("session_id"))
    other = tmux.attach(elsewhere)
    mine = tmux.attach(board)
    if layout == "a grouped session":
        for client, session in ((other, "s0"), (mine, "twin")):
            tmux.run("switch-client", "-c", client.tty, "-t", f"{session}:0")
    place(agent, target)
    board.wait_for("shop")
    sessions = tmux.run("list-sessions", "-F", "#{session_name}")
    mine.type("g")
    until(lambda: mine.pane == target.id, describe=board.text)
    assert other.pane == elsewhere.id
    mine.type(f"{PREFIX}S")
    until(lambda: mine.pane == board.id)
    assert other.pane == elsewhere.id
    if layout != "the same session":
        until(lambda: tmux.run("list-sessions", "-F", "#{session_name}") == sessions)


def test_g_on_a_card_hands_back_a_hidden_prompt(fake, sayso, tmux):
    agent = fake("codex")
    board, target = sayso.open(tmux), tmux.open(["cat"])
    mine = tmux.attach(board)
    place(agent, target)
    hook = agent.ask("make there")
    board.wait_for("make there")
    mine.type("g")
    assert hook.output() is None
    assert sayso.json("log")["entries"][0]["why"] == "you are in its pane"


def test_the_side_pane_opens_once(sayso, tmux, configured):
    shell = tmux.open(["cat"])
    mine = tmux.attach(shell)
    mine.type(f"{PREFIX}S")
    until(is_running, 30)
    side = mine.pane
    assert side != shell.id
    tmux.run("select-pane", "-t", shell.id)
    mine.type(f"{PREFIX}S")
    until(lambda: mine.pane == side)
    assert len(tmux.run("list-panes", "-a").splitlines()) == 2


def test_the_popup_answers_the_queue_and_closes(fake, sayso, tmux, configured):
    agent = fake()
    shell = tmux.open(["cat"])
    mine = tmux.attach(shell)
    for expected in (b"Sayso is not running", b"No request is waiting"):
        mine.type(f"{PREFIX}A")
        until(lambda: expected in mine.output, 30)  # noqa: B023
        if not is_running():
            sayso.serve()
    hook = agent.ask("make-in-a-popup")
    sayso.wait_requests(1)
    mine.type(f"{PREFIX}A")
    until(lambda: b"make-in-a-popup" in mine.output, 30, lambda: mine.output[-500:])
    # A popup cannot be read back, so the key is pressed again, slowly, until the card takes it.
    for _ in range(15):
        try:
            hook.process.wait(1.5)
            break
        except subprocess.TimeoutExpired:
            mine.type("y")
    assert hook.decision() == {"behavior": "allow"}
    tmux.wait_for_jobs()
    mine.type("closed\r")
    shell.wait_for("closed")


def test_a_popup_never_owns_the_socket(fake, sayso, tmux):
    agent = fake()
    sayso.serve()
    hook = agent.ask("make one")
    sayso.wait_requests(1)
    pane = tmux.open([PROGRAM, "popup", "--here"])
    pane.wait_for("make one", timeout=30)
    sayso.stop()
    assert hook.output() is None
    assert pane.wait_exit() == 0
    assert not is_running()


@pytest.mark.parametrize("project", ["a#b", "#[fg=red]x", "#(touch made)", "#{pid}##", "##[x]#S%H"])
def test_the_status_bar_keeps_a_name_as_text(fake, sayso, tmux, configured, home, project):
    agent = fake(project=project)
    sayso.serve()
    agent.ask()
    sayso.wait_requests(1)
    outer = with_status_bar(tmux)
    outer.wait_for("◆1 ", timeout=30)
    assert outer.text().rpartition("◆1 ")[2].strip() == project
    assert not list(home.rglob("made"))


@pytest.mark.parametrize("bar", [None, "bg=black,fg=white", "bg=colour236,fg=colour245,dim", "bg=colour255"])
def test_the_status_bar_is_readable_on_any_bar(fake, sayso, tmux, configured, bar):
    sayso.serve()
    fake().ask()
    agents = [fake(project=name) for name in ("failed", "asking", "busy", "done")]
    for agent in agents:
        agent.tell("UserPromptSubmit", prompt="Go")
    agents[0].tell("StopFailure", error="server_error")
    agents[1].tell("Stop", last_assistant_message="Shall I?")
    agents[3].tell("Stop", last_assistant_message="Done.")
    if bar:
        tmux.run("set-option", "-g", "status-style", bar)
    outer = with_status_bar(tmux)
    segment = "◆1 shop  ✗1  ?1  ●1  ✓1"
    outer.wait_for(segment, timeout=30)
    screen = Text.from_ansi(outer.text(ansi=True))
    start = screen.plain.index(segment)
    for offset in range(start, start + len(segment)):
        style = screen.get_style_at_offset(Console(), offset)
        assert contrast(style) >= 4.5, (screen.plain[offset], style)
        assert not style.dim
        # A terminal's theme can give the first 16 colours any value.
        assert min(style.color.number, style.bgcolor.number) >= 16


def test_the_status_bar_loads_next_to_nothing(sayso):
    sayso.serve()
    code = "import sys, sayso.cli as c; sys.argv[1:] = ['status', '--tmux']; c.main(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sayso.cli.status_bar" in loaded
    assert not {"textual", "anyio", "click", "psutil"} & set(loaded)


def test_p_peeks_at_the_pane(fake, sayso, tmux):
    agent = fake()
    board, target = sayso.open(tmux), tmux.open(["cat"])
    place(agent, target)
    board.wait_for("shop")
    board.press("p")
    for words in ("first [/words]", "later words"):
        target.type(words)
        board.wait_for(words)


def test_outside_tmux_the_tmux_keys_say_why(fake, sayso, tmux):
    agent = fake()
    for command in ("tmux", "popup"):
        assert "inside tmux only" in sayso.run(command, ok=False).stderr
    board = sayso.open(tmux, env={"TMUX": ""})
    place(agent, tmux.open(["cat"]))
    board.wait_for("shop")
    board.press("g")
    board.wait_for("not running in tmux")


def test_an_x11_window_is_raised(home):
    if not all(map(shutil.which, ("Xvfb", "xterm", "xdotool"))):
        pytest.skip("Xvfb, xterm and xdotool are not installed")
    started = [
        subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True)
    ]
    try:
        os.environ["DISPLAY"] = f":{started[0].stdout.readline().strip()}"
        for name in ("one", "two"):
            started.append(subprocess.Popen(["xterm", "-T", name, "-e", f"echo $$ > ~/{name}; exec cat"]))
            subprocess.run(
                ["xdotool", "search", "--sync", "--onlyvisible", "--name", f"^{name}$"], timeout=30
            )
        for name in ("one", "two", "one"):
            pid = until(lambda: (file := Path(home / name)).exists() and file.read_text())  # noqa: B023
            desktop.raise_window(int(pid))
            assert (
                subprocess.check_output(["xdotool", "getwindowfocus", "getwindowname"], text=True)
                == f"{name}\n"
            )
    finally:
        for process in reversed(started):
            process.terminate()
            process.communicate()
