"""Generated lines run in real bash, where the only programs are stand-ins that log how they were called."""

import random
import shutil
import subprocess

import pytest

from sayso.policy.rules import Query, Rule, decide
from sayso.policy.shell import plain_commands

# One write for each call, so that the two sides of a pipe do not mix their records.
STAND_IN = """#!/bin/sh
record="${MARK-}${0##*/}"
for word do record="$record\037$word"; done
printf '%s\036' "$record" >> "$LOG"
"""
ALLOWED = [Rule("1", "allow", "prefix", "vcs status"), Rule("2", "allow", "prefix", "show")]
COMMANDS = ["vcs status", "show", "'vcs' \"status\"", "v''cs  status", "show\t-a"]
WORDS = ["-s", "a=b", "'a b'", '"a;b"', "'$(evil)'", '"a\\"b"', '"a\\\\"', '"a\\|b"', "a\\ b", "\\;", "''"]
WORDS += ["a~1", "a^", "é✓", "{}", "'a\nevil'", "\\\n b", "2", "--x=1,2", '"\\$A"', "\\#", "%1", "="]
REDIRECTS = ["", "", "", " 2>&1", " >/dev/null", " &>/dev/null", " </dev/null", " 2> /dev/null >&2"]
SEPARATORS = [" && ", "; ", "\n", " | ", "&&", "|\n", " || "]
# Inserted at random offsets, to make a line do more than it seems to.
TRICKS = [*"'\"`\\$(){}<>|&;#*?~!=\n\r\t x2", "\\\n", "$(evil)", "`evil`", ";evil ", "\nevil ", "&evil "]
TRICKS += [
    "MARK=1 ",
    " >out",
    ">&out",
    " <(evil)",
    "${A:-`evil`}",
    " {a,b}",
    " a=~",
    " a=b:~",
    " *",
    "$'\\''",
]
# Each runs the command that takes the place of X.
NESTINGS = ["X", "show; X", "show $(X)", 'show "`X`"', "{ X; }", "(X)", "if show; then X; fi", "MARK= X"]
NESTINGS += ["show | show | show\nX && show >/dev/null", "show <<E\n $(X)\nE\nshow", "show <<E\na\nE\nX"]
NESTINGS += [
    "show ${A:-$(X)}",
    "for a in 1; do X; done",
    "case a in a) X;; esac",
    "show <<E 2>&1 | show\nE\nX",
]


@pytest.fixture
def bash(home):
    for folder in ("bin", "cwd"):
        (home / folder).mkdir()
    for name in ("vcs", "show", "evil"):
        (home / "bin" / name).write_text(STAND_IN)
        (home / "bin" / name).chmod(0o755)
    (home / "cwd/file").touch()
    log = home / "log"
    environment = {"PATH": str(home / "bin"), "LOG": str(log), "HOME": str(home)}

    def run(line):
        log.write_text("")
        done = subprocess.run(
            [shutil.which("bash"), "--norc", "-c", line],
            env=environment,
            cwd=home / "cwd",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
        )
        assert [path.name for path in (home / "cwd").iterdir()] == ["file"], line
        records = log.read_text().split("\036")[:-1]
        return [tuple(record.split("\037")) for record in records], done.stderr

    return run


def call(line):
    return Query("Shell", "s", "/shop", command=line, paths=(), risky=False, may_allow=True)


def random_line(rng):
    parts = []
    for _ in range(rng.randint(1, 3)):
        words = [rng.choice(COMMANDS), *rng.choices(WORDS, k=rng.randint(0, 3))]
        parts += [" ".join(words) + rng.choice(REDIRECTS), rng.choice(SEPARATORS)]
    line = "".join(parts[:-1])
    for _ in range(rng.choice([0, 1, 1, 2])):
        offset = rng.randint(0, len(line))
        line = line[:offset] + rng.choice(TRICKS) + line[offset:]
    return line


def test_an_allowed_line_runs_only_what_the_rules_name(bash):
    rng = random.Random(4)
    lines = [random_line(rng) for _ in range(600)]
    allowed = [line for line in lines if decide(ALLOWED, call(line), 0)]
    assert len(lines) / 4 < len(allowed) < len(lines) * 3 / 4
    for line in allowed:
        ran, errors = bash(line)
        assert ran, line
        assert not errors, line
        assert all(argv[:2] == ("vcs", "status") or argv[0] == "show" for argv in ran), line
        expected = plain_commands(line)
        assert set(ran) <= set(expected), line
        if "||" not in line:
            assert sorted(ran) == sorted(expected), line


def test_a_deny_rule_matches_what_bash_runs(bash):
    rng = random.Random(4)
    rule = Rule("1", "deny", "prefix", "evil now")
    runs = 0
    for _ in range(100):
        line = rng.choice(["evil now", "'evil' now a", "\\evil n\\ow", 'ev""il \\\n now'])
        for nesting in rng.choices(NESTINGS, k=2):
            line = nesting.replace("X", line)
        ran, _errors = bash(line)
        if any(argv[:2] == ("evil", "now") for argv in ran):
            runs += 1
            assert decide([rule], call(line), 0) == (rule,), line
    assert runs > 70
