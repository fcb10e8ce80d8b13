"""Which pane shows a session, when several Codex windows share the real daemon."""

import time

from sayso.agents.codex.loaded_threads import locked_at
from tests.agents.steps import Say
from tests.support.waiting import until


def panes(sayso):
    return {row["session_id"]: row["pane"] for row in sayso.sessions()}


def wait_panes(sayso, expected):
    until(lambda: panes(sayso) == expected, describe=lambda: f"expected {expected}, found {panes(sayso)}")


def say(window, sayso, reply):
    """Finish a turn, and return its session."""
    window.prompt(Say(reply))
    window.wait_idle()
    rows = until(
        lambda: [row for row in sayso.sessions() if row["activity"] == reply], describe=sayso.sessions
    )
    return rows[0]["session_id"]


def test_two_windows_in_one_folder_through_new_resume_and_a_restart(codex, sayso):
    sayso.run("hooks", "enable", "codex")
    sayso.serve()
    one, two = codex.start(daemon=True), codex.another().start(daemon=True)
    first, second = say(one, sayso, "First."), say(two, sayso, "Second.")
    wait_panes(sayso, {first: one.pane.id, second: two.pane.id})

    one.clear()
    third = say(one, sayso, "Third.")
    wait_panes(sayso, {third: one.pane.id, second: two.pane.id})

    two.command(f"/resume {first}")
    wait_panes(sayso, {third: one.pane.id, first: two.pane.id})

    sayso.stop()
    sayso.serve()
    wait_panes(sayso, {third: one.pane.id, first: two.pane.id})

    # A resume within 3 s of a thread's loading is taken for the one that loaded it.
    until(lambda: time.time() - locked_at(codex.config_dir, first) > 3)
    # Joining a thread that is open elsewhere does not say which window did it.
    one.command(f"/resume {first}")
    until(lambda: panes(sayso).get(third) is None, describe=sayso.sessions)
    assert panes(sayso)[first] == two.pane.id


def test_a_thread_that_ended_while_sayso_was_away_leaves_no_row(codex, sayso):
    codex.configure(thread_unload_delay_secs=1)
    sayso.run("hooks", "enable", "codex")
    sayso.serve()
    first = say(codex.start(daemon=True), sayso, "First.")
    sayso.stop()
    codex.exit()
    until(lambda: first not in codex.loaded_threads())
    sayso.serve()
    assert sayso.sessions() == []


def test_with_codex_turned_off_only_a_lone_window_is_certain(codex, sayso):
    sayso.serve()
    first = say(codex.start(daemon=True), sayso, "First.")
    wait_panes(sayso, {first: codex.pane.id})
    second = say(codex.another().start(daemon=True), sayso, "Second.")
    wait_panes(sayso, {first: None, second: None})
