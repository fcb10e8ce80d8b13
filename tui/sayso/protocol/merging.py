"""One board out of several hubs' snapshots."""

from collections.abc import Iterable
from dataclasses import replace

from sayso.core.request import Outcome
from sayso.protocol.snapshot import EndingView, Notice, Snapshot, on_host


def from_host(theirs: Snapshot, host: str, wall: float, monotonic: float) -> Snapshot:
    """Another hub's snapshot under its host's name, moved by how far our two clocks are ahead of its own.

    Every name gets the prefix here, so nothing that a host sends can pass for another's.
    """
    return Snapshot(
        sessions=tuple(replace(row, host=host, since=row.since + wall) for row in theirs.sessions),
        requests=tuple(
            replace(
                request,
                id=on_host(host, request.id),
                host=host,
                opened=request.opened + monotonic,
                deadline=None if request.deadline is None else request.deadline + monotonic,
            )
            for request in theirs.requests
        ),
        endings=tuple(replace(ending, id=on_host(host, ending.id)) for ending in theirs.endings),
        notices=tuple(
            Notice(min(notice.at, theirs.monotonic) + monotonic, f"{host}: {notice.text[:1000]}")
            for notice in theirs.notices[-8:]
        ),
        messages=tuple(
            replace(message, id=on_host(host, message.id), session_key=on_host(host, message.session_key))
            for message in theirs.messages
        ),
    )


def cut_off(last: Snapshot, why: str) -> Snapshot:
    """What stays of a hub that cannot be heard: its sessions, marked, and no request to answer."""
    lost = (EndingView(request.id, Outcome.OUT_OF_REACH, "sayso", why) for request in last.requests)
    sessions = (replace(row, cut_off=True, held=0, blocked=False, new_reply=False) for row in last.sessions)
    return replace(last, sessions=tuple(sessions), requests=(), endings=(*last.endings, *lost), messages=())


def merge(own: Snapshot, others: Iterable[Snapshot]) -> Snapshot:
    parts = [own, *others]
    return replace(
        own,
        sessions=tuple(
            sorted((row for part in parts for row in part.sessions), key=lambda row: not row.blocked)
        ),
        requests=tuple(
            sorted((each for part in parts for each in part.requests), key=lambda each: each.opened)
        ),
        endings=tuple(ending for part in parts for ending in part.endings),
        notices=tuple(sorted((each for part in parts for each in part.notices), key=lambda each: each.at)),
        messages=tuple(message for part in parts for message in part.messages),
    )
