"""What has changed since a turn began."""

import os
import time

import pytest

from sayso.core.events import Event, Kind, SessionKey, Source
from sayso.core.session import Session
from sayso.git import baselines, turn
from sayso.protocol.diffs import ChangedFile, FileDiff
from tests.support.git import commit, git, init, look, write


@pytest.fixture
def shop(home):
    folder = init(home / "shop")
    commit(folder, {"clean.py": "clean\n", "dirty.py": "one\n", "gone.py": "gone\n", "kept.py": "kept\n"})
    write(folder, {"dirty.py": "one\nmine\n", "kept.py": "mine\n", "notes.txt": "a\nb\n"})
    (folder / "gone.py").unlink()
    return folder


class Turn:
    def __init__(self, folder, started_at=None):
        self._folder = folder
        self.baseline = look(folder, turn.take_baseline, started_at or time.time())

    def changes(self):
        return look(self._folder, turn.changes, self.baseline)

    def diff(self, path):
        return look(self._folder, turn.diff, path, self.baseline)


def test_committing_or_touching_earlier_work_changes_nothing(shop):
    this = Turn(shop)
    os.utime(shop / "notes.txt")
    assert this.changes() == []
    commit(shop, {})
    assert this.changes() == []
    assert this.diff("dirty.py") is None
    assert turn.caveat(this.baseline) == ""


@pytest.mark.parametrize("commits", [False, True])
def test_each_file_is_compared_with_what_the_turn_found(shop, commits):
    this = Turn(shop)
    write(
        shop,
        {"clean.py": "edited\n", "dirty.py": "one\nmine\nmore\n", "gone.py": "back\n", "new.py": "new\n"},
    )
    (shop / "notes.txt").unlink()
    if commits:
        commit(shop, {})
    assert this.changes() == [
        ChangedFile("clean.py", "modified", 1, 1),
        ChangedFile("dirty.py", "modified", 1, 0),
        ChangedFile("gone.py", "new", 1, 0),
        ChangedFile("new.py", "new", 1, 0),
        ChangedFile("notes.txt", "deleted", 0, 2),
    ]
    assert this.diff("dirty.py").text == "@@ -1,2 +1,3 @@\n one\n mine\n+more\n"
    assert this.diff("gone.py").text == "@@ -0,0 +1,1 @@\n+back\n"
    assert this.diff("new.py").text == "@@ -0,0 +1,1 @@\n+new\n"
    assert this.diff("notes.txt").text == "@@ -1,2 +0,0 @@\n-a\n-b\n"


def test_throwing_away_earlier_work_is_a_change(shop):
    this = Turn(shop)
    git(shop, "restore", "dirty.py")
    assert this.changes() == [ChangedFile("dirty.py", "modified", 0, 1)]
    assert this.diff("dirty.py").text == "@@ -1,2 +1 @@\n one\n-mine\n"


def test_a_rename_of_a_dirty_file_is_not_compared_with_the_commit(shop):
    text = "".join(f"line {number}\n" for number in range(20))
    commit(shop, {"long.py": text})
    write(shop, {"long.py": text + "mine\n"})
    this = Turn(shop)
    git(shop, "mv", "clean.py", "tidy.py")
    assert this.changes() == [ChangedFile("tidy.py", "renamed", old_path="clean.py")]
    git(shop, "mv", "long.py", "moved.py")
    assert {ChangedFile("long.py", "deleted", 0, 21), ChangedFile("moved.py", "new", 21)} <= set(
        this.changes()
    )
    assert this.diff("moved.py").text.startswith("@@ -0,0 +1,21 @@")


def test_binary_large_and_linked_files_that_were_dirty(shop, home):
    write(shop, {"logo.png": b"\0png", "big.csv": "a line\n" * 200_000, "idle.csv": "a line\n" * 200_000})
    write(home, {"key": "secret\n"})
    this = Turn(shop)
    assert this.baseline.size < 10_000
    write(shop, {"logo.png": b"\0gif", "big.csv": "other\n"})
    (shop / "notes.txt").unlink()
    (shop / "notes.txt").symlink_to(home / "key")
    (shop / "kept.py").chmod(0o755)
    assert {change.path: change.note for change in this.changes()} == {
        "big.csv": "earlier text not kept",
        "kept.py": "mode changed",
        "logo.png": "binary",
        "notes.txt": "",
    }
    assert this.diff("logo.png") == FileDiff("", "It is a binary file.")
    assert "did not keep" in this.diff("big.csv").note
    assert f"+{home}/key\n" in this.diff("notes.txt").text


def after_a_tick(folder):
    """A time that is later than all changes so far, and earlier than all to come, by the disk's own clock."""
    marker = folder.parent / "tick"
    marker.touch()
    before = marker.stat().st_ctime
    while marker.stat().st_ctime == before:
        marker.touch()
    return (before + marker.stat().st_ctime) / 2


def test_an_edit_that_comes_before_the_baseline_is_not_lost(shop):
    started_at = after_a_tick(shop)
    write(shop, {"clean.py": "quick\n"})
    this = Turn(shop, started_at)
    assert this.changes() == [ChangedFile("clean.py", "modified", 1, 1)]
    assert "earlier changes may show too" in turn.caveat(this.baseline)
    commit(shop, {})
    assert "first commit may be missing" in turn.caveat(Turn(shop, started_at).baseline)


@pytest.mark.anyio
async def test_the_oldest_baselines_give_way_to_new_ones(shop):
    write(shop, {f"{number}.bin": os.urandom(1_000_000) for number in range(7)})
    kept = baselines.Baselines()
    keys = [SessionKey("claude", str(number)) for number in range(3)]
    for key in keys:
        session = Session(key, first_seen=0.0)
        session.apply(Event(Kind.TURN_STARTED, time.time(), Source.HOOK))
        assert kept.note(session, watched_since=0.0)
        await kept.take(key, str(shop))
    oldest, *others = [await kept.get(key) for key in keys]
    assert "to save memory" in oldest
    assert all(isinstance(baseline, turn.Baseline) for baseline in others)
