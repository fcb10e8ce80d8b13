"""Grants and suggestions, with the real agents' requests and transcripts."""

from tests.agents.steps import Say, Shell

MAKEFILE = "check:\n\techo ran >> ../ran.txt\ndeploy:\n\ttouch ../deployed.txt\n"


def with_makefile(agent):
    (agent.project / "web").mkdir(parents=True)
    (agent.project / "web/Makefile").write_text(MAKEFILE)
    return agent


def test_one_grant_passes_a_lines_variations_and_not_its_neighbour(agent, running):
    web = with_makefile(agent).project / "web"
    agent.start().prompt(
        Shell(f"cd {web} && CI=1 make check 2>&1 | tail -20"),
        Shell(f"cd {web} && timeout 60 make -j2 check | grep -c ran"),
        Shell(f"cd {web}\nNO_COLOR=1 make check 2>&1 | head -3 && wc -l Makefile"),
        Shell(f"cd {web} && make check deploy"),
        Say("That is all."),
    )
    running.answer("| tail -20", "a")
    running.answer("Reading inside the project", "y")
    running.answer("make check deploy", "n")
    agent.pane.wait_for("That is all.", timeout=60)
    assert (agent.project / "ran.txt").read_text() == "ran\n" * 3
    assert not (agent.project / "deployed.txt").exists()
    assert [entry["by"] for entry in running.json("log")["entries"]].count("rule") == 2


def test_rules_are_suggested_from_what_was_allowed_in_the_agents_own_prompt(agent, sayso):
    with_makefile(agent).start()
    for _ in range(2):
        agent.prompt(Shell("make -C web deploy"))
        agent.wait_for_dialog()
        agent.native_no()
        agent.wait_idle()
    for reply in ("First.", "Second."):
        agent.prompt(Shell("make -C web check"), Say(reply))
        agent.wait_for_dialog()
        agent.native_yes()
        agent.pane.wait_for(reply, timeout=60)
        agent.wait_idle()
    (suggestion,) = sayso.json("rules", "suggest")["suggestions"]
    assert (suggestion["pattern"], suggestion["cards_saved"]) == ("make check", 2)
