"""Prefix S: to Sayso, and back to where the client was."""

import subprocess

import pytest

from tests.support.sayso import PROGRAM, is_running
from tests.support.tmux import PREFIX
from tests.support.waiting import until

# The line that the first release put in users' files.
_BINDING = f"""bind-key S run-shell -b "{PROGRAM} tmux --client '#{{client_name}}'"\n"""


@pytest.fixture(autouse=True)
def bound(tmux, home):
    (home / "sayso.conf").write_text(_BINDING)
    tmux.run("source-file", home / "sayso.conf")


@pytest.fixture
def board(sayso, tmux):
    pane = sayso.open(tmux)
    until(lambda: pane.format("@sayso"))
    return pane


def press_s(client, arrives_at):
    client.type(f"{PREFIX}S")
    until(lambda: client.pane == arrives_at.id, describe=lambda: f"at {client.pane}, not {arrives_at.id}")
    client.tmux.wait_for_jobs()


def place_near(board, where):
    if where == "pane":
        return board.split("cat")
    if where == "window":
        return board.new_window("cat")
    return board.tmux.open(["cat"])


@pytest.mark.parametrize("where", ["pane", "window", "session"])
def test_it_goes_there_and_back(tmux, board, where):
    # tmux's own last pane and last window lead elsewhere.
    for decoy in (board.split("cat"), board.new_window("cat")):
        tmux.run("select-window", "-t", decoy.id, ";", "select-pane", "-t", decoy.id)
    work = place_near(board, where)
    mine = tmux.attach(work)
    for _ in range(2):
        press_s(mine, board)
        press_s(mine, work)


def test_it_comes_back_from_a_side_pane_that_it_has_just_opened(tmux):
    work = tmux.open(["cat"])
    work.split("cat")
    mine = tmux.attach(work)
    tmux.run("resize-pane", "-Z", "-t", work.id)
    mine.type(f"{PREFIX}S")
    until(is_running, 30)
    press_s(mine, work)
    assert work.format("window_zoomed_flag") == "1"
    assert work.format("window_panes") == "3"


@pytest.mark.parametrize("where", ["pane", "window"])
def test_a_zoomed_pane_is_zoomed_again(tmux, board, where):
    work = place_near(board, where)
    work.split("cat")
    mine = tmux.attach(work)
    tmux.run("resize-pane", "-Z", "-t", work.id)
    press_s(mine, board)
    assert board.format("window_zoomed_flag") == "0"
    press_s(mine, work)
    assert work.format("window_zoomed_flag") == "1"


def test_each_client_goes_back_to_its_own_place(tmux, board):
    places = [tmux.open(["cat"]), tmux.open(["cat"])]
    first, second = map(tmux.attach, places)
    press_s(first, board)
    press_s(second, board)
    press_s(first, places[0])
    assert second.pane == board.id
    press_s(second, places[1])


def test_it_goes_back_to_the_session_that_it_left(tmux, board):
    work = tmux.open(["cat"])
    mine = tmux.attach(work)
    tmux.run(
        "new-session", "-d", "-s", "twin", "-t", "s1", ";", "switch-client", "-c", mine.tty, "-t", "twin"
    )
    press_s(mine, board)
    press_s(mine, work)
    assert mine.format("session_name") == "twin"


def test_a_client_that_shares_its_session_returns_to_it(tmux, board):
    work = board.new_window("cat")
    other, mine = tmux.attach(work), tmux.attach(work)
    press_s(mine, board)
    assert other.pane == work.id
    press_s(mine, work)
    until(lambda: tmux.run("list-sessions", "-F", "#{session_name}") == "s0")


@pytest.mark.parametrize("survivor", ["pane", "window"])
def test_when_the_pane_has_gone_it_goes_to_what_was_beside_it(tmux, board, survivor):
    board.split("cat")
    work = tmux.open(["cat"])
    beside = place_near(work, survivor)
    mine = tmux.attach(work)
    press_s(mine, board)
    work.close()
    press_s(mine, beside)


@pytest.mark.parametrize("where", ["pane", "window", "session"])
@pytest.mark.parametrize("used_before", [False, True])
def test_after_coming_another_way_it_goes_back_that_way(tmux, board, where, used_before):
    mine = tmux.attach(tmux.open(["cat"]) if used_before else board)
    if used_before:
        press_s(mine, board)
    work = place_near(board, where)
    for pane in (work, board):
        tmux.run("switch-client", "-c", mine.tty, "-t", pane.id)
    press_s(mine, work)


def test_with_nowhere_to_go_it_says_so(tmux, board):
    mine = tmux.attach(board)
    mine.type(f"{PREFIX}S")
    until(lambda: b"There is no pane to go back to" in mine.output)


def test_a_script_always_ends_at_sayso(tmux, board, monkeypatch):
    work = board.new_window("cat")
    mine = tmux.attach(work)
    monkeypatch.setenv("TMUX", f"{tmux.socket},1,0")
    for _ in range(2):
        subprocess.run([PROGRAM, "tmux"], check=True)
        assert mine.pane == board.id
    press_s(mine, work)


def test_the_notes_of_clients_that_have_left_are_dropped(tmux, board):
    work = tmux.open(["cat"])
    for _ in range(2):
        client = tmux.attach(work)
        press_s(client, board)
        client.detach()
        until(lambda: not tmux.run("list-clients"))
    assert tmux.run("show-options", "-s").count("@sayso") == 1
