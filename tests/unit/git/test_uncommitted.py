"""The files and diffs of all that is uncommitted, in repositories of every odd kind."""

import hashlib
import os

import pytest

from sayso.git import patches, uncommitted, worktrees
from sayso.git.process import GitError
from sayso.git.uncommitted import Totals
from sayso.protocol.diffs import ChangedFile, FileDiff
from tests.support.git import card, commit, git, init, look, wrap_git, write


@pytest.fixture
def shop(home):
    folder = init(home / "shop", "--initial-branch=main")
    commit(folder, {"cart.py": "one\ntwo\n", "pay.py": "pay\n"})
    return folder


def changes(folder):
    return look(folder, uncommitted.changes)


def diff(folder, path):
    return look(folder, uncommitted.diff, path)


def lines(count, word="line"):
    return "".join(f"{word} {number}\n" for number in range(count))


def test_each_kind_of_change(shop):
    commit(shop, {"old.py": lines(20), "run.sh": "run\n", "out.txt": "out\n"})
    git(shop, "mv", "old.py", "moved.py")
    git(shop, "rm", "--cached", "out.txt")
    write(shop, {"cart.py": "one\n2\n", "moved.py": lines(21), "src/new.py": "a\nb", "empty": ""})
    (shop / "pay.py").unlink()
    (shop / "run.sh").chmod(0o755)
    assert changes(shop) == [
        ChangedFile("cart.py", "modified", 1, 1),
        ChangedFile("empty", "new"),
        ChangedFile("moved.py", "renamed", 1, 0, old_path="old.py"),
        ChangedFile("out.txt", "deleted", 0, 1, note="no longer tracked"),
        ChangedFile("pay.py", "deleted", 0, 1),
        ChangedFile("run.sh", "modified", note="mode changed"),
        ChangedFile("src/new.py", "new", 2),
    ]
    assert diff(shop, "cart.py") == FileDiff("@@ -1,2 +1,2 @@\n one\n-two\n+2\n")
    assert diff(shop, "moved.py").text.endswith(" line 19\n+line 20\n")
    assert diff(shop, "pay.py").text == "@@ -1 +0,0 @@\n-pay\n"
    assert diff(shop, "src/new.py").text == "@@ -0,0 +1,2 @@\n+a\n+b\n\\ No newline at end of file\n"
    assert diff(shop, "run.sh") == FileDiff("", "Only its mode has changed.")
    assert diff(shop, "empty") == FileDiff("")
    assert diff(shop, "src") is None


@pytest.mark.parametrize("name", ["-x", ":x", "a*", "a\tb\nc", "é 日本", ":(top)", '"q"'])
def test_an_odd_name(shop, name):
    commit(shop, {name: "old\n"})
    write(shop, {name: "new\n", "another": "another\n"})
    assert ChangedFile(name, "modified", 1, 1) in changes(shop)
    assert diff(shop, name).text == "@@ -1 +1 @@\n-old\n+new\n"


def test_a_file_that_was_only_touched_has_not_changed(shop):
    commit(shop, {"logo.png": b"\0png"})
    for name in ("cart.py", "logo.png"):
        os.utime(shop / name, (1, 1))
    assert changes(shop) == []


def test_binary_and_huge_files_get_a_note(shop):
    commit(shop, {"logo.png": b"\0png"})
    huge = "a line\n" * 1_300_000
    write(shop, {"logo.png": b"\0gif", "new.bin": b"\0", "cart.py": huge, "new.csv": huge})
    assert {change.path: (change.note, change.added) for change in changes(shop)} == {
        "cart.py": ("too large", 0),
        "logo.png": ("binary", 0),
        "new.bin": ("binary", 0),
        "new.csv": ("too large", 0),
    }
    for name in ("logo.png", "new.bin"):
        assert diff(shop, name) == FileDiff("", "It is a binary file.")
    for name in ("cart.py", "new.csv"):
        assert "too large" in diff(shop, name).note


