"""The longest that the socket's loop keeps a caller waiting, while the screens or the disk are busy."""

import math
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace

from sayso.client import blocking
from sayso.storage import paths
from tests.bench import prober
from tests.bench.figures import Figure
from tests.bench.terminal import Terminal, idle_agents
from tests.support import asking, slow_disk
from tests.support.fake_agent import enable
from tests.support.sayso import Sayso, is_running
from tests.support.waiting import until

TARGET = 100
LARGEST = 15 * 2**20  # a hook's payload may have 16 MiB
LARGEST_COMPARED = 7 * 2**20
LONGEST_PARSED = 99_000
DISK_DELAY = 0.25
AFTERMATH = 0.5
MARK = "start-of-card"


def repeated(line, size):
    """Numbered lines, which take about this many bytes as JSON."""
    count = size // (len(line.format(999_999).encode("unicode_escape")) + line.count('"'))
    return "".join(line.format(number) for number in range(count))


def cards(folder):
    """The name, tool and input of each."""
    code = "    total_{} = add(total, price)  # in euros\n"
    yield (
        "Longest command that is parsed",
        "Bash",
        {"command": f"{MARK};" + repeated("ls {};", LONGEST_PARSED)},
    )
    yield "Largest command", "Bash", {"command": f"{MARK}\n" + repeated("echo {} done, and more\n", LARGEST)}

    path = folder / f"{MARK}.py"
    yield "Largest new file", "Write", {"file_path": str(path), "content": repeated(code, LARGEST)}
    chinese = repeated("{} 一二三四五六七八九十\n", LARGEST)
    yield "Largest new file, not ASCII", "Write", {"file_path": str(path), "content": chinese}
    old = repeated(code, LARGEST_COMPARED)
    path.write_text(old)
    edit = {"file_path": str(path), "old_string": "0 = add", "new_string": "0 = sum", "replace_all": True}
    yield "Largest edit", "Edit", edit

    yield (
        "Largest fetch",
        "WebFetch",
        {"url": f"https://example.com/{MARK}", "prompt": "word " * (LARGEST // 5)},
    )
    table = "".join(f"| {number} | `f{number}.py` | *ok* |\n" for number in range(1600))
    yield "Plan with a table of 1,600 rows", "ExitPlanMode", {"plan": f"{MARK}\n\n|A|B|C|\n|-|-|-|\n{table}"}
    yield (
        "Largest plan",
        "ExitPlanMode",
        {"plan": f"{MARK}\n\n" + repeated("- Step {} is **next**\n", LARGEST)},
    )

    options = [{"label": f"Way {number}", "description": "word " * (LARGEST // 80)} for number in range(4)]
    questions = [{"question": f"{MARK} {number}?", "options": options} for number in range(4)]
    yield "Largest questions", "AskUserQuestion", {"questions": questions}
    rows = [{"id": number, "name": f"customer {number}", "paid": True} for number in range(LARGEST // 60)]
    yield "Largest other call, of small objects", "mcp__shop__insert", {"table": MARK, "rows": rows}


class Prober:
    def __init__(self):
        command = [sys.executable, "-I", prober.__file__, paths.socket()]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def longest(self):
        """In milliseconds, since the last call."""
        print(file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline())

    def figure(self, name):
        time.sleep(AFTERMATH)
        return Figure(f"Stall: {name}", self.longest(), 0, "ms", TARGET, ratio=False)

    def close(self):
        self._process.communicate()


def start(stack):
    terminal = stack.enter_context(closing(Terminal()))
    terminal.wait_for("p0")
    until(is_running)
    timer = stack.enter_context(closing(Prober()))
    timer.longest()
    return terminal, timer


def show_and_release(terminal, hook):
    """Returns whether it got a card. On a busy machine its hook may give up first."""
    until(lambda: not hook.waiting or blocking.call("counts")["requests"])
    if not hook.waiting:
        return False
    terminal.wait_for("hand back")
    terminal.wait_for(MARK)
    time.sleep(AFTERMATH)
    (request,) = blocking.call("status")["requests"]
    blocking.call("release", id=request["id"])
    assert hook.output() is None
    return True


def run():
    enable("claude")
    for effect, prefix in (("deny", "rm"), ("allow", "ls")):
        Sayso().run("rules", "add", effect, prefix)
    with ExitStack() as agents:
        (agent,) = idle_agents(agents, 1)
        with ExitStack() as stack:
            terminal, timer = start(stack)
            yield timer.figure("nothing happens")
            terminal.forget()
            terminal.press("s")
            terminal.wait_for("Theme")
            yield timer.figure("the settings screen")
            terminal.press("\x1b")
            for name, tool, tool_input in cards(agent.cwd):
                timer.longest()
                terminal.forget()
                hook = asking.ask(agent, "", tool=tool, tool_input=tool_input)
                was_shown = show_and_release(terminal, hook)
                figure = timer.figure(name[0].lower() + name[1:])
                yield figure if was_shown else replace(figure, value=math.inf)

        slow_disk.install()
        with ExitStack() as stack:
            terminal, timer = start(stack)
            stack.callback(slow_disk.set_delay)
            for name, delays in (("writes", {}), ("reads and writes", {"reads": DISK_DELAY})):
                slow_disk.set_delay(writes=DISK_DELAY, **delays)
                for _ in range(2):
                    agent.tell("UserPromptSubmit", prompt="Go on")
                    assert asking.ask(agent, "rm -r build").decision()["behavior"] == "deny"
                    agent.tell("Stop", last_assistant_message="Done.")
                    blocking.call("mute", seconds=60)
                yield timer.figure(f"simulated slow {name}")
