"""What the hub writes to disk about sessions and requests: the journal, the log and tokens."""

import time
from collections.abc import Callable

from sayso.config.schema import Config
from sayso.core.board import Board
from sayso.core.events import Call, Event, Kind, Report, Source
from sayso.core.request import Ending
from sayso.storage import paths, request_log
from sayso.storage.journal import Journal
from sayso.storage.write_errors import reporting_write_errors
from sayso.system.changes import Published
from sayso.usage import token_file


class Recorder:
    """A file that cannot be written costs a notice, and nothing else."""

    def __init__(self, board: Board, config: Published[Config], notify: Callable[[str], None]) -> None:
        self._board = board
        self._config = config
        self._notify = notify
        self._journal = Journal()

    def restore_sessions(self) -> None:
        for report in self._journal.replay():
            self._board.report(report)

    def on_report(self, report: Report) -> None:
        with reporting_write_errors(paths.journal, self._notify):
            self._journal.write(report, self._board.sessions)
        if report.spends:
            with reporting_write_errors(paths.spends, self._notify):
                token_file.append(report.key, report.spends)

    def on_ending(self, ending: Ending) -> None:
        with_command = self._config.value.log_commands
        with reporting_write_errors(paths.log, self._notify):
            request_log.append(ending, time.time(), time.monotonic(), with_command=with_command)
        request = ending.request
        if ending.is_release and request.ask.prompt.follows_release:
            # After a restart, nothing else would say that the agent's own prompt is up.
            call = Call(tool=request.ask.call.tool)
            shown = Event(Kind.PROMPT_SHOWN, request.at, Source.HOOK, call=call, label="permission prompt")
            self.on_report(Report(request.session, request.at, Source.HOOK, events=[shown]))

    def catch_up(self) -> None:
        """Write some of what the journal has held back in a flood."""
        with reporting_write_errors(paths.journal, self._notify):
            self._journal.catch_up(self._board.sessions)

    def flush(self) -> None:
        with reporting_write_errors(paths.journal, self._notify):
            self._journal.flush(self._board.sessions)
