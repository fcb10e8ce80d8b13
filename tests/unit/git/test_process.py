"""The limits on a run of git."""

import os
import time

import pytest

from sayso.git import process, shadow
from tests.support.git import has_ended, wrap_git
from tests.support.waiting import until


def run(home, seconds=60, **options):
    return process.run(
        ["version"], cwd=str(home), variables={}, deadline=time.monotonic() + seconds, **options
    )


def test_at_the_deadline_git_is_killed_with_all_that_it_started(home):
    wrap_git(home, "sleep 1000 & echo $! > child; wait")
    child = home / "child"

    def has_started_a_child():
        with pytest.raises(process.TooSlow):
            run(home, seconds=0.3)
        return child.exists() and child.read_text()

    pid = int(until(has_started_a_child))
    until(lambda: has_ended(pid))


def test_endless_output_is_cut(home):
    wrap_git(home, "exec yes")
    assert run(home, limit=6) == (b"y\ny\ny\n", True)


def test_much_input_and_much_on_stderr_do_not_block_each_other(home):
    wrap_git(home, "head -c 1000000 /dev/zero >&2; exec cat")
    sent = os.urandom(1_000_000)
    assert run(home, stdin=sent).data == sent


def test_input_that_git_does_not_read_is_no_error(home):
    assert run(home, stdin=bytes(1_000_000)).line.startswith("git version")


def test_only_old_shadows_are_removed(home):
    shadows = home / ".local/state/sayso/git"
    for name in ("abandoned", "in-use"):
        (shadows / name).mkdir(parents=True)
        (shadows / name / "refs").symlink_to(home / "tmp")
    os.utime(shadows / "abandoned", (0, time.time() - 11 * 60))
    shadow.remove_abandoned()
    assert os.listdir(shadows) == ["in-use"]
    assert (home / "tmp" / "bin").exists()
