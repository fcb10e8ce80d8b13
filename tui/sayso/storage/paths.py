"""Every path of Sayso's, from HOME and the XDG variables. Nothing here creates a folder."""

import os
import zlib
from pathlib import Path

# sun_path holds 104 bytes on macOS and 108 on Linux.
_MAX_SOCKET_PATH = 100


def _xdg_dir(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    base = Path(value) if os.path.isabs(value) else Path.home() / default
    return base / "sayso"


def config_dir() -> Path:
    return _xdg_dir("XDG_CONFIG_HOME", ".config")


def data_dir() -> Path:
    return _xdg_dir("XDG_DATA_HOME", ".local/share")


def state_dir() -> Path:
    return _xdg_dir("XDG_STATE_HOME", ".local/state")


def config_file() -> Path:
    return config_dir() / "config.toml"


def rules_file() -> Path:
    return config_dir() / "rules.toml"


def log() -> Path:
    return state_dir() / "log.jsonl"


def spends() -> Path:
    return state_dir() / "tokens.jsonl"


def launcher() -> Path:
    return data_dir() / "hook"


def journal() -> Path:
    return state_dir() / "journal.jsonl"


def socket() -> Path:
    path = state_dir() / "run" / "hub.sock"
    if len(bytes(path)) <= _MAX_SOCKET_PATH:
        return path
    checksum = zlib.crc32(bytes(path))
    # Not TMPDIR: it differs between a login shell, tmux and a service.
    return Path(f"/tmp/sayso-{os.geteuid()}-{checksum:08x}/hub.sock")


def tilde(path: str | Path) -> str:
    """The path with ~ for the home folder."""
    text = str(path)
    home = str(Path.home())
    if text == home or text.startswith(home + "/"):
        return "~" + text.removeprefix(home)
    return text
