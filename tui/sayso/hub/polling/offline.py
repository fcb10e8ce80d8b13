"""The board with no hub running, read from the journal and the agents' own files."""

import time

from sayso.core.board import Board
from sayso.hub.polling.observer import Observer, tracked_sessions
from sayso.protocol import snapshot_builder
from sayso.protocol.snapshot import Snapshot
from sayso.storage import journal


def read_board() -> Board:
    board = Board(time, wait=0.0)
    for report in journal.replay():
        board.report(report)
    observer = Observer()
    # The second round asks the processes about the calls that the first one found open.
    for _ in range(2):
        observer.observe(tracked_sessions(board)).apply_to(board)
    return board


def snapshot() -> Snapshot:
    return snapshot_builder.snapshot(read_board())
