"""What the hub writes to disk about sessions and requests: the journal, the log and tokens."""

import time

import anyio
from anyio.lowlevel import checkpoint

from sayso.config.schema import Config
from sayso.core.board import Board
from sayso.core.events import Call, Event, Kind, Report, SessionKey, Source
from sayso.core.request import Ending
from sayso.core.usage import Spend
from sayso.storage import journal, paths, request_log
from sayso.storage.writer import Writer
from sayso.system.changes import Published
from sayso.usage import token_file

_RESTORED_PER_TURN = 200


class Recorder:
    """Hands the writer each line as it will be stored, so no content waits for a slow disk."""

    def __init__(self, board: Board, config: Published[Config], writer: Writer) -> None:
        self._board = board
        self._config = config
        self._journal = journal.Journal(
            writer.appender(paths.journal(), lambda records: journal.append(records, board.sessions))
        )
        self._log = writer.appender(paths.log(), request_log.extend)
        self._record_spends = writer.appender(paths.spends(), _append_spends)

    async def restore_sessions(self) -> None:
        reports = await anyio.to_thread.run_sync(lambda: list(journal.replay()), abandon_on_cancel=True)
        for count, report in enumerate(reports, 1):
            self._board.report(report)
            if count % _RESTORED_PER_TURN == 0:
                await checkpoint()

    def on_report(self, report: Report) -> None:
        self._journal.write(report)
        if report.spends:
            self._record_spends((report.key, list(report.spends)))

    def on_ending(self, ending: Ending) -> None:
        with_command = self._config.value.log_commands
        self._log(request_log.to_record(ending, time.time(), time.monotonic(), with_command=with_command))
        request = ending.request
        if ending.is_release and request.ask.prompt.follows_release:
            # After a restart, nothing else would say that the agent's own prompt is up.
            call = Call(tool=request.ask.call.tool)
            shown = Event(Kind.PROMPT_SHOWN, request.at, Source.HOOK, call=call, label="permission prompt")
            self.on_report(Report(request.session, request.at, Source.HOOK, events=[shown]))

    def catch_up(self) -> None:
        """Write some of what the journal has held back in a flood."""
        self._journal.catch_up(self._board.sessions)

    def flush(self) -> None:
        self._journal.flush()


def _append_spends(batch: list[tuple[SessionKey, list[Spend]]]) -> None:
    for key, spends in batch:
        token_file.append(key, spends)