@pytest.mark.parametrize("name", ["cart.py", "new.py"])
def test_a_long_diff_comes_whole_and_a_huge_one_is_cut(shop, name):
    write(shop, {name: lines(5000)})
    whole = diff(shop, name)
    assert whole.text.endswith("+line 4999\n") and whole.note == ""

    write(shop, {name: lines(30_000)})
    cut = diff(shop, name)
    assert cut.text.count("\n") == patches.MAX_LINES and "cut after line 20,000" in cut.note

    write(shop, {name: "short\n" + "x" * 3_000_000 + "\n"})
    cut = diff(shop, name)
    assert cut.text.endswith("+short\n") and "cut after line" in cut.note


def test_a_fifo_is_not_opened(shop):
    os.mkfifo(shop / "pipe")
    assert changes(shop) == []
    assert diff(shop, "pipe") is None
    (shop / "pipe").rename(shop / "pay.py")
    with pytest.raises(GitError, match=r"pay\.py: unsupported file type"):
        changes(shop)


def test_a_link_in_the_place_of_a_file_or_a_folder_is_not_followed(shop, home):
    commit(shop, {"src/key": "public\n"})
    write(home, {"private/key": "secret\n"})
    (shop / "src").rename(home / "src")
    (shop / "src").symlink_to(home / "private")
    (shop / "pay.py").unlink()
    (shop / "pay.py").symlink_to("../private/key")
    assert diff(shop, "src/key").text == "@@ -1 +0,0 @@\n-public\n"
    assert diff(shop, "pay.py").text.startswith("@@ -1 +0,0 @@\n-pay\n@@ -0,0 +1 @@\n+../private/key\n")


@pytest.mark.parametrize("by", ["config", "attributes"])
def test_line_ends_that_git_converts_are_no_change(shop, by):
    write(shop, {"cart.py": "one\r\ntwo\r\n", "pay.py": "pay\r\nmore\r\n"})
    assert diff(shop, "cart.py").text == "@@ -1,2 +1,2 @@\n-one\n-two\n+one\r\n+two\r\n"
    if by == "config":
        git(shop, "config", "--global", "core.autocrlf", "true")
    else:
        write(shop, {".git/info/attributes": "* text eol=crlf\n"})
    assert changes(shop) == [ChangedFile("pay.py", "modified", 1, 0)]


def test_a_file_that_is_all_crlf_is_shown_without_the_crs(shop):
    commit(shop, {"run.bat": "one\r\n"})
    write(shop, {"run.bat": "one\r\ntwo\r\n"})
    assert diff(shop, "run.bat").text == "@@ -1 +1,2 @@\n one\n+two\n"


def test_before_the_first_commit(home):
    git(home, "init", "--initial-branch=main", "fresh")
    fresh = home / "fresh"
    write(fresh, {"a.py": "a\n", "b.py": "b\n"})
    expected = [ChangedFile("a.py", "new", 1), ChangedFile("b.py", "new", 1)]
    assert changes(fresh) == expected
    assert look(fresh, uncommitted.count) == Totals(str(fresh), "main", 2, 2, 0)
    git(fresh, "add", "a.py")
    assert changes(fresh) == expected
    assert diff(fresh, "a.py").text == "@@ -0,0 +1,1 @@\n+a\n"


def test_a_conflict_shows_its_markers(shop):
    git(shop, "switch", "-c", "other")
    commit(shop, {"pay.py": "theirs\n"})
    git(shop, "switch", "main")
    commit(shop, {"pay.py": "ours\n"})
    git(shop, "merge", "other", check=False)
    assert changes(shop) == [ChangedFile("pay.py", "modified", 4, 0)]
    assert "+<<<<<<< HEAD\n ours\n+=======\n" in diff(shop, "pay.py").text


@pytest.mark.parametrize(
    "place", [".config/git/ignore", "xdg/git/ignore", "my-ignore", "shop/.git/info/exclude"]
)
def test_the_users_excludes_hold(shop, home, place, monkeypatch):
    write(shop, {"notes.swp": "x\n"})
    assert changes(shop) != []
    write(home, {place: "*.swp\n"})
    if place == "my-ignore":
        git(shop, "config", "--global", "core.excludesFile", "~/my-ignore")
    elif place.startswith("xdg"):
        monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    assert changes(shop) == []


