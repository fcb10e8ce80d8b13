"""One home on two machines, as with NFS, and homes that cannot hold a socket."""

import contextlib
import errno
import fcntl
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from sayso.core.modes import Mode
from sayso.hub import listener
from sayso.protocol.wire import AlreadyRunning, UserError
from sayso.storage import paths, running_hubs
from tests.support import homes
from tests.support.fake_agent import enable
from tests.support.sayso import PROGRAM, Sayso
from tests.support.waiting import until

_UNSHARE = ["unshare", "--map-root-user", "--uts", "--mount"]


@pytest.fixture(autouse=True)
def _clean(home):
    with homes.cleaning_machine_folders():
        yield


@pytest.fixture
def unshare():
    if os.geteuid() or not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"]).returncode:
        pytest.skip("namespaces cannot be made here")
    return lambda script, *args: [*_UNSHARE, "sh", "-c", f"hostname elsewhere && {script}", "sh", *args]


def test_the_second_machine_gets_a_hub_of_its_own(fake, sayso, tmux):
    agent = fake()
    with homes.hub_on_another_machine():
        theirs = paths.socket().stat().st_ino
        pane = sayso.open(tmux)
        pane.wait_for("another machine")
        hook = agent.ask("make here")
        sayso.answer("make here", "y")
        assert hook.decision() == homes.ALLOW
        assert "Another machine has" in homes.doctor(sayso, ok=True)
        assert str(paths.local_socket()) in sayso.run("serve", ok=False).stderr
        assert paths.socket().stat().st_ino == theirs
        assert not (paths.state_dir() / "journal.jsonl").exists()


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_a_plugin_passes_over_the_other_machines_socket(sayso):
    enable("pi", Mode.GATE)
    with homes.hub_on_another_machine():
        sayso.serve()
        with homes.asking_plugin():
            sayso.wait_requests(1)


def test_each_machines_hooks_reach_its_own_hub(fake, sayso, unshare, home):
    """There, a mount covers the socket with one that refuses. Both share /tmp, which makes it harder."""
    agent = fake()
    sayso.serve()
    with socket.socket(socket.AF_UNIX) as refusing:
        refusing.bind(str(home / "refusing"))
    there = f'mount --bind {home}/refusing {paths.socket()} && exec "$@"'
    with subprocess.Popen(unshare(there, PROGRAM, "serve"), stdout=subprocess.PIPE, text=True) as far_hub:
        try:
            assert far_hub.stdout.readline() == f"Listening on {paths.local_socket()}\n"
            assert homes.is_answered(agent, sayso)
            payload = '{"session_id": "far-session", "cwd": "/shop"}'
            hook = unshare(there, "sh", "-c", agent.command("UserPromptSubmit"))
            subprocess.run(hook, input=payload, text=True, check=True)
            status = unshare(there, PROGRAM, "status", "--json")
            until(lambda: b"far-session" in subprocess.check_output(status))
            assert "far-session" not in str(sayso.sessions())
        finally:
            far_hub.terminate()


def test_a_container_with_another_hostname_reaches_the_same_hub(fake, sayso, unshare):
    agent = fake()
    sayso.serve()
    hook = unshare('exec "$@"', "sh", "-c", agent.command("UserPromptSubmit"))
    subprocess.run(hook, input='{"session_id": "inside", "cwd": "/shop"}', text=True, check=True)
    sayso.wait_session(session_id="inside")
    refusal = subprocess.run(
        unshare('exec "$@"', PROGRAM, "serve"), capture_output=True, text=True, timeout=60
    )
    assert f"already running on {paths.socket()}" in refusal.stderr


def test_a_lock_that_names_an_old_hostname_is_simply_taken():
    paths.socket().parent.mkdir(parents=True)
    paths.socket().with_suffix(".lock").write_text("1 old-name.local")
    with contextlib.closing(Sayso()) as sayso:
        sayso.serve()
        assert running_hubs.own_socket() == paths.socket()


def test_the_usual_socket_is_taken_up_once_it_is_free():
    with contextlib.ExitStack() as stack:
        with homes.hub_on_another_machine():
            listening = stack.enter_context(listener.claim(paths.socket()))
            listening.repair()
            assert running_hubs.own_socket() == paths.local_socket()
        with pytest.raises(AlreadyRunning):
            listener.Listener(paths.socket())
        listening.repair()
        assert running_hubs.own_socket() == paths.socket()
        assert not paths.local_socket().exists()


def test_where_locks_are_local_the_hub_that_lost_its_socket_steps_aside():
    with listener.claim(paths.socket()) as listening, socket.socket(socket.AF_UNIX) as theirs:
        paths.socket().unlink()
        theirs.bind(str(paths.socket()))
        inode = paths.socket().stat().st_ino
        for _ in range(2):
            listening.repair()
            assert running_hubs.own_socket() == paths.local_socket()
            assert paths.socket().stat().st_ino == inode


def test_a_hub_whose_socket_was_deleted_is_not_taken_for_another_machines():
    with listener.claim(paths.socket()):
        paths.socket().unlink()
        with pytest.raises(AlreadyRunning):
            listener.Listener(paths.socket())


def test_of_views_that_race_for_a_stale_socket_only_one_gets_a_hub():
    def claim(_):
        with contextlib.suppress(AlreadyRunning):
            return listener.Listener(paths.socket())

    with ThreadPoolExecutor(6) as pool:
        for _ in range(100):
            [winner] = filter(None, list(pool.map(claim, range(6))))
            winner.close()
            with socket.socket(socket.AF_UNIX) as stale:
                stale.bind(str(paths.socket()))


def test_a_home_that_refuses_sockets(monkeypatch, home):
    bind = socket.socket.bind

    def bind_outside_home(self, path):
        if path.startswith(str(home)):
            raise OSError(errno.EOPNOTSUPP, "Operation not supported")
        bind(self, path)

    monkeypatch.setattr(socket.socket, "bind", bind_outside_home)
    with listener.claim(paths.socket()) as listening:
        assert running_hubs.own_socket() == paths.local_socket()
        assert "Operation not supported" in listening.detour


def test_a_home_that_refuses_locks(monkeypatch, home):
    flock = fcntl.flock

    def flock_outside_home(descriptor, operation):
        inodes_in_home = {path.stat().st_ino for path in home.rglob("*")}
        if os.fstat(descriptor).st_ino in inodes_in_home:
            raise OSError(errno.ENOLCK, "No locks available")
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", flock_outside_home)
    with listener.claim(paths.socket()):
        assert running_hubs.own_socket() == paths.local_socket()


def test_with_no_place_for_a_socket_it_says_why(home):
    paths.local_socket().parent.symlink_to(home)
    try:
        with homes.hub_on_another_machine(), pytest.raises(UserError, match="not a folder of your own"):
            listener.Listener(paths.socket())
    finally:
        paths.local_socket().parent.unlink()
