import errno
import os

import pytest

from sayso.fileedit import files, receipts
from sayso.fileedit.atomic import write_atomic
from sayso.fileedit.files import Change, SettingsError
from tests.unit.fileedit.settings_file import on


def mode(path):
    return path.stat().st_mode & 0o7777


def fill_disk(monkeypatch, after_writes=0):
    """Let that many files be written, then fail the next one's `fsync` as a full disk would."""
    fsync = os.fsync
    files_synced = []

    def failing(descriptor):
        if not os.path.isdir(descriptor):
            files_synced.append(descriptor)
            if len(files_synced) == after_writes + 1:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)


def test_a_missing_file_or_a_dead_link_reads_as_none(home):
    (home / "dead").symlink_to("gone")
    assert files.read(home / "missing") is None
    assert files.read(home / "dead") is None


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkdir, "is a folder"),
        (os.mkfifo, "is not a regular file"),
        (lambda path: path.symlink_to(path), "cannot be read: Too many levels of symbolic links"),
    ],
)
def test_what_is_not_a_file_is_refused(home, make, cause):
    make(home / "x")
    with pytest.raises(SettingsError) as refusal:
        files.read(home / "x")
    assert str(refusal.value) == f"{home / 'x'}: {cause}"


def test_the_mode_is_for_new_files_only(home):
    write_atomic(home / "a", b"1")
    write_atomic(home / "b", b"1", 0o755)
    write_atomic(home / "b", b"2", 0o600)
    assert (mode(home / "a"), mode(home / "b"), files.read(home / "b")) == (0o600, 0o755, b"2")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(home):
    path = home / "a"
    path.touch()
    os.chown(path, 1234, 5678)
    write_atomic(path, b"1")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_a_special_file_is_not_replaced(home):
    os.mkfifo(home / "pipe")
    with pytest.raises(OSError, match="Not a regular file"):
        write_atomic(home / "pipe", b"1")
    assert (home / "pipe").is_fifo()


def test_a_change_shows_as_a_unified_diff(home):
    path = home / "a"
    assert (
        Change(path, b"1\r\n2", b"1\r\n3").diff() == f"--- {path}\n+++ {path}\n@@ -1,2 +1,2 @@\n 1\n-2\n+3\n"
    )
    assert Change(path, None, b"1\n").diff() == f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+1\n"
    assert Change(path, b"1", b"1").diff() == ""


def test_no_change_touches_nothing(settings):
    files.apply(Change(settings.path, b"1", b"1"), settings.store)
    assert not settings.store.exists()
    assert settings.text is None


@pytest.mark.parametrize(("before", "after"), [(None, b"ours"), (b"old", b"ours"), (b"old", None)])
def test_a_file_that_changed_meanwhile_is_refused(settings, before, after):
    settings.write("theirs")
    with pytest.raises(SettingsError, match="changed since it was read"):
        files.apply(Change(settings.path, before, after), settings.store)
    assert settings.text == "theirs"


@pytest.mark.parametrize("after", [b"ours", None])
def test_a_file_that_changes_during_the_backup_is_refused(settings, monkeypatch, after):
    settings.write("old")
    monkeypatch.setattr(receipts, "back_up", lambda *_: settings.write("theirs"))
    with pytest.raises(SettingsError, match="changed since it was read"):
        files.apply(Change(settings.path, b"old", after), settings.store)
    assert settings.text == "theirs"


def test_a_file_in_place_of_the_folder_is_refused(settings):
    settings.path.parent.touch()
    with pytest.raises(SettingsError, match="agent is not a folder"):
        files.apply(Change(settings.path, None, b"1"), settings.store)


def test_backups_are_private_and_keep_the_first_and_the_latest(settings, home):
    other = home / "settings.json"
    other.write_text("other")
    files.apply(Change(other, b"other", None), settings.store)
    settings.write("0")
    for number in range(12):
        files.apply(Change(settings.path, b"%d" % number, b"%d" % (number + 1)), settings.store)
    folder = settings.store / "backups"
    assert {file.read_text() for file in folder.iterdir()} == {"other", "0", "7", "8", "9", "10", "11"}
    assert {mode(file) for file in folder.iterdir()} == {0o600}
    assert mode(folder) == 0o700


def test_only_folders_that_we_created_go_and_only_when_empty(settings, home):
    (home / "theirs").mkdir()
    first = home / "theirs/ours/a/plugin.js"
    second = home / "theirs/ours/b/plugin.js"
    for change in Change(first, None, b"1"), Change(second, None, b"1"), Change(first, b"1", b"2"):
        files.apply(change, settings.store)
    files.apply(Change(first, b"2", None), settings.store)
    assert os.listdir(home / "theirs/ours") == ["b"]
    files.apply(Change(second, b"1", None), settings.store)
    assert os.listdir(home / "theirs") == []
    assert settings.receipts == []


@pytest.mark.parametrize("step", range(3), ids=["backup", "receipt", "file"])
def test_a_full_disk_leaves_everything_as_it_was(settings, home, monkeypatch, step):
    settings.write('{"hooks": {"Stop": [ ]}}')
    settings.enable(on("Stop"))
    enabled = settings.text
    fill_disk(monkeypatch, after_writes=step)
    with pytest.raises(SettingsError, match="No space left on device"):
        settings.enable(on("Start"))
    assert settings.text == enabled
    assert list(home.rglob("*.tmp")) == []
    settings.disable()
    assert settings.text == '{"hooks": {"Stop": [ ]}}'


def test_a_full_disk_leaves_no_new_folder(settings, monkeypatch):
    fill_disk(monkeypatch, after_writes=1)
    with pytest.raises(SettingsError, match="cannot be written: No space left on device"):
        settings.enable(on("Stop"))
    assert not settings.path.parent.exists()
    assert settings.receipts == []
