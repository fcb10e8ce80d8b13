"""The real Qwen Code, whose prompt is hidden while Sayso holds the request."""

from contextlib import closing

from tests.agents.qwen import Qwen, QwenModel
from tests.agents.steps import Shell
from tests.support.sayso import PROGRAM, is_running
from tests.support.terminal import Terminal
from tests.support.waiting import until


def test_qwen_asks_in_its_pane_once_saysos_terminal_has_closed(sayso, tmux, home):
    sayso.run("hooks", "enable", "qwen")
    with closing(QwenModel()) as model, closing(Terminal([PROGRAM])) as terminal:
        until(is_running, 30)
        qwen = Qwen(tmux, model, home / "shop").start()
        qwen.prompt(Shell("touch unseen"))
        sayso.wait_requests(1, 30)
        terminal.wait_for("touch unseen")
        assert not qwen.has_dialog()
        terminal.hang_up()
        qwen.wait_for_dialog()
        until(lambda: terminal.process.poll() == 0)
