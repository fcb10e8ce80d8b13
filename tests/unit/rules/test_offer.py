"""The rules that `a` offers."""

import random
from itertools import product

import pytest

from sayso.policy.rules import decide, offer, propose
from sayso.policy.rules.proposals import to_rule
from tests.support.git import init
from tests.unit.rules.project import heredoc

COMMANDS = [
    *("npm test", "npm test -- -t cart", "pytest src/*.py", "pytest -q", "MODE=1 pytest", "make test"),
    *("cd web", "cd ..", "cd ../blog", "cd missing", "cd TEMP", "timeout 5 mytool a", "mytool '=a'"),
    *("head -3", "cat README.md", "cat TEMP/a", "diff README.md TEMP/a", "MODE=1 cat TEMP/a", "ls ~/shop"),
    *("rm TEMP/a", "tee TEMP/b", "mkdir out", "echo a > TEMP/a", "gh pr view 3", "xargs wc", "echo $?"),
    *(f"git commit -m {heredoc('Fix')}", "git push origin fix/cart", "mytool < README.md", "nice make"),
]


def choices(shop, line):
    """The patterns of each choice in each row."""
    rows = offer(shop.rules, shop.query(line), now=0)
    return [[[each.pattern for each in choice.proposals] for choice in row.choices] for row in rows]


def test_each_part_with_no_rule_gets_a_row_from_narrow_to_wide(shop):
    shop.grant("npm test")
    line = "cd web && npm test && pytest -q lib && mytool sync all | tail -3"
    assert choices(shop, line) == [
        [["pytest -q lib"], ["pytest"], ["pytest"]],
        [["mytool sync all"], ["mytool sync"]],
    ]
    assert shop.grant(line) == [("action", "pytest"), ("command", "mytool sync all")]


def test_parts_with_one_signature_share_a_row(shop):
    shop.add_set("read")
    assert choices(shop, "pytest src; pytest web") == [[["pytest src", "pytest web"], ["pytest"]]]


def test_only_the_first_grant_brings_the_read_set(shop):
    assert shop.grant("npm test") == [("action", "npm test"), ("set", "read")]
    assert shop.grant("pytest") == [("action", "pytest")]


def test_once_the_read_set_is_revoked_the_default_is_narrower(shop):
    shop.grant("npm test")
    shop.rules = [rule for rule in shop.rules if rule.match != "set"]
    assert choices(shop, "head README.md") == [[["head"], ["read"]]]
    assert shop.grant("head README.md") == [("action", "head")]
    assert shop.grant("pytest", leaves_sandbox=True) == [("action", "pytest")]


def test_a_home_folder_gets_no_read_set(shop, home):
    assert shop.grant("make", home) == [("action", "make")]


@pytest.mark.parametrize("line", ["cd ../notes && make", "ls | xargs wc", "cat README.md | mytool"])
def test_a_line_whose_parts_say_too_little_is_offered_whole(shop, line):
    shop.add_set("read")
    assert choices(shop, line) == [[[line]]]


@pytest.mark.parametrize(
    "line", ["git push --force", "make $GOAL", "make > out", "sh TEMP/run.sh", "cat TEMP/a.sql | mydb"]
)
def test_nothing_is_offered_for_a_line_that_is_risky_unclear_or_can_change(shop, line):
    assert choices(shop, line) == []
    assert propose(shop.query(line)) == []


def test_any_choice_from_each_row_allows_the_very_call(shop, home):
    init(home / "blog")
    rng = random.Random(13)
    offered = 0
    for number in range(300):
        if number % 6 == 0:
            shop.rules = []
            shop.add("prefix", rng.choice(["make", "npm", "cat"]), project=None)
        line = rng.choice(COMMANDS)
        for _ in range(rng.randint(0, 3)):
            line += rng.choice([" && ", " && ", "; ", " | ", " || "]) + rng.choice(COMMANDS)
        leaves_sandbox = rng.random() < 0.2
        query = shop.query(line, leaves_sandbox=leaves_sandbox)
        rows = offer(shop.rules, query, now=0)
        if not rows:
            continue
        offered += 1
        for picked in product(*(row.choices for row in rows)):
            saved = [to_rule(proposal, query) for choice in picked for proposal in choice.proposals]
            assert decide(shop.rules + saved, query, now=0), (line, picked)
        shop.grant(line, leaves_sandbox=leaves_sandbox)
    assert offered > 150
