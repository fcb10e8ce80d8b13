"""Risk labels and rules. The strict and the generous reading of a line check each other. Nothing is run."""

import os
import shlex

from sayso.policy import rules
from sayso.policy.risk import Place, command_risks, path_risks
from sayso.policy.rules import Query, Rule
from sayso.policy.shell import commands, highlight, plain_commands
from sayso.policy.shell.options import program
from tests.support.agent_contracts import CWD
from tests.unit.risk.test_commands import HARMLESS, LABELLED

_PLACE = Place(CWD, CWD, "/home/user", ("/home/user/.claude",), (".mcp.json",), os.path.normpath)
_RISKY = [line for lines in LABELLED.values() for line in lines]
_PLAIN = (
    "git status",
    "git status -s && git status 'a b'",
    'timeout 5 git status "x" 2>&1',
    "cd src; git status",
)
_WORDS = (
    *"'\"`\\$(){}<>|&;#~=*! \n\t",
    *(
        "\\\n",
        "\\ ",
        "\\\t",
        "$(",
        "${",
        "$'",
        "<<E\n",
        "\nE\n",
        " && ",
        "; ",
        " -c ",
        " -- ",
        "''",
        " git status",
        " 2>&1",
    ),
    *("env ", "sudo ", "xargs ", "sh -c ", "eval ", "cd .. ", "A=1 ", " rm -rf build", "/../", "/**/"),
)


def make_line(chance):
    return (chance.text(chance.choice(chance.choice((_RISKY, HARMLESS, _PLAIN))), _WORDS),)


def _after_plain_words(line):
    """The line, with a command behind a `#` that is part of its last word and so starts no comment."""
    found = plain_commands(f"{line}x")
    return f"{line}#; git push --force" if found and found[-1][-1] != "x" else None


def check_risks(line):
    risks = command_risks(line, _PLACE)
    for risk in (*risks, *path_risks(line, _PLACE, writes=True)):
        assert risk.why and risk.why.isprintable(), risk
    assert len({risk.label for risk in risks}) == len(risks)
    edges = [edge for start, end, _ in highlight(line) for edge in (start, end)]
    assert [0, *edges, len(line)] == sorted([0, *edges, len(line)])
    if plain_commands(line) is not None:
        # A line that leaves nothing open can hide no command that follows it.
        labels = {risk.label for risk in command_risks(f"{line}\ngit push --force {{}}", _PLACE)}
        assert labels & {"force-push", "unparsed"}
    if (hidden := _after_plain_words(line)) is not None:
        assert {risk.label for risk in command_risks(hidden, _PLACE)} & {"force-push", "unparsed"}, hidden
    return "labelled" if risks else "no label"


def make_rule(chance):
    match = chance.choice(("command", "prefix", "path", "tool"))
    pattern = f"{CWD}/**/*.py" if match == "path" else chance.choice(_PLAIN)
    line = chance.text(chance.choice(chance.choice((_RISKY, HARMLESS, _PLAIN, _PLAIN))), _WORDS)
    return match, chance.text(pattern, _WORDS), line, chance.text(f"{CWD}/src/app.py", _WORDS)


def _is_valid(match, pattern, effect):
    try:
        rules.check(match, pattern, effect)
    except ValueError:
        return False
    return True


def _effect(saved, call):
    return next((rule.effect for rule in rules.decide(saved, call, 0)), None)


def check_rules(match, pattern, line, path):
    shell = Query("Bash", "s", CWD, line, (), risky=False, may_allow=True)
    for call in (
        shell,
        Query("Edit", "s", CWD, None, (os.path.normpath(path),), risky=False, may_allow=True),
    ):
        for choice in (*rules.propose(call), (match, pattern)):
            allow, deny = Rule("a", "allow", *choice), Rule("d", "deny", *choice)
            if _is_valid(*choice, "allow") and _effect([allow], call) == "allow":
                assert _effect([allow, deny], call) == "deny", f"{choice} allows what it does not deny"
            elif _is_valid(*choice, "deny"):
                assert _effect([deny], call) != "allow"
    found, everything = plain_commands(line), Rule("a", "allow", "tool", "Bash")
    if _effect([Rule("a", "allow", "prefix", "git status")], shell):
        assert all(each.argv[:2] == ("git", "status") for each in commands(line, CWD).commands)
    if found is None:
        assert _effect([everything], shell) is None
        return "not plain"
    for argv in found:
        if program(argv[0]) and _is_valid("prefix", name := shlex.quote(argv[0]), "deny"):
            assert _effect([everything, Rule("d", "deny", "prefix", name)], shell) != "allow", argv
    return "plain"
