"""A request that is settled in the agent's own pane leaves the screen, and only that one."""

from tests.agents.steps import Shell, Subagent, Together, Tool
from tests.support.waiting import until

# The promise is 1 s from the settlement. The wait starts at the key, before the agent has acted on it.
SOON = 2


def test_a_native_yes_clears_the_card_while_the_command_runs(claude, running):
    claude.start().prompt(Shell("touch started && sleep 60"))
    running.pane.wait_for("hand back")
    claude.native_yes()
    running.pane.wait_for("Settled elsewhere", SOON)
    running.wait_session(state="working", blocked=False)
    claude.wait_for_file("started")


def test_a_native_no_clears_the_card(claude, running):
    claude.start().prompt(Shell("touch made.txt"))
    running.pane.wait_for("hand back")
    claude.native_no()
    running.pane.wait_for("Settled elsewhere", SOON)


def test_esc_in_codex_clears_the_card(codex, running):
    codex.start().prompt(Shell("touch made.txt"))
    running.pane.wait_for("hand back")
    codex.escape()
    running.pane.wait_for("Settled elsewhere", SOON)


def test_the_agent_dying_clears_the_card(agent, running):
    agent.start().prompt(Shell("touch made.txt"))
    running.pane.wait_for("hand back")
    agent.kill()
    running.pane.wait_for("Settled elsewhere", SOON)
    running.wait_session(SOON, state="failed", dead=True)


def test_of_two_dialogs_in_a_row_the_second_keeps_its_card(claude, running):
    claude.start().prompt(Together(Shell("touch first"), Shell("touch second")))
    running.pane.wait_for("touch first")
    claude.native_yes()
    running.answer("$ touch second", "y")
    claude.wait_for_file("second")


def test_the_same_command_twice_is_asked_twice(claude, running):
    claude.start().prompt(Shell("echo x >> twice"), Shell("echo x >> twice"))
    (first,) = running.wait_requests(1)
    running.run("allow", first["id"])
    until(lambda: [each["id"] for each in running.requests()] not in ([], [first["id"]]))
    running.answer("twice", "y")
    until(lambda: (claude.project / "twice").read_text() == "x\nx\n")


def test_settling_one_of_three_parallel_requests_leaves_the_rest(claude, running, home):
    for name in "abc":
        (home / f"{name}.txt").write_text(f"the text of {name}")
    paths = ["../a.txt", "~/b.txt", str(home / "c.txt")]
    claude.start().prompt(Together(*(Tool("Read", {"file_path": path}) for path in paths)))
    running.wait_requests(3)
    claude.native_yes()
    left = {request["summary"]: request["id"] for request in running.wait_requests(2, SOON)}
    assert left.keys() == {str(home / "b.txt"), str(home / "c.txt")}
    running.run("deny", left[str(home / "c.txt")], "-m", "not c")
    claude.native_yes()
    running.wait_requests(0, SOON)
    claude.model.wait_for("the text of b")
    assert claude.model.received("not c")
    assert not claude.model.received("the text of c")


def test_parallel_requests_that_leave_no_trace_may_be_settled(claude, running):
    fetches = (Tool("WebFetch", {"url": f"http://127.0.0.1:{port}/", "prompt": "Read it"}) for port in (1, 2))
    claude.start().prompt(Together(*fetches))
    running.wait_requests(2)
    running.pane.wait_for("may be settled")


def test_a_foreground_subagents_native_yes_clears_the_card(claude, running):
    claude.start(foreground_subagents=True).prompt(Subagent(Shell("touch started && sleep 60")))
    running.pane.wait_for("hand back")
    claude.native_yes()
    running.pane.wait_for("Settled elsewhere", SOON)
