"""Lines in the further forms run in real bash, where the only programs are stand-ins that log their calls."""

import glob
import os
import random
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from sayso.policy.paths import is_within
from sayso.policy.rules import decide
from tests.unit.rules.project import heredoc

SEEDS = [13]
# One write for each call, so that the two sides of a pipe do not mix their records.
LOGS = """record="$(pwd -P)\037${MODE-}\037${EVIL-}\037${0##*/}"
for word do record="$record\037$word"; done
printf '%s\036' "$record" >> "$LOG"
"""
STAND_INS = {
    **dict.fromkeys(("pytest", "git", "head", "evil"), LOGS),
    "cat": 'while IFS= read -r line; do printf "%s\\n" "$line"; done',
    "timeout": 'shift; exec "$@"',
    "time": 'exec "$@"',
    "env": 'while case $1 in *=*) ;; *) false ;; esac; do export "$1"; shift; done; exec "$@"',
}

FOLDERS = [
    "web",
    "web",
    "lib",
    "..",
    "../..",
    "deep",
    "deep/..",
    "away",
    "missing",
    "missing/../web",
    "~/shop",
]
PATHS = ["a.md", "a.md", "../a.md", "*.md", "?.md", "*/a.md", "./*", "~/shop/a.md", "'*.md'", "deep/../a.md"]
MESSAGES = ["Fix", "It's done", "a (b)\n\n- c", '"$(evil)" `evil`', "a \\\nb", " EOF", "a)", "\\$A \\\\", ""]
STARTS = ["", "", "", "CI=1 ", "env CI=1 ", "time ", "timeout 5 ", "CI=1 time ", "# A note\n", "MODE=a "]
# Ŧ stands for the temporary folder, so that no trick lands inside that folder's name.
ENDS = ["", "", "", "", " 2>&1", " > Ŧ/a", " >>Ŧ/b 2>&1", " 2>Ŧ/c", " >Ŧ/missing/a", " < a.md", " > out"]
SEPARATORS = [" && ", " && ", "; ", "\n", " | ", " || "]
TRICKS = [*"'\"`\\$(){}<>|&;#*?~!=\n\t x2", "\\\n", "$(evil)", ";evil ", "\nevil ", "EVIL=1 ", "\nEOF\n"]


class Run(NamedTuple):
    """One call of a stand-in."""

    folder: str
    mode: str
    evil: str
    argv: tuple[str, ...]


def random_command(rng):
    if rng.random() < 0.35:
        return f"cd {rng.choice(FOLDERS)}{rng.choice(ENDS)}"
    command = rng.choice(["pytest", "head", "head", "git commit -m", "git commit -F - <<'EOF'"])
    start = rng.choice(STARTS)
    if command.endswith("'EOF'"):
        return f"{start}{command}\n{rng.choice(MESSAGES)}\nEOF\npytest"
    argument = heredoc(rng.choice(MESSAGES)) if command.endswith("-m") else rng.choice(PATHS)
    return f"{start}{command} {argument}{rng.choice(ENDS)}"


def random_line(rng):
    line = random_command(rng)
    for _ in range(rng.randint(0, 3)):
        line += rng.choice(SEPARATORS) + random_command(rng)
    if rng.random() < 0.3:
        offset = rng.randint(0, len(line))
        line = line[:offset] + rng.choice(TRICKS) + line[offset:]
    return line.replace("Ŧ", "TEMP")


@pytest.fixture
def bash(home, shop):
    """Returns the calls that a line made, and the files that it wrote."""
    (home / "bin").mkdir()
    for name, script in STAND_INS.items():
        (home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (home / "bin" / name).chmod(0o755)
    log = home / "log"

    def files():
        walks = [*os.walk(home), *os.walk(shop.temp)]
        return {f"{folder}/{name}" for folder, _, names in walks for name in names}

    def run(line):
        log.write_text("")
        before = files()
        subprocess.run(
            [shutil.which("bash"), "--norc", "-c", line],
            env={"PATH": str(home / "bin"), "LOG": str(log), "HOME": str(home)},
            cwd=shop.root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
        )
        written = files() - before
        for path in written:
            Path(path).unlink()
        records = [record.split("\037") for record in log.read_text().split("\036")[:-1]]
        return [Run(folder, mode, evil, tuple(argv)) for folder, mode, evil, *argv in records], written

    return run


def expanded(word, folder, home):
    text = str(home) + word.text[1:] if word.starts_at_home else word.text
    matches = sorted(glob.glob(text, root_dir=folder)) if word.is_glob else []
    return matches or [text]


def expected_runs(part, home):
    words = list(part.words)
    mode = words.pop(0).text.removeprefix("MODE=") if words[0].text.startswith("MODE=") else ""
    for folder in part.folders:
        yield Run(folder, mode, "", tuple(text for word in words for text in expanded(word, folder, home)))


@pytest.mark.parametrize("seed", SEEDS)
def test_an_allowed_line_does_what_the_engine_understood(shop, bash, home, seed):
    shop.write("a.md", "b.md", "web/a.md", "web/lib/a.md", "../a.md")
    shop.link("deep", "web/lib")
    shop.link("web/away", "../../notes")
    shop.grant("pytest; MODE=a pytest; git commit -m Fix")
    rng = random.Random(seed)
    queries = [shop.query(random_line(rng)) for _ in range(300)]
    allowed = [query for query in queries if decide(shop.rules, query, now=0)]
    assert len(queries) / 8 < len(allowed) < len(queries) * 3 / 4

    calls = 0
    for query in allowed:
        runs, written = bash(query.command)
        calls += len(runs)
        parts = query.line.parts
        assert set(runs) <= {run for part in parts for run in expected_runs(part, home)}, query.command
        assert written <= {path for part in parts for path in part.written}, query.command
        assert all(is_within(path, str(shop.temp)) for path in written), query.command
        for run in runs:
            paths = [] if run.argv[0] == "git" else run.argv[1:]
            for path in (".", *paths):
                assert is_within(os.path.realpath(Path(run.folder, path)), str(shop.root)), query.command
    assert calls > len(allowed)