def test_a_file_in_lfs_has_changed_only_if_it_differs_from_its_pointer(shop):
    content = b"a large file\n"
    digest = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"
    commit(shop, {".gitattributes": "*.dat filter=lfs\n", "same.dat": pointer, "other.dat": pointer})
    git(shop, "config", "--global", "filter.lfs.process", "git-lfs filter-process")
    write(shop, {"same.dat": content, "other.dat": content.upper()})
    assert changes(shop) == [ChangedFile("other.dat", "modified", note="in Git LFS")]
    assert diff(shop, "other.dat") == FileDiff("", "It is stored in Git LFS.")


def test_a_file_with_another_filter_is_not_counted(shop):
    git(shop, "config", "filter.strip.clean", "head -2")
    write(shop, {".git/info/attributes": "cart.py filter=strip\n", "cart.py": "one\ntwo\noutput\n"})
    assert changes(shop) == [ChangedFile("cart.py", "modified", note="filtered")]
    assert "filter, which Sayso does not run" in diff(shop, "cart.py").note


def test_a_repository_inside_is_one_entry(shop):
    commit(init(shop / "inner"), {"a.py": "a\n"})
    assert changes(shop) == [ChangedFile("inner", "new", note="another repository")]
    assert diff(shop, "inner") == FileDiff("", "It is a repository of its own.")


def test_the_config_cannot_move_the_working_tree(shop, home):
    write(home, {"private/key": "secret\n"})
    git(shop, "config", "core.worktree", home / "private")
    assert git(shop, "ls-files", "--others", "--full-name") == "key"
    assert changes(shop) == []


def test_a_clone_that_borrows_objects_or_is_shallow(shop, home):
    git(home, "clone", "--shared", shop, "shared")
    git(home, "clone", "--depth=1", f"file://{shop}", "shallow")
    for clone in (home / "shared", home / "shallow"):
        commit(clone, {"new.py": "new\n"})
        write(clone, {"pay.py": "paid\n"})
        assert changes(clone) == [ChangedFile("pay.py", "modified", 1, 1)]
        assert card("git push", clone)["pushes"][0] == "1 commit to origin/main"


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_another_format_of_repository(home, option):
    shop = home / "shop"
    git(home, "init", "--initial-branch=main", option, shop, check=False)
    if not shop.exists():
        # git before 2.45 has no reftable, and then this tests the ordinary format.
        git(home, "init", "--initial-branch=main", shop)
    write(shop, {"a.py": "a\n"})
    assert look(shop, uncommitted.count) == Totals(str(shop), "main", 1, 1, 0)
    commit(shop, {})
    worktrees.add(str(shop), "fix")
    assert git(home / "shop-fix", "status", "--short", "--branch") == "## fix"
    write(home / "shop-fix", {"a.py": "b\n"})
    assert look(home / "shop-fix", uncommitted.count) == Totals(str(home / "shop-fix"), "fix", 1, 1, 1)
    assert changes(shop) == []
    git(shop, "fsck")


def test_a_broken_repository_gives_gits_cause(shop):
    write(shop, {".git/index": "x" * 100})
    with pytest.raises(GitError, match="git failed: bad signature"):
        changes(shop)
    write(shop, {".git/config": "[core"})
    with pytest.raises(GitError, match="git failed: bad config line"):
        changes(shop)


def test_another_users_repository_is_refused_as_git_refuses_it(shop, monkeypatch):
    if os.geteuid() == 0:
        os.chown(shop, 12345, -1)
    else:
        # Only root can give a folder away, so both Sayso and git are told that it is another's.
        wrap_git(shop.parent, "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
        monkeypatch.setattr(os, "geteuid", lambda: 12345)
    with pytest.raises(GitError, match="dubious ownership"):
        changes(shop)
    git(shop.parent, "config", "--global", "safe.directory", shop)
    assert changes(shop) == []


def test_a_file_and_a_folder_that_swap_names_keep_their_own_diffs(home):
    folder = init(home / "swapped")
    commit(folder, {"was_file": "1\n", "was_folder/inner": "2\n"})
    git(folder, "rm", "was_file")
    write(folder, {"was_file/inner": "3\n"})
    git(folder, "add", "was_file")
    (folder / "was_folder/inner").unlink()
    (folder / "was_folder").rmdir()
    write(folder, {"was_folder": "4\n"})
    assert look(folder, uncommitted.diff, "was_file").text == "@@ -1 +0,0 @@\n-1\n"
    assert look(folder, uncommitted.diff, "was_folder").text == "@@ -0,0 +1,1 @@\n+4\n"
