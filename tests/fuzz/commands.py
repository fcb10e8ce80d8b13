"""Risk labels and rules. The strict and the generous reading of a line check each other. Nothing is run."""

import os
import shlex

from sayso.policy import rules
from sayso.policy.risk import Place, command_risks, path_risks
from sayso.policy.rules import Query, Rule
from sayso.policy.shell import find_commands, highlight, plain_commands
from sayso.policy.shell.options import program_name
from tests.support.agent_contracts import CWD
from tests.unit.risk.test_commands import HARMLESS, LABELLED

_PLACE = Place(
    cwd=CWD,
    project=CWD,
    home="/home/user",
    protected=("/home/user/.claude",),
    protected_names=(".mcp.json",),
    resolve=os.path.normpath,
)
_RISKY = [line for lines in LABELLED.values() for line in lines]
_PLAIN = (
    "git status",
    "git status -s && git status 'a b'",
    'timeout 5 git status "x" 2>&1',
    "cd src; git status",
)
# What the mutator may insert.
_FRAGMENTS = (
    *"'\"`\\$(){}<>|&;#~=*! \n\t",
    *("\\\n", "\\ ", "\\\t", "$(", "${", "$'", "<<E\n", "\nE\n"),
    *(" && ", "; ", " -c ", " -- ", "''", " git status", " 2>&1"),
    *("env ", "sudo ", "xargs ", "sh -c ", "eval ", "cd .. ", "A=1 ", " rm -rf build", "/../", "/**/"),
)


def _mutated_line(mutator, collections):
    lines = mutator.choice(collections)
    return mutator.text(mutator.choice(lines), _FRAGMENTS)


def make_line(mutator):
    return (_mutated_line(mutator, (_RISKY, HARMLESS, _PLAIN)),)


def _ends_inside_a_plain_word(line):
    commands = plain_commands(f"{line}x")
    return bool(commands) and commands[-1][-1] != "x"


def _assert_force_push_is_seen(line):
    labels = {risk.label for risk in command_risks(line, _PLACE)}
    assert labels & {"force-push", "unparsed"}, line


def check_risks(line):
    risks = command_risks(line, _PLACE)
    for risk in (*risks, *path_risks(line, _PLACE, writes=True)):
        assert risk.why and risk.why.isprintable(), risk
    assert len({risk.label for risk in risks}) == len(risks)

    edges = [edge for start, end, _ in highlight(line) for edge in (start, end)]
    assert [0, *edges, len(line)] == sorted([0, *edges, len(line)])

    if plain_commands(line) is not None:
        # A line that leaves nothing open can hide no command that follows it.
        _assert_force_push_is_seen(f"{line}\ngit push --force {{}}")
    if _ends_inside_a_plain_word(line):
        # A `#` that is part of a word starts no comment.
        _assert_force_push_is_seen(f"{line}#; git push --force")
    return "labelled" if risks else "no label"


def make_rule(mutator):
    match = mutator.choice(("command", "prefix", "path", "tool"))
    pattern = f"{CWD}/**/*.py" if match == "path" else mutator.choice(_PLAIN)
    line = _mutated_line(mutator, (_RISKY, HARMLESS, _PLAIN, _PLAIN))
    return match, mutator.text(pattern, _FRAGMENTS), line, mutator.text(f"{CWD}/src/app.py", _FRAGMENTS)


def _is_valid(match, pattern, effect):
    try:
        rules.check(match, pattern, effect)
    except ValueError:
        return False
    return True


def _effect(saved, call):
    deciding = rules.decide(saved, call, now=0)
    return deciding[0].effect if deciding else None


def _assert_deny_is_as_wide_as_allow(match, pattern, call):
    allow = Rule("a", "allow", match, pattern)
    deny = Rule("d", "deny", match, pattern)
    if _is_valid(match, pattern, "allow") and _effect([allow], call) == "allow":
        assert _effect([allow, deny], call) == "deny", f"{match} {pattern!r} allows what it does not deny"
    elif _is_valid(match, pattern, "deny"):
        assert _effect([deny], call) != "allow"


def check_rules(match, pattern, line, path):
    shell = Query("Bash", "s", CWD, command=line, paths=(), risky=False, may_allow=True)
    edit = Query("Edit", "s", CWD, command=None, paths=(os.path.normpath(path),), risky=False, may_allow=True)
    for call in (shell, edit):
        for proposal in (*rules.propose(call), (match, pattern)):
            _assert_deny_is_as_wide_as_allow(*proposal, call)

    if _effect([Rule("a", "allow", "prefix", "git status")], shell):
        assert all(command.argv[:2] == ("git", "status") for command in find_commands(line, CWD).commands)

    allow_all = Rule("a", "allow", "tool", "Bash")
    commands = plain_commands(line)
    if commands is None:
        assert _effect([allow_all], shell) is None
        return "not plain"
    for argv in commands:
        name = shlex.quote(argv[0])
        if program_name(argv[0]) and _is_valid("prefix", name, "deny"):
            assert _effect([allow_all, Rule("d", "deny", "prefix", name)], shell) != "allow", argv
    return "plain"
