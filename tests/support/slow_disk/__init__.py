"""A simulated slow disk under HOME, for the processes that are started after `install`."""

import json
import math
import os
from pathlib import Path

STUCK = math.inf


def _control(name):
    return Path.home() / "tmp" / name


def install():
    os.environ["PYTHONPATH"] = str(Path(__file__).parent)


def uninstall():
    """Processes that are started from now on have a quick disk."""
    del os.environ["PYTHONPATH"]


def set_delay(*, reads=0, writes=0, under="/"):
    """In seconds for each call. It applies to the calls that are already waiting too."""
    _control("next.json").write_text(json.dumps({"reads": reads, "writes": writes, "under": str(under)}))
    _control("next.json").replace(_control("slow-disk.json"))


def take_calls_on_loop():
    """The calls on files that were made on the hub's event loop, each with its callers."""
    file = _control("calls-on-loop")
    calls = file.read_text().splitlines() if file.exists() else []
    file.unlink(missing_ok=True)
    return calls
