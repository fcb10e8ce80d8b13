"""Opening an agent in a new tmux window."""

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


class _FolderSuggester(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        parent, slash, prefix = value.rpartition("/")
        if not (slash and prefix):
            return None
        names = []
        for entry in jsonl.entries(os.path.expanduser(f"{parent}/")):
            if entry.name.startswith(prefix) and entry.name.isprintable() and entry.is_dir():
                names.append(entry.name)
        return f"{parent}/{min(names)}/" if names else None


def _installed_programs() -> dict[str, str]:
    """The path of each agent's command, by the agent's name."""
    programs = {}
    for name, agent in AGENTS.items():
        program = shutil.which(agent.command) if agent.command else None
        if program:
            programs[name] = program
    return programs


class NewAgentScreen(Listing):
    """Asks which agent, and then in which folder."""

    SCOPE = "board"
    heading = "New agent"

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = tilde(folder or os.getcwd())
        self._server = own_server()
        self._programs = _installed_programs() if self._server else {}
        self._error = ""
        if self._server is None:
            self._error = "Sayso is not running in tmux, so it cannot open a window."
        elif not self._programs:
            self._error = "No agent's command is on Sayso's PATH."

    def items(self) -> Sequence[str]:
        return list(self._programs)

    def row(self, item: str, width: int) -> list[Part]:
        return fit([(AGENTS[item].title, PLAIN), (f"  {item}", self.model.palette.style("muted"))], width)

    def about(self, width: int) -> Iterator[Line]:
        style = self.model.palette.style
        if self._error:
            return paragraph(self._error, style("red"))
        if self.is_typing:
            return paragraph("In which folder? → completes a name.", style("muted"))
        return paragraph("It opens in a new tmux window.", style("muted"))

    def hints(self) -> Sequence[Hint]:
        if self.is_typing:
            return [Hint("start", "start", "green", key="enter"), Hint("back", key="esc")]
        if self._programs:
            return [Hint("open", "choose"), Hint("back")]
        return [Hint("back")]

    def on_picker_picked(self) -> None:
        self.do_open()

    def do_open(self) -> None:
        if self.current:
            field = self.query_one(Field)
            field.suggester = _FolderSuggester(use_cache=False, case_sensitive=True)
            field.open("Folder", self._folder)
            self.sync()

    def on_input_submitted(self) -> None:
        self.do_start()

    def do_start(self) -> None:
        field = self.query_one(Field)
        self._folder = field.value.strip()
        folder = os.path.abspath(os.path.expanduser(self._folder))
        if os.path.isdir(folder):
            field.close()
            self.run_worker(self._start(self._server or "", folder, self._programs[self.current]))
        else:
            self._error = f"There is no folder {tilde(folder)}."
        self.sync()

    async def _start(self, server: str, folder: str, program: str) -> None:
        def open_window() -> None:
            client = clients.this_client(server, self.model.tmux_client)
            windows.new_window(server, client, os.path.basename(folder), folder, [program])

        try:
            await anyio.to_thread.run_sync(open_window)
        except TmuxError as error:
            self._error = str(error)
            self.sync()
        else:
            self.close()
