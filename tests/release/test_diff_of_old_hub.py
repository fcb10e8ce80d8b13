"""The diff screen, on a hub from before there were diffs."""


def test_the_refusal_is_shown(old, sayso, tmux, fake):
    agent = fake()
    old.serve(watched=False)
    agent.tell("SessionStart")
    pane = sayso.open(tmux)
    pane.wait_for("shop")
    pane.press("d")
    assert "older" in pane.wait_for("Cannot read the changes")
