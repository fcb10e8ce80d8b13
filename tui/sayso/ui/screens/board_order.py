"""The order of the board's rows: blocked sessions, pinned ones, and then the rest by repository."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sayso.protocol.snapshot import SessionView, on_host, project_name


@dataclass(frozen=True, slots=True)
class Group:
    """The sessions of one repository, which stand under a heading."""

    name: str
    worktrees: int
    members: Sequence[str]  # the keys of those that are listed under it


@dataclass(slots=True)
class Arrangement:
    """What the list shows. An item is a session's key or a heading's."""

    items: list[str] = field(default_factory=list)
    headings: dict[str, Group] = field(default_factory=dict)
    groups: dict[str, Group] = field(default_factory=dict)  # by a member's key


def _group_key(session: SessionView) -> str:
    # No agent's name starts with a slash, so no session has such a key.
    return f"/{on_host(session.host, session.tree.repository)}" if session.tree else session.key


def arrange(sessions: Sequence[SessionView], shown: Iterable[str]) -> Arrangement:
    """`shown` names the sessions that pass the filter. A group stands where its oldest session would."""
    # The hub lists blocked sessions first. By arrival, no group moves when one of its sessions asks.
    in_order = sorted(sessions, key=lambda session: (session.host or "", session.arrived))
    by_group: dict[str, list[SessionView]] = {}
    for session in in_order:
        by_group.setdefault(_group_key(session), []).append(session)

    remaining = set(shown)
    first = [session for session in sessions if session.blocked]
    first += [session for session in in_order if session.pinned and not session.blocked]
    arrangement = Arrangement([session.key for session in first if session.key in remaining])
    remaining -= set(arrangement.items)
    for key, members in by_group.items():
        listed = [session.key for session in members if session.key in remaining]
        if listed and (group := _group(members, listed)):
            arrangement.items.append(key)
            arrangement.headings[key] = group
            arrangement.groups |= dict.fromkeys(listed, group)
        arrangement.items += listed
    return arrangement


def _group(members: Sequence[SessionView], listed: Sequence[str]) -> Group | None:
    """None for a session that is alone in its repository's main worktree."""
    trees = [session.tree for session in members if session.tree]
    if not trees or (len(trees) == 1 and trees[0].root == trees[0].repository):
        return None
    name = on_host(members[0].host, project_name(trees[0].repository))
    return Group(name, len({tree.root for tree in trees}), listed)
