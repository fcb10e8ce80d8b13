"""Reading which hooks Codex trusts. Only Codex writes this."""

import hashlib
import json
import re
import tomllib
from pathlib import Path

from sayso.core.jsonio import table, text
from sayso.fileedit.hook_entries import Placed
from sayso.system.jsonl import open_regular

SHORT_EVENTS = ("SessionEnd", "Interrupt")
SHORT_TIMEOUT = 3


def digest(hook: Placed) -> str:
    given = hook.handler.get("timeout")
    timeout = given if isinstance(given, int) else 600
    handler = {
        "type": hook.handler.get("type"),
        "command": hook.handler.get("command"),
        "async": hook.handler.get("async", False),
        "timeout": min(timeout, SHORT_TIMEOUT) if hook.event in SHORT_EVENTS else timeout,
    }
    if "statusMessage" in hook.handler:
        handler["statusMessage"] = hook.handler["statusMessage"]
    identity = {"event_name": _snake(hook.event), "hooks": [handler]}
    if hook.matcher is not None:
        identity["matcher"] = hook.matcher
    compact = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(compact.encode(errors="replace")).hexdigest()


def _snake(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()


class Trust:
    def __init__(self, folder: Path) -> None:
        self._file = folder.resolve() / "hooks.json"
        try:
            with open_regular(folder / "config.toml") as file:
                config = tomllib.loads(file.read().decode("utf-8-sig"))
        except (OSError, ValueError):
            config = {}
        self.hooks_off = table(config, "features").get("hooks") is False
        self._state = table(table(config, "hooks"), "state")

    def _key(self, hook: Placed) -> str:
        return f"{self._file}:{_snake(hook.event)}:{hook.group}:{hook.index}"

    @property
    def has_records(self) -> bool:
        return any(key.startswith(f"{self._file}:") for key in self._state)

    def is_trusted(self, hook: Placed) -> bool:
        return text(table(self._state, self._key(hook)), "trusted_hash") == digest(hook)

    def is_switched_off(self, hook: Placed) -> bool:
        return table(self._state, self._key(hook)).get("enabled") is False
