"""The harmless forms of shell, each beside neighbours that must get a card."""

import pytest

from tests.unit.rules.project import heredoc


@pytest.fixture
def shop(shop):
    shop.grant("npm test && git commit -m Fix && pytest")
    shop.link("deep", "web/lib")
    shop.link("away", "../notes")
    return shop


@pytest.mark.parametrize(
    "line",
    [
        "cd web && CI=1 npm test 2>&1 | tail -20",
        "cd web; cat ../README.md",
        "cd web && npm test && cd .. && pytest",
        "cd deep && cat page.js",
        "# Run them\nnpm test\npytest",
        "timeout 60 npm test",
        "time npm test",
        "env NO_COLOR=1 timeout 2m npm test",
        "pytest src/*.py",
        "wc -l < README.md",
        "npm test > TEMP/out 2>&1; tail TEMP/out",
        f"git commit -m {heredoc('Fix the cart (again)')}",
        f"git commit --message={heredoc('- one')}",
        "git commit -F - <<'EOF'\nFix $(it)\nEOF",
    ],
)
def test_a_harmless_form_passes(shop, line):
    assert shop.answer(line) == "allow"


@pytest.mark.parametrize(
    "line",
    [
        "cd .. && npm test",
        "cd away && npm test",
        "cd && npm test",
        "cd missing; cat ../notes/plan.md",
        "cd missing/../web; cat ../notes/plan.md",
        "cd web < missing; cat ../notes/plan.md",
        "cd web > TEMP/missing/out; cat ../notes/plan.md",
        "cd web | cat ../notes/plan.md",
        "npm test || cd web && cat ../notes/plan.md",
        "cd deep && cd ../.. && cat notes/plan.md",
        "cd deep && cd .. && cat ../notes/plan.md",
        "cd deep/.. && cat ../notes/plan.md",
        "cd web",
    ],
)
def test_a_cd_that_may_end_elsewhere_gets_a_card(shop, line):
    assert shop.answer(line) == "card"


def test_a_shell_that_starts_in_a_link_climbs_out_of_the_link(shop):
    assert shop.answer("cat page.js", "deep") == "allow"
    assert shop.answer("cd ../.. && cat notes/plan.md", "deep") == "card"


@pytest.mark.parametrize(
    "line",
    [
        "NODE_OPTIONS=--require=./a.js npm test",
        "PATH=. npm test",
        "env LD_PRELOAD=a.so npm test",
        "PAGER=./a git log",
        "CI=1; npm test",
        "time -o README.md npm test",
        "timeout 5 ./a",
        "pytest ../notes/*.md",
        "cat */plan.md",
        "cat .*",
        "npm test > out",
        "npm test > ../out",
        "npm test > .git/hooks/pre-commit",
        "npm test > TEMP/../../etc/out",
        "wc < away/plan.md",
        'git commit -m "$(cat <<EOF\n$(./a)\nEOF\n)"',
        f"git commit -m {heredoc('a) ; ./a ; (')}",
        "git commit -m " + heredoc("E\\\nOF\n./a"),
    ],
)
def test_a_neighbour_of_a_harmless_form_gets_a_card(shop, line):
    assert shop.answer(line) == "card"


def test_a_rule_that_shows_an_assignment_covers_only_that_value(shop):
    assert shop.grant("MODE=fast pytest src") == [("action", "MODE=fast pytest")]
    assert shop.answer("MODE=fast pytest -q") == "allow"
    assert shop.answer("MODE=live pytest") == "card"


@pytest.mark.parametrize(
    "line",
    [
        f"git push {heredoc('--force')}",
        f"git {heredoc('push')} --force",
        f"cat {heredoc('.env')}",
        f"git commit {heredoc('--message=a')}",
        f"npm test > {heredoc('TEMP/out')}",
    ],
)
def test_a_heredoc_in_a_word_is_only_ever_a_message(shop, line):
    shop.add("tool", "")
    assert shop.answer(line) == "card"


@pytest.mark.parametrize("glob", [".git/conf?g", ".git/hoo*/pre-commit", "*/pre-commit"])
def test_a_wildcard_does_not_hide_a_file_that_runs_later(shop, glob):
    shop.write(".git/hooks/pre-commit")
    shop.link("hooks", ".git/hooks")
    shop.add("prefix", "cp")
    assert shop.answer("cp README.md src/*.py") == "allow"
    assert shop.answer(f"cp README.md {glob}") == "card"


def test_a_wildcard_that_finds_an_option_gets_a_card(shop):
    shop.write("--output=a.md")
    assert shop.answer("git diff *.md") == "card"


def test_output_does_not_follow_a_link_out_of_the_temporary_folder(shop):
    (shop.temp / "out").symlink_to(shop.root / "README.md")
    assert shop.answer("npm test > TEMP/out") == "card"


def test_a_folder_option_does_not_move_the_paths_before_it(shop):
    assert shop.answer("npm --prefix web test") == "allow"
    shop.grant("go test")
    assert shop.answer("go test ../notes -C ..", "web") == "card"


@pytest.mark.parametrize("line", ["echo 'select 1' | mydb", "mydb < README.md", "mydb <<'E'\nselect 1\nE"])
def test_a_rule_for_a_command_does_not_cover_input_that_could_steer_it(shop, line):
    assert shop.grant("mydb") == [("command", "mydb")]
    assert shop.answer(line) == "card"
    assert shop.grant(line) == [("command", line)]
    assert shop.answer(line) == "allow"
