"""What each named set covers."""

import pytest


@pytest.mark.parametrize(
    "line",
    [
        "cat README.md | head -5 | wc -l",
        "grep -rn total src --include=*.py",
        "rg -g '*.{py,js}' total",
        "sed -n 1,20p src/app.py",
        "head src/app.py -n 5",
        "git -C web log --oneline -3",
        "find . -name '*.py'",
        "ls -la; echo ---; git status -s",
    ],
)
def test_read_covers_viewers_and_filters(shop, line):
    shop.write(".env")
    assert shop.answer(line) == "card"
    shop.add_set("read")
    assert shop.answer(line) == "allow"


@pytest.mark.parametrize(
    "line",
    [
        # Outside the project
        "cat ../notes/plan.md",
        "cat ~/notes/plan.md",
        "cat away/plan.md",
        "cat TEMP/out",
        "echo a >> TEMP/out; cat TEMP/out",
        "git -C ../notes status",
        "head README.md -n ../notes/plan.md",
        # Secrets
        "cat .env",
        "cat settings",
        "cat sett*",
        "git show HEAD:.env",
        "grep -r KEY .",
        "grep -r --exclude=a --include=*.py KEY .",
        "rg -g '*.{py,env}' KEY",
        "rg --iglob .ENV* KEY",
        "jq -n env",
        # Writing and running
        "sort -o README.md README.md",
        "uniq README.md out",
        "sed -i 1d README.md",
        "sed 'w out' README.md",
        "sed 'w out' -e p",
        "awk 'BEGIN { system(\"make\") }'",
        "find . -exec make ';'",
        "rg --pre ./a total",
        "git log --output=README.md",
        "git branch new",
        "git -c core.pager=./a log",
        # Other programs of the same name
        "./cat README.md",
        "npx cat README.md",
        "test2",
    ],
)
def test_read_covers_nothing_else(shop, line):
    shop.write(".env")
    shop.link("away", "../notes")
    shop.link("settings", ".env")
    shop.add_set("read")
    assert shop.answer(line) == "card"


def test_git_does_not_read_in_a_repository_that_was_written_as_plain_files(shop):
    shop.write("web/HEAD")
    shop.add_set("read")
    assert shop.answer("cd web/lib && git status") == "card"


def test_a_home_folder_is_no_project_to_read_in(shop, home):
    shop.add("set", "read", project=None, sandbox="stay")
    assert shop.answer("cat README.md") == "allow"
    assert shop.answer("cat shop/README.md", home) == "card"


def test_a_command_on_both_kinds_of_file_needs_both_sets(shop):
    shop.add_set("temp")
    assert shop.answer("tail TEMP/out") == "allow"
    assert shop.answer("diff README.md TEMP/out") == "card"
    shop.add_set("read")
    assert shop.answer("diff README.md TEMP/out") == "allow"


@pytest.mark.parametrize("line", ["cat TEMP/.env", "cat TEMP/plan", "cat /tmp/*", "rm TEMP/out"])
def test_temp_only_reads_ordinary_temporary_files(shop, home, line):
    (shop.temp / "plan").symlink_to(home / "notes/plan.md")
    shop.add_set("temp")
    assert shop.answer(line) == "card"


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("mkdir -p TEMP/a && touch TEMP/a/b", "allow"),
        ("rm -rf TEMP/a", "allow"),
        ("tee TEMP/out", "allow"),
        ("rm -rf TEMP/a src", "card"),
        ("rm -rf TEMP/to-project/", "card"),
        ("rm to-temp", "card"),
        ("rm -rf TEMP/clone/src", "card"),
        ("rm -rf /tmp", "card"),
        ("touch README.md", "card"),
    ],
)
def test_temp_changes_stays_among_temporary_files(shop, line, answer):
    (shop.temp / "to-project").symlink_to(shop.root)
    (shop.temp / "clone/.git").mkdir(parents=True)
    shop.link("to-temp", shop.temp / "a")
    shop.add_set("temp-changes")
    assert shop.answer(line) == answer


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("gh pr view 3 --json title --jq .title", "allow"),
        ("gh run list", "allow"),
        ("gh pr view 3 --repo other/blog", "card"),
        ("gh pr view https://example.com/other/blog/pull/3", "card"),
        ("gh pr view 3 --json title --jq env", "card"),
        ("GH_REPO=other/blog gh pr list", "card"),
        ("gh pr close 3", "card"),
    ],
)
def test_github_only_views_this_project(shop, line, answer):
    shop.add_set("github")
    assert shop.answer(line) == answer
