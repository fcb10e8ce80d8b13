"""A real ntfy server on loopback, and the user's side of it: what the app shows, and what a button sends."""

import json
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from sayso.phone.settings import NtfySettings
from tests.support.ports import reserved_port
from tests.support.waiting import until

_INSTALLED = Path(__file__).parents[2] / ".agents/ntfy/bin"
_PROGRAM = shutil.which("ntfy", path=_INSTALLED) or shutil.which("ntfy")
_DEFAULT_PRIORITY = 3
# Reading what the phone shows must not use up Sayso's share, so it comes from another address.
_PHONE_ADDRESS = "127.0.0.2"

TOPIC = "s3cret-topic-4kq9x2m7"


@dataclass
class Notification:
    id: str
    text: str
    buttons: dict[str, str]
    buzzed: bool


class NtfyService:
    """With `private`, it is set up as the manual advises: only the login reads, and anyone may answer."""

    def __init__(self, *, private=False, burst=10_000):
        if not _PROGRAM:
            pytest.skip("ntfy is not installed")
        self._folder = Path(tempfile.mkdtemp())
        self._address = f"127.0.0.1:{reserved_port()}"
        self._private = private
        self._burst = burst
        self._process = None
        self._tap_urls = {}
        self._phone = httpx.Client(
            base_url=f"http://{self._address}", transport=httpx.HTTPTransport(local_address=_PHONE_ADDRESS)
        )
        self.token = None
        self.url = f"http://{self._address}/{TOPIC}"

    def __enter__(self):
        (self._folder / "server.yml").write_text("")
        self._start()
        if self._private:
            self.admin("user", "add", "sayso")
            self.admin("access", "sayso", f"{TOPIC}*", "read-write")
            self.admin("access", "everyone", f"{TOPIC}-answers", "write-only")
            self.token = self.admin("token", "add", "sayso").split()[1]
            self.url = f"http://:{self.token}@{self._address}/{TOPIC}"
        return self

    def __exit__(self, *_):
        self._stop()
        self._phone.close()

    def admin(self, command, *arguments):
        files = ["--config", self._folder / "server.yml", "--auth-file", self._folder / "auth.db"]
        done = subprocess.run(
            [_PROGRAM, command, *files, "--auth-default-access", "deny-all", *arguments],
            env={"NTFY_PASSWORD": "a password"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def _start(self):
        options = {
            "config": self._folder / "server.yml",
            "listen-http": self._address,
            "cache-file": self._folder / "cache.db",
            "visitor-request-limit-burst": self._burst,
            "visitor-request-limit-exempt-hosts": _PHONE_ADDRESS,
            "log-level": "error",
        }
        if self._private:
            options |= {"auth-file": self._folder / "auth.db", "auth-default-access": "deny-all"}
        arguments = [f"--{name}={value}" for name, value in options.items()]
        self._process = subprocess.Popen([_PROGRAM, "serve", *arguments], stdout=subprocess.DEVNULL)
        until(self._is_up)

    def _is_up(self):
        assert self._process.poll() is None, "ntfy did not start"
        try:
            return self._phone.get("/v1/health").is_success
        except httpx.TransportError:
            return False

    def _stop(self):
        self._process.kill()
        self._process.wait()

    def settings(self, after=0.0):
        return NtfySettings(url=self.url, after=after)

    def fail(self, how):
        """`how` is down or slow, or None to recover."""
        if how == "down":
            self._stop()
        elif how == "slow":
            self._process.send_signal(signal.SIGSTOP)
        elif self._process.poll() is None:
            assert how is None
            self._process.send_signal(signal.SIGCONT)
        else:
            self._start()

    @property
    def published(self):
        """Every version of every message, as anyone who may read the topic gets them."""
        auth = ("", self.token) if self._private else None
        reply = self._phone.get(f"/{TOPIC}/json", params={"poll": 1}, auth=auth).raise_for_status()
        return [json.loads(line) for line in reply.iter_lines()]

    @property
    def messages(self):
        shown = {}
        for event in self.published:
            key = event.get("sequence_id", event["id"])
            actions = event.get("actions", [])
            if actions:
                self._tap_urls[key] = actions[0]["url"]
            buzzes = event.get("priority", _DEFAULT_PRIORITY) >= _DEFAULT_PRIORITY
            shown[key] = Notification(
                id=key,
                text=f"{event.get('title', '')}\n{event['message']}",
                buttons={action["label"]: action["body"] for action in actions},
                buzzed=buzzes or (key in shown and shown[key].buzzed),
            )
        return list(shown.values())

    def tap(self, message, token):
        """The button's own request, which carries no login."""
        self._phone.post(self._tap_urls[message.id], content=token).raise_for_status()
