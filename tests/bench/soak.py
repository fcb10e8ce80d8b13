"""A million events through one running Sayso, in sessions that come and go."""

import time
from contextlib import closing

from sayso.client import blocking
from sayso.storage import journal, paths, request_log
from tests.bench.figures import Figure
from tests.bench.terminal import Terminal
from tests.support.fake_agent import enable
from tests.support.frames import Teller
from tests.support.sayso import is_running
from tests.support.waiting import until

EVENTS = 1_000_000
WARM_UP = 200_000
_SESSIONS = 20
_TURN = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
_LIFE = ("SessionStart", *_TURN * 120, "PermissionRequest", "SessionEnd")


def run():
    enable("claude")
    with closing(Terminal()) as sayso:
        until(is_running)
        tell, marks = Teller(), []
        for number in range(EVENTS):
            life, step = divmod(number // _SESSIONS, len(_LIFE))
            call = {
                "tool_name": "Bash",
                "tool_input": {"command": f"make {number}"},
                "tool_use_id": str(step // 4),
            }
            role = "ask" if _LIFE[step] == "PermissionRequest" else "tell"
            tell(_LIFE[step], f"{life}-{number % _SESSIONS}", role, patient=True, **call)
            if number + 1 in (WARM_UP, EVENTS):
                time.sleep(15)
                marks.append((sayso.megabytes(), sayso.process.num_fds(), blocking.call("counts")["tasks"]))
        assert blocking.call("counts")["heard"] > EVENTS * 0.99
        (memory, descriptors, tasks), after = marks
        yield Figure("A million events: memory, over that at 200,000", after[0], memory, "MB", 2, False)
        yield Figure("  open descriptors", after[1], descriptors, "", 0, False)
        yield Figure("  tasks", after[2], tasks, "", 0, False)
        stored = sum(file.stat().st_size for file in paths.state_dir().glob("*.jsonl")) / 2**20
        yield Figure("  journal and log", stored, 0, "MB", (journal.LIMIT + request_log.LIMIT) / 2**20, False)
