"""No form that allow rules understand leads round a deny rule."""

import pytest

from tests.support.git import add_worktree, init
from tests.unit.rules.project import heredoc


@pytest.mark.parametrize(
    "line",
    [
        "cd web && npm test",
        "# Test\nls\nnpm test",
        "time npm test",
        "env CI=1 timeout 5 npm test",
        "npm test > TEMP/out",
        "npm test src/*.py",
        "cat <<'E' | head\ntext\nE\nnpm test",
        f"git commit -m {heredoc('Fix')} && npm test",
    ],
)
def test_deny_wins_in_every_form(shop, line):
    shop.grant(line)
    assert shop.answer(line) == "allow"
    shop.add("prefix", "npm test", "deny")
    assert shop.answer(line) == "deny"


@pytest.mark.parametrize(
    ("denied", "line"),
    [
        ("cat README.md", "cat READ*.md"),
        ("cat src/app.py", "cat src/*"),
        ("cat {root}/README.md", "cat ~/shop/README.md"),
        ("git commit -m wip", f"git commit -m {heredoc('wip')}"),
    ],
)
def test_a_word_that_may_become_a_denied_one_gets_a_card(shop, denied, line):
    shop.grant(line)
    assert shop.answer(line) == "allow"
    shop.add("prefix", denied.format(root=shop.root), "deny")
    assert shop.answer(line) == "card"
    assert shop.answer("cat web/lib/*.js") == "allow"


@pytest.mark.parametrize("line", ["cat src/app.py", "cd src && head *.py", "wc < src/app.py"])
def test_the_read_set_does_not_open_a_path_that_is_denied_to_file_tools(shop, line):
    shop.add_set("read")
    shop.add("path", f"{shop.root}/src", "deny")
    assert shop.answer(line) == "card"
    assert shop.grant(line) == []
    assert shop.answer("cat README.md") == "allow"


def test_a_grant_does_not_reach_a_worktree_without_the_projects_deny_rules(shop, home):
    tree = add_worktree(shop.root, home / "fix")
    shop.grant("npm test")
    shop.add("prefix", "npm test", "deny")
    assert shop.answer("npm test", tree) == "card"
    shop.add("prefix", "npm test", "deny", worktrees=True)
    assert shop.answer("npm test", tree) == "deny"


@pytest.mark.parametrize("folder", ["~/blog", "to-blog"])
def test_a_visit_does_not_pass_the_other_repositorys_deny_rules(shop, home, folder):
    shop.link("to-blog", init(home / "blog"))
    line = f"cd {folder} && npm test"
    shop.grant(line)
    assert shop.answer(line) == "allow"
    shop.add("prefix", "npm test", "deny", project=str(home / "blog"))
    assert shop.answer(line) != "allow"
