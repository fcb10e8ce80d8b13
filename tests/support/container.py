"""A container with no engine: real namespaces, a home of its own, and a `docker` that enters them."""

import contextlib
import os
import subprocess
from pathlib import Path

import psutil

from tests.support.waiting import until

UNSHARE = ["unshare", "--user", "--map-current-user", "--keep-caps", "--pid", "--fork", "--mount-proc"]

# Like the real one, it passes its words on as they are, its input only with -i and a terminal only with -t.
_DOCKER = """#!/bin/bash
shift
while [[ $1 == -* ]]; do flags+=$1; shift; done
[ "$1" = dev ] || { echo "Error response from daemon: No such container: $1" >&2; exit 1; }
shift
enter() { nsenter -t @PID@ -U -p -m --preserve-credentials env -i HOME=@HOME@ PATH=/usr/bin:/bin "$@"; }
case $flags in
  *t*) [ -t 0 ] || { echo "the input device is not a TTY" >&2; exit 1; }; enter "$@" ;;
  *i*) if [ -t 0 ]; then : | enter "$@"; else enter "$@"; fi ;;
  *) enter "$@" </dev/null ;;
esac
"""


def has_namespaces():
    with contextlib.suppress(OSError):
        return subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0
    return False


class Container:
    """`docker exec -i dev` reaches it. Sayso is not on its PATH."""

    def __init__(self, near_home):
        self.home = near_home / "dev"
        self.home.mkdir()
        self._unshare = subprocess.Popen([*UNSHARE, "--kill-child", "sleep", "infinity"])
        unshare = psutil.Process(self._unshare.pid)
        (init,) = until(lambda: [child for child in unshare.children() if child.name() == "sleep"])
        docker = near_home / "tmp" / "bin" / "docker"
        docker.write_text(_DOCKER.replace("@PID@", str(init.pid)).replace("@HOME@", str(self.home)))
        docker.chmod(0o755)

    @contextlib.contextmanager
    def there(self):
        """What runs inside this has the container's home."""
        near, os.environ["HOME"] = os.environ["HOME"], str(self.home)
        try:
            yield Path(self.home)
        finally:
            os.environ["HOME"] = near

    def close(self):
        self._unshare.kill()
        self._unshare.wait()
