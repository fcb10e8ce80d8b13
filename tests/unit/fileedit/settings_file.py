"""A settings file in a scratch home, and the entries that the tests put into it."""

import json
import shutil

from sayso.fileedit import files, hook_entries
from sayso.fileedit.hook_entries import Layout

OURS = {"command": "sayso"}
STALE = {"command": "sayso --old"}
THEIRS = {"command": "lint"}

VERSIONED = Layout(flat=True, defaults={("version",): 1})
SWITCHED = Layout(root=("hooks", "events"), defaults={("hooks", "enabled"): True})
NAMED = Layout(root=("sayso",), flat=True)
UNWRAPPED = Layout(root=())


def group(*handlers, **options):
    return {**options, "hooks": list(handlers)}


def is_ours(handler):
    return str(handler.get("command")).startswith("sayso")


def on(*events):
    """One group of ours for each of the events."""
    return {event: [group(OURS)] for event in events}


class SettingsFile:
    """An agent's settings file, with a store for its receipts and backups."""

    def __init__(self, home, layout=hook_entries.USUAL):
        self.layout = layout
        self.path = home / "agent" / "settings.json"
        self.store = home / "store"

    def write(self, content):
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)

    def write_hooks(self, **events):
        self.write(json.dumps({"hooks": events}))

    @property
    def text(self):
        return self.path.read_bytes().decode() if self.path.exists() else None

    @property
    def hooks(self):
        return json.loads(self.text)["hooks"]

    @property
    def receipts(self):
        return sorted(self.store.glob("receipts/*"))

    def lose_store(self):
        shutil.rmtree(self.store, ignore_errors=True)

    def plan(self, wanted):
        return hook_entries.plan(self.path, wanted, is_ours, self.store, self.layout)

    def enable(self, wanted):
        files.apply(self.plan(wanted), self.store)

    def disable(self):
        self.enable({})
