"""A terminal on a real pty, which can stall, fall behind, stay silent and close."""

import contextlib
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import threading

from tests.support.waiting import until

QUERY = b"\x1b[6n"
_MOVE_OR_QUERY = re.compile(rb"\x1b\[(\d+;\d+)H|\x1b\[6n")
_UNFINISHED = re.compile(rb"\x1b(\[[\d;]*)?\Z")
_CONTROL = re.compile(r"\x1b\[[\d;?<>$]*[a-zA-Z]")
_READ_TIMEOUT = 0.02


class CursorReplies:
    """Answers each cursor-position query with the place that the cursor was last moved to."""

    def __init__(self):
        self._position = b"1;1"
        self._unfinished = b""

    def to(self, output):
        output = self._unfinished + output
        cut = _UNFINISHED.search(output)
        self._unfinished = cut[0] if cut else b""
        replies = b""
        for match in _MOVE_OR_QUERY.finditer(output):
            if match[1]:
                self._position = match[1]
            else:
                replies += b"\x1b[%sR" % self._position
        return replies


class Terminal:
    """Runs a program in a session of its own, and so with no controlling terminal and no SIGHUP.

    While `answers` is false, replies are kept in `held`, as if the output were still on its way.
    """

    def __init__(self, command, *, answers=True, size=(120, 40), **popen):
        self.answers = answers
        self.held = b""
        self.output = b""
        self._replies = CursorReplies()
        self._is_open = True
        self._near, self._far = os.openpty()
        self.tty = os.ttyname(self._far)
        self._set_size(size)
        streams = {"stdin": self._far, "stdout": self._far, "stderr": self._far}
        self.process = subprocess.Popen(command, start_new_session=True, **streams, **popen)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _set_size(self, size):
        columns, rows = size
        fcntl.ioctl(self._far, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def _read(self):
        with contextlib.suppress(OSError):
            while self._is_open:
                if select.select([self._near], [], [], _READ_TIMEOUT)[0]:
                    self._receive(os.read(self._near, 1 << 16))

    def _receive(self, chunk):
        replies = self._replies.to(chunk)
        if self.answers:
            self.send(replies)
        else:
            self.held += replies
        self.output += chunk

    def send(self, data):
        os.write(self._near, data)

    def resize(self, size):
        self._set_size(size)
        self.process.send_signal(signal.SIGWINCH)

    def text(self):
        """All that was written since the last `forget`."""
        return " ".join(_CONTROL.sub("", self.output.decode(errors="replace")).split())

    def forget(self):
        self.output = b""

    def wait_for(self, text):
        until(lambda: text in self.text(), describe=lambda: f"{text!r} was not written:\n{self.text()}")

    def stall(self):
        termios.tcflow(self._far, termios.TCOOFF)

    def resume(self):
        termios.tcflow(self._far, termios.TCOON)

    def hang_up(self):
        if self._is_open:
            self._is_open = False
            self._reader.join()
            os.close(self._near)
            os.close(self._far)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.hang_up()
