"""The first release, in a home that has a host's command."""


def test_it_reads_and_saves_the_config_as_before(old, sayso):
    # The release makes the config. One that is made today has settings that the release refuses.
    old.run("hooks", "enable", "claude")
    sayso.run("hosts", "add", "box")
    sayso.run("hosts", "add", "dev", "docker", "exec", "-i", "dev")
    old.run("hooks", "enable", "codex")
    assert old.health("codex")["mode"] == "approve"
    commands = {host["host"]: host["command"] for host in sayso.json("hosts", "list")["hosts"]}
    assert commands == {"box": None, "dev": ["docker", "exec", "-i", "dev"]}
