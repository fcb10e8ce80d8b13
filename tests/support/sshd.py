"""A second machine: a real sshd on loopback with throwaway keys, and a home of its own behind it."""

import contextlib
import getpass
import os
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

import psutil

from sayso.client import blocking
from sayso.hub import listener
from tests.support.ports import reserved_port
from tests.support.waiting import until

SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin:/usr/local/sbin")
HOST = "box"


class Cable:
    """Carries connections to a port. While it is cut, bytes vanish without a word, as on a dead network."""

    def __init__(self, target):
        self._target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._era = 0
        self._is_cut = False
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._era, self._is_cut = self._era + 1, True

    def reset(self):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self._is_cut = False

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self._listener.accept()[0]:
                if self._is_cut:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=(*ends, self._era), daemon=True).start()

    def _carry(self, source, sink, era):
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 16):
                if era == self._era:
                    sink.sendall(chunk)
            if era == self._era:
                sink.shutdown(socket.SHUT_WR)

    def close(self):
        for each in (self._listener, *self._sockets):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()


class FarMachine:
    """`ssh box` reaches it. Sayso is not on the PATH of its logins."""

    def __init__(self, near_home):
        self.home, self.folder = near_home / "far", near_home / "ssh"
        for folder in (self.home, self.folder):
            folder.mkdir()
        for key in ("host_key", "user_key", "other_key"):
            subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", self.folder / key], check=True)
        port = reserved_port()
        self._start_sshd(port)
        self.cable = Cable(port)
        self.configure()
        # ssh takes its config from the account's real home, whatever HOME says.
        wrapper = near_home / "tmp" / "bin" / "ssh"
        wrapper.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {self.folder}/config "$@"\n')
        wrapper.chmod(0o755)

    def _start_sshd(self, port):
        config, log = self.folder / "sshd_config", self.folder / "log"
        config.write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {self.folder}/host_key\nPidFile none\nUsePAM no\n"
            f"AuthorizedKeysFile {self.folder}/user_key.pub\nStrictModes no\nPermitUserRC no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"SetEnv HOME={self.home} PATH=/usr/bin:/bin LANG=C.UTF-8\n"
        )
        self._sshd = subprocess.Popen([SSHD, "-D", "-f", config, "-E", log])
        until(lambda: log.exists() and "listening" in log.read_text(), describe=log.read_text)

    def configure(self, key="user_key", known="host_key"):
        known_hosts = self.folder / "known_hosts"
        known_hosts.write_text(
            f"{HOST} {(self.folder / known).with_suffix('.pub').read_text()}" if known else ""
        )
        (self.folder / "config").write_text(
            f"Host {HOST}\nHostName 127.0.0.1\nPort {self.cable.port}\nUser {getpass.getuser()}\n"
            f"HostKeyAlias {HOST}\nUserKnownHostsFile {known_hosts}\nGlobalKnownHostsFile /dev/null\n"
            f"IdentityFile {self.folder / key}\nIdentitiesOnly yes\nIdentityAgent none\n"
        )

    @contextlib.contextmanager
    def there(self):
        """What runs inside this has the far machine's home."""
        near, os.environ["HOME"] = os.environ["HOME"], str(self.home)
        try:
            yield Path(self.home)
        finally:
            os.environ["HOME"] = near

    def hub_pid(self):
        with self.there(), contextlib.suppress(blocking.NotRunning), blocking.connect() as hub:
            return listener.peer(hub)[0]
        return None

    def close(self):
        self.cable.close()
        doomed = [
            self._sshd.pid,
            *(each.pid for each in psutil.Process(self._sshd.pid).children(recursive=True)),
        ]
        for pid in filter(None, [*doomed, self.hub_pid()]):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._sshd.wait()
