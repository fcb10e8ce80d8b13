"""Opening an agent in a new tmux window: which one, then in which folder."""

import os
import shutil
from collections.abc import Iterator, Sequence

import anyio
from textual.suggester import Suggester

from sayso.agents import AGENTS
from sayso.storage.paths import tilde
from sayso.system import jsonl
from sayso.tmux import clients, windows
from sayso.tmux.server import TmuxError, own_server
from sayso.ui.render.lines import PLAIN, Line, Part, fit, paragraph
from sayso.ui.screens.listing import Listing
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint


class _Folders(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        parent, slash, start = value.rpartition("/")
        entries = jsonl.entries(os.path.expanduser(parent + slash)) if slash and start else ()
        names = [each.name for each in entries if each.name.startswith(start) and each.is_dir()]
        return next((f"{parent}/{name}/" for name in sorted(names) if name.isprintable()), None)


class NewAgentScreen(Listing):
    SCOPE = "board"
    heading = "New agent"

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = tilde(folder or os.getcwd())
        self._server = own_server()
        found = ((name, agent.command and shutil.which(agent.command)) for name, agent in AGENTS.items())
        self._programs = {name: program for name, program in found if program and self._server}
        self._error = ""

    def items(self) -> Sequence[str]:
        return list(self._programs)

    def row(self, item: str, width: int) -> list[Part]:
        return fit([(AGENTS[item].title, PLAIN), (f"  {item}", self.model.palette.style("muted"))], width)

    def about(self, width: int) -> Iterator[Line]:
        if self._server is None:
            trouble = "Sayso is not running in tmux, so it cannot open a window."
        else:
            trouble = self._error if self._programs else "No agent's command is on Sayso's PATH."
        advice = (
            "In which folder? → completes a name." if self.is_typing else "It opens in a new tmux window."
        )
        yield from paragraph(trouble or advice, self.model.palette.style("red" if trouble else "muted"))

    def hints(self) -> Sequence[Hint]:
        if self.is_typing:
            return [Hint("start", "start", "green", key="enter"), Hint("back", key="esc")]
        return [*[Hint("open", "choose")] * bool(self._programs), Hint("back")]

    def on_picker_picked(self) -> None:
        self.do_open()

    def do_open(self) -> None:
        if self.current:
            self.query_one(Field).suggester = _Folders(use_cache=False, case_sensitive=True)
            self.query_one(Field).open("Folder", self._folder)
            self.sync()

    def on_input_submitted(self) -> None:
        self.do_start()

    def do_start(self) -> None:
        self._folder = self.query_one(Field).value.strip()
        folder = os.path.abspath(os.path.expanduser(self._folder))
        if os.path.isdir(folder):
            self.query_one(Field).close()
            self.run_worker(self._start(self._server or "", folder, self._programs[self.current]))
        else:
            self._error = f"There is no folder {tilde(folder)}."
        self.sync()

    async def _start(self, server: str, folder: str, program: str) -> None:
        def start() -> None:
            client = clients.this_client(server, self.model.tmux_client)
            windows.new_window(server, client, os.path.basename(folder), folder, [program])

        try:
            await anyio.to_thread.run_sync(start)
            self.close()
        except TmuxError as error:
            self._error = str(error)
            self.sync()
