"""A request's risks, and how rules see it. Paths are resolved on disk, so this runs in a thread."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sayso.agents import AGENTS
from sayso.core.actions import Action, Edit, Other, Shell, Web, kind_of
from sayso.core.events import SessionKey
from sayso.core.request import Ask, Prompt
from sayso.core.risk_label import Risk
from sayso.policy import rules
from sayso.policy.risk import Place, command_risks, path_risks, text_risks
from sayso.policy.risk.model import one_per_label
from sayso.storage import paths
from sayso.storage.accounts import Accounts

_DISK_TOO_SLOW = Risk("unparsed", "the disk was too slow to check the rules and where paths lead")


class Assessment(NamedTuple):
    """A request's risk labels, and how rules see it."""

    risks: tuple[Risk, ...]
    query: rules.Query | None  # None for questions and plans, which no rule answers


class _Access(NamedTuple):
    path: str
    writes: bool


def assess(key: SessionKey, ask: Ask, project: str) -> Assessment:
    return _assessment(key, ask, project, risks_of(ask, project), resolve)


def assess_without_disk(key: SessionKey, ask: Ask, project: str) -> Assessment:
    """No link is followed. That is a risk in itself, so no rule allows the request."""
    risks = one_per_label([_DISK_TOO_SLOW, *_risks_in(ask, _place(ask, project))])
    return _assessment(key, ask, project, risks, lambda path, cwd: os.path.normpath(_absolute(path, cwd)))


def _assessment(
    key: SessionKey, ask: Ask, project: str, risks: tuple[Risk, ...], find: Callable[[str, str], str]
) -> Assessment:
    if kind_of(ask.action) != "tool":
        return Assessment(risks, None)
    cwd = ask.cwd or project
    query = rules.Query(
        tool=ask.call.tool,
        session=str(key),
        cwd=find(cwd, ""),
        command=ask.action.command if isinstance(ask.action, Shell) else None,
        paths=tuple(find(access.path, cwd) for access in _accesses(ask.action)),
        risky=bool(risks),
        may_allow=ask.prompt is not Prompt.NONE and not ask.forced,
    )
    return Assessment(risks, query)


def risks_of(ask: Ask, project: str) -> tuple[Risk, ...]:
    place = _place(ask, project)
    agents_files = (str(file) for account in Accounts().all() for file in account.protected_files())
    on_disk = replace(place, protected=(*place.protected, *agents_files), resolve=os.path.realpath)
    return _risks_in(ask, on_disk)


def _risks_in(ask: Ask, place: Place) -> tuple[Risk, ...]:
    action = ask.action
    if isinstance(action, Shell):
        return command_risks(action.command, place)
    risks: list[Risk] = []
    for access in _accesses(action):
        risks += path_risks(access.path, place, writes=access.writes)
    if isinstance(action, Other) and action.unparsed:
        risks.append(Risk("unparsed", "what this would change could not be read"))
    if isinstance(action, Edit | Web | Other):
        risks += text_risks("\n".join(_strings_in(dict(ask.input))))
    return one_per_label(risks)


def resolve(path: str, cwd: str = "") -> str:
    """The file that a tool would reach."""
    absolute = _absolute(path, cwd)
    try:
        return os.path.realpath(absolute)
    except ValueError:  # a NUL or a lone surrogate
        return os.path.normpath(absolute)


def _absolute(path: str, cwd: str) -> str:
    if path.startswith("~/"):
        path = str(Path.home()) + path.removeprefix("~")
    return os.path.join(cwd or "/", path)


def _place(ask: Ask, project: str) -> Place:
    """As far as it is known without the disk."""
    own_folders = paths.config_dir(), paths.data_dir(), paths.state_dir()
    return Place(
        cwd=ask.cwd or project or "/",
        project=project or ask.cwd or "/",
        home=str(Path.home()),
        protected=tuple(map(str, own_folders)),
        protected_names=tuple(name for agent in AGENTS.values() for name in agent.protected_names()),
        resolve=os.path.normpath,
    )


def _accesses(action: Action) -> Iterator[_Access]:
    if isinstance(action, Edit):
        for change in action.changes:
            yield from (_Access(path, writes=True) for path in (change.path, change.moves_to) if path)
    elif isinstance(action, Other):
        yield from (_Access(path, writes=False) for path in action.reads)
        yield from (_Access(path, writes=True) for path in action.writes)


def _strings_in(value: object) -> Iterator[str]:
    """Keys too. It does not recurse, since the nesting may be deep."""
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            stack += [*item.keys(), *item.values()]
        elif isinstance(item, list):
            stack += item
