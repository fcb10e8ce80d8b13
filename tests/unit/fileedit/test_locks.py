import os

import pytest

from sayso.fileedit import locks
from sayso.fileedit.files import SettingsError


def test_a_held_lock_is_respected_and_then_released(home, monkeypatch):
    monkeypatch.setattr(locks, "_TIMEOUT", 0.1)
    with (
        locks.folder_lock(home / "a"),
        pytest.raises(SettingsError, match="locked"),
        locks.folder_lock(home / "a"),
    ):
        pass
    assert not (home / "a.lock").exists()


def test_a_dead_holders_lock_is_ignored_and_left_in_place(home):
    (home / "a.lock").mkdir()
    os.utime(home / "a.lock", (0, 0))
    with locks.folder_lock(home / "a"):
        pass
    assert (home / "a.lock").is_dir()
