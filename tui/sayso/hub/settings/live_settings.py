"""The config and the rules in force, kept in step with their files."""

from collections.abc import Callable
from typing import Any

import anyio

from sayso.config import config_file, last_good
from sayso.config.schema import Config
from sayso.core.board import Board
from sayso.hub.settings.rulebook import Rulebook
from sayso.storage import paths
from sayso.storage.followed import Followed, Stamps
from sayso.system.changes import Changes, Published


class LiveSettings:
    """`reload` runs when a poll finds a change, and before anything is decided."""

    def __init__(
        self, changes: Changes, board: Board, rulebook: Rulebook, notify: Callable[[str], None]
    ) -> None:
        self._board = board
        self._rulebook = rulebook
        self._notify = notify
        self._unstored: list[dict[str, Any]] = []
        self._followed = Followed(config_file.WatchedConfig(store=self._unstored.append))
        self.config = Published(changes, self._followed.file.value)
        files = paths.rules_file(), paths.grants_file(), paths.config_file(), last_good.file()
        self._stamps = Stamps(changes, lambda: files)

    def set_wait(self, wait: float | None) -> None:
        """With None, the config's."""
        config = self.config.value
        self._board.wait_is_configured = wait is None
        self._board.keeps_requests = config.keeps_requests(past_given_wait=wait is not None)
        self._board.set_wait(config.wait if wait is None else wait)

    async def run(self) -> None:
        while True:
            await self._stamps.until_changed()
            await self.reload()

    async def reload(self) -> None:
        # The rules first, since reading a changed config also writes, which may be stuck.
        await self._rulebook.reload()
        await self.reload_config()

    async def reload_config(self) -> Config:
        if before := await self._followed.refresh():
            file = self._followed.file
            self.config.value = file.value
            if file.error:
                self._notify(file.error)
            # `--wait` stands until the user edits the wait.
            if self._board.wait_is_configured or file.value.wait != before.value.wait:
                self.set_wait(None)
            else:
                self.set_wait(self._board.wait)
        # Only once the config is in force, since the write may be stuck.
        while self._unstored:
            await anyio.to_thread.run_sync(last_good.store, self._unstored.pop(0), abandon_on_cancel=True)
        return self.config.value
