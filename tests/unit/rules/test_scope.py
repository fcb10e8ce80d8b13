"""Where a grant applies: in which folders, and on which side of the sandbox."""

from dataclasses import replace

from sayso.policy.rules import decide
from tests.support.git import add_worktree, init


def test_a_grant_is_for_the_repository_with_its_worktrees_and_subfolders(shop, home):
    tree = add_worktree(shop.root, home / "fix")
    shop.grant("npm test", "web")
    assert {rule.project for rule in shop.rules} == {str(shop.root)}
    assert shop.answer("npm test") == "allow"
    assert shop.answer("npm test && cat ../shop/README.md", tree) == "allow"
    assert shop.answer("cd ../fix && npm test") == "allow"
    assert shop.answer("npm test", init(home / "shop2")) == "card"


def test_a_folder_that_only_claims_to_be_a_worktree_gets_no_rules(shop, home):
    tree = add_worktree(shop.root, home / "fix")
    (home / "notes/.git").write_text((tree / ".git").read_text())
    shop.grant("npm test")
    assert shop.answer("npm test", home / "notes") == "card"


def test_a_rule_of_the_first_release_stays_in_its_folder(shop, home):
    tree = add_worktree(shop.root, home / "fix")
    shop.add("prefix", "npm test")
    assert shop.answer("npm test", tree) == "card"
    assert shop.answer("cd ../fix && npm test") == "card"


def test_a_rule_for_a_subfolder_covers_no_path_beside_it(shop):
    shop.add("action", "pytest", project=str(shop.root / "web"), sandbox="stay")
    assert shop.answer("pytest lib", "web") == "allow"
    assert shop.answer("pytest ../src", "web") == "card"
    assert shop.answer("cd .. && pytest", "web") == "card"


def test_a_visit_needs_rules_of_its_own(shop, home):
    blog = init(home / "blog")
    init(home / "wiki")
    shop.grant("npm test && pytest")
    assert shop.answer("cd ../blog && npm test") == "card"

    assert shop.grant("cd ../blog && npm test") == [("action", "npm test")]
    assert shop.rules[-1].visits == str(blog)
    assert shop.answer("cd ~/blog && npm test") == "allow"
    assert shop.answer("cd ../blog && pytest") == "card"
    assert shop.answer("cd ../blog && ls") == "card"
    assert shop.answer("cd ../wiki && npm test") == "card"
    assert shop.answer("npm test", blog) == "card"


def test_a_rule_for_a_visit_does_not_apply_at_home(shop, home):
    init(home / "blog")
    shop.grant("cd ../blog && npm test")
    assert shop.answer("npm test") == "card"


def test_only_a_rule_made_for_it_covers_leaving_the_sandbox(shop):
    shop.grant("npm test")
    assert shop.answer("npm test", leaves_sandbox=True) == "card"
    assert shop.grant("npm test", leaves_sandbox=True) == [("action", "npm test")]
    assert shop.answer("npm test", leaves_sandbox=True) == "allow"
    assert shop.answer("npm test | tail", leaves_sandbox=True) == "card"
    assert shop.grant("npm test | tail", leaves_sandbox=True) == [("set", "read")]


def test_a_rule_for_leaving_the_sandbox_covers_staying_in_it(shop):
    shop.grant("npm test", leaves_sandbox=True)
    assert shop.answer("npm test") == "allow"


def test_an_old_rule_covers_leaving_only_for_an_agent_that_asks_about_little_else(shop):
    shop.add("prefix", "npm test")
    shop.grant("pytest")
    assert shop.answer("npm test", leaves_sandbox=True) == "card"
    for line, is_allowed in (("npm test", True), ("pytest", False)):
        query = replace(shop.query(line, leaves_sandbox=True), leaving_is_usual=True)
        assert bool(decide(shop.rules, query, now=0)) == is_allowed
