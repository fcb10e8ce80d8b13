from dataclasses import replace

import pytest

from sayso.policy.risk import command_risks, path_risks


def short_id(value):
    # A set has another order in each process, and all workers must agree on the ids.
    if isinstance(value, set):
        return "+".join(sorted(value))
    return ascii(value)[:30]


def labels(path, place, *, writes=True):
    return {risk.label for risk in path_risks(path, place, writes=writes)}


@pytest.mark.parametrize(
    ("path", "reading", "writing"),
    [
        ("src/app.py", set(), set()),
        ("/tmp/scratch", set(), set()),
        ("/dev/stdout", set(), set()),
        (".env.example", set(), set()),
        ("docs/.claude.md", set(), set()),
        ("a\0\ud800", set(), set()),
        ("../shop2/a", set(), {"outside-project"}),
        ("//etc/hosts", set(), {"outside-project"}),
        ("/dev/sda", set(), {"disk"}),
        (".env.local", {"secrets"}, {"secrets"}),
        ("~/.ssh/authorized_keys", {"secrets"}, {"secrets", "outside-project"}),
        ("web/.MCP.json", set(), {"agent-settings"}),
        ("~/.config/sayso/rules.toml", set(), {"agent-settings", "outside-project"}),
        ("~/.config/sayso2", set(), {"outside-project"}),
        ("a/" * 5000, {"unparsed"}, {"unparsed"}),
    ],
    ids=short_id,
)
def test_labels_by_path(path, reading, writing, place):
    assert labels(path, place, writes=False) == reading
    assert labels(path, place) == writing


def test_links_are_followed(place, home):
    (home / "shop/out").symlink_to(home / "elsewhere/deep")
    (home / "shop/notes").symlink_to(home / ".ssh/id_rsa")
    assert labels("out/a", place) == {"outside-project"}
    assert labels("out/../a", place) == {"outside-project"}
    assert labels("notes", place, writes=False) == {"secrets"}
    assert [risk.label for risk in command_risks("cat notes", place)] == ["secrets"]


def test_settings_that_link_into_the_project_are_still_settings(place, home):
    (home / ".claude.json").symlink_to(home / "shop/dotfile")
    assert labels("dotfile", place) == {"agent-settings"}


def test_a_project_reached_through_a_link_is_not_outside_itself(place, home):
    (home / "link").symlink_to(home / "shop")
    assert labels("a", replace(place, cwd=str(home / "link"), project=str(home / "link"))) == set()


def test_a_worktree_inside_an_agents_folder_is_an_ordinary_project(place):
    tree = f"{place.project}/.claude/worktrees/fix"
    place = replace(place, cwd=tree, project=tree)
    assert labels("app.py", place) == set()
    assert labels(".claude/settings.json", place) == {"agent-settings"}
