"""The home that the first release wrote, kept as one JSON file with placeholders.

In one file, its permissions survive git, and no formatter or ignore rule touches it.
"""

import hashlib
import json
import os
import re
import sys
import time
from pathlib import Path

import psutil

from tests.release.installs import FIXTURE, write_script

FILE = FIXTURE / "home.json"
STATE = ".local/state/sayso"
DATA = ".local/share/sayso"
CONFIG = ".config/sayso"

# What each of these printed with --json is part of the recording.
LISTINGS = ("hooks list", "rules list", "notify list", "mcp list", "log", "usage", "quota", "status")


def machine_values(home):
    """The paths that placeholders stand for."""
    return {
        "@HOME@": str(home),
        "@SAYSO@": str(Path(sys.executable).with_name("sayso")),
        "@BASE_PYTHON@": os.path.realpath(sys.executable),
        "@PYTHON@": sys.executable,
    }


def path_hash(path):
    """What the names of a file's receipt and backups end in."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def read_files(home):
    """The text of every file, by its path in the home, apart from the test's own and the socket's."""
    files = {}
    for path in sorted(home.rglob("*")):
        name = str(path.relative_to(home))
        if path.is_file() and not name.startswith(("tmp/", f"{STATE}/run/")):
            files[name] = path.read_bytes().decode()
    return files


def agents_files(home):
    """The same, without Sayso's own folders."""
    return {
        name: text for name, text in read_files(home).items() if not name.startswith((STATE, DATA, CONFIG))
    }


def block_ssh(home):
    """The config names hosts, which must never be contacted."""
    write_script(home / "tmp/bin/ssh", "exit 255")


class RecordedHome:
    """Writes the recording into a home. The journal's session gets the process of `agent`, a FakeAgent."""

    def __init__(self, home, agent):
        self.path = home
        self.agent = agent
        recording = json.loads(self._fill(FILE.read_text()))
        self.printed = recording["printed"]
        self.users_files = recording["users_files"]
        self._files = recording["files"]
        block_ssh(home)
        self.write()

    def _fill(self, text):
        pid = self.agent.process.pid
        values = machine_values(self.path)
        values['"@PID@"'] = values["@PID@"] = str(pid)
        values["@STARTED@"] = str(psutil.Process(pid).create_time())
        for placeholder, value in values.items():
            text = text.replace(placeholder, value)
        text = re.sub(r"@HASH\((.+?)\)@", lambda found: path_hash(self.path / found[1]), text)
        now = time.time()
        return re.sub(r"@NOW_PLUS_MS\((\d+)\)@", lambda found: str(now + int(found[1]) / 1000), text)

    def write(self, under=""):
        """Write the recorded files, or only those under one folder."""
        for name, file in self._files.items():
            if name.startswith(under):
                path = self.path / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes("".join(file["lines"]).encode())
                path.chmod(int(file["mode"], 8))
