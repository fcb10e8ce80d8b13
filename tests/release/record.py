"""Records the fixture from the first release's wheel: `python -m tests.release.record`.

Run it only to record more. The wheel is `hatchling build -t wheel` of commit 5dc99e2.
"""

import contextlib
import json
import tempfile
from pathlib import Path

from tests.release import exchange, record_exchange, record_home, recorded_home
from tests.release.installs import OtherSayso, unpack_release
from tests.support.scratch import scratch_home


def main():
    with tempfile.TemporaryDirectory() as folder:
        release = unpack_release(Path(folder).resolve())
        with scratch_home() as home, contextlib.closing(OtherSayso(release)) as old:
            recording = record_home.record(old, home)
        recorded_home.FILE.write_text(json.dumps(recording, indent=1) + "\n")
        with scratch_home(), contextlib.closing(OtherSayso(release)) as old:
            steps = record_exchange.record(old)
        exchange.FILE.write_text("[\n" + ",\n".join(map(json.dumps, steps)) + "\n]\n")


if __name__ == "__main__":
    main()
