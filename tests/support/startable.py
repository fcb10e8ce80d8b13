"""Stand-in programs for `sayso new` and the board's `o` to start."""

import json
import sys
from pathlib import Path

from tests.support.waiting import until

AWKWARD_MESSAGE = (
    "-rf 'one' \"two\" $(touch ~/ran) `touch ~/ran` #{pid} #(touch ~/ran) #[fg=red] %H ~ * \\ é🙂\n\nend;"
)
# It notes how it was started. With a heartbeat it is on the board, as Claude Code is.
_PROGRAM = """\
#!{python} -IS
import json, os, sys, time
if sys.argv[1:] == ["--version"]:
    sys.exit()
home = os.environ["HOME"]
start = dict(arguments=sys.argv[1:], folder=os.getcwd(), variables=dict(os.environ))
with open(f"{{home}}/tmp/start.draft", "w") as file:
    json.dump(start, file)
os.replace(file.name, f"{{home}}/tmp/start.json")
if {appears}:
    os.makedirs(f"{{home}}/.claude/sessions", exist_ok=True)
    beat = dict(sessionId="started", cwd=os.getcwd(), status="idle", startedAt=time.time() * 1000)
    with open(f"{{home}}/.claude/sessions/{{os.getpid()}}.json", "w") as file:
        json.dump(beat, file)
for line in sys.stdin:
    print("It was sent", repr(line))
"""


def program(command):
    return Path.home() / "tmp" / "bin" / command


def install(command="claude", *, appears=True):
    program(command).write_text(_PROGRAM.format(python=sys.executable, appears=appears))


def install_script(script, command="claude"):
    program(command).write_text(f"#!/bin/sh\n{script}\n")


def wait_for_start(describe=None):
    """The `arguments`, `folder` and `variables` of the stand-in that was started."""
    note = Path.home() / "tmp" / "start.json"
    until(note.exists, 30, describe)
    start = json.loads(note.read_text())
    note.unlink()
    return start
