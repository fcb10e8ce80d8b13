"""Risk labels and rules. The strict and the generous reading of a line check each other. Nothing is run."""

import os
import shlex

from sayso.policy import rules
from sayso.policy.risk import Place, command_risks, path_risks
from sayso.policy.rules import Query, Rule
from sayso.policy.rules.coverage import line_of
from sayso.policy.shell import find_commands, highlight, plain_commands
from sayso.policy.shell.options import program_name
from sayso.policy.shell.wrappers import ASSIGNMENT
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
_FURTHER = (
    "cd web && CI=1 time npm test 2>&1 | tail -20",
    "# Look\ngit status src/*.py ~/a > /tmp/out; cat /tmp/out; echo $?",
    "git commit -m \"$(cat <<'E'\nFix (it)\nE\n)\" && git status",
    "MODE=a pytest -k a < in; git commit -F - <<'E'\nFix\nE",
    "sed -n 1,5p a | grep -rn --include=*.py a . | rg -g '*.{a,b}' a | tee /tmp/a",
    "uv run python -m pytest -q; gh api repos/a/b/issues/1/comments -f body=a",
)
# What the mutator may insert.
_FRAGMENTS = (
    *"'\"`\\$(){}<>|&;#~=*! \n\t",
    *("\\\n", "\\ ", "\\\t", "$(", "${", "$'", "<<E\n", "\nE\n"),
    *(" && ", "; ", " -c ", " -- ", "''", " git status", " 2>&1"),
    *("env ", "sudo ", "xargs ", "sh -c ", "eval ", "cd .. ", "A=1 ", " rm -rf build", "/../", "/**/"),
    *("time ", "timeout 5 ", "CI=1 ", " >/tmp/a", " <a", " <<'E'", "\"$(cat <<'E'\n", '\nE\n)"', " ~/", "$?"),
)


def _mutated_line(mutator, collections):
    lines = mutator.choice(collections)
    return mutator.text(mutator.choice(lines), _FRAGMENTS)


def make_line(mutator):
    return (_mutated_line(mutator, (_RISKY, HARMLESS, _PLAIN, _FURTHER)),)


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
    line = _mutated_line(mutator, (_RISKY, HARMLESS, _PLAIN, _PLAIN, _FURTHER, _FURTHER))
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


def _assert_grant_allows_the_call(call):
    assert all(verdict.outcome != "deny" for verdict in rules.explain([], call, now=0))
    assert rules.near_miss([], call, now=0) == []
    if not rules.offer([], call, now=0):
        return
    grant = rules.default_grant([], call, now=0)
    assert _effect(grant, call) == "allow", grant
    assert all(verdict.outcome == "allow" for verdict in rules.explain(grant, call, now=0))
    assert rules.near_miss(grant, call, now=0) == []
    for part in line_of(call).parts:
        program = next(word.text for word in part.words if not ASSIGNMENT.match(word.text))
        name = shlex.quote(program)
        if program_name(program) and _is_valid("prefix", name, "deny"):
            assert _effect([*grant, Rule("d", "deny", "prefix", name)], call) != "allow", program


def check_rules(match, pattern, line, path):
    shell = Query("Bash", "s", CWD, command=line, paths=(), risky=False, may_allow=True)
    edit = Query("Edit", "s", CWD, command=None, paths=(os.path.normpath(path),), risky=False, may_allow=True)
    for call in (shell, edit):
        for proposal in (*rules.propose(call), (match, pattern)):
            _assert_deny_is_as_wide_as_allow(*proposal[:2], call)
    _assert_grant_allows_the_call(shell)

    if _effect([Rule("a", "allow", "prefix", "git status")], shell):
        for command in find_commands(line, CWD).commands:
            assert command.argv[:2] == ("git", "status") or command.name in ("cd", "env", "time", "timeout")

    allow_all = Rule("a", "allow", "tool", "Bash")
    if not line_of(shell).is_understood:
        assert _effect([allow_all], shell) is None
        return "not understood"
    commands = plain_commands(line)
    if commands is None:
        return "in a further form"
    for argv in commands:
        name = shlex.quote(argv[0])
        if program_name(argv[0]) and _is_valid("prefix", name, "deny"):
            assert _effect([allow_all, Rule("d", "deny", "prefix", name)], shell) != "allow", argv
    return "plain"
