"""A request's risks, and how rules see it. Paths are resolved on disk, so this runs in a thread."""

import os
from collections.abc import Iterator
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


class Assessment(NamedTuple):
    """A request's risk labels, and how rules see it."""

    risks: tuple[Risk, ...]
    query: rules.Query | None  # None for questions and plans, which no rule answers


class _Access(NamedTuple):
    path: str
    writes: bool


def assess(key: SessionKey, ask: Ask, project: str) -> Assessment:
    risks = risks_of(ask, project)
    if kind_of(ask.action) != "tool":
        return Assessment(risks, None)
    cwd = ask.cwd or project
    query = rules.Query(
        tool=ask.call.tool,
        session=str(key),
        cwd=resolve(cwd),
        command=ask.action.command if isinstance(ask.action, Shell) else None,
        paths=tuple(resolve(access.path, cwd) for access in _accesses(ask.action)),
        risky=bool(risks),
        may_allow=ask.prompt is not Prompt.NONE and not ask.forced,
    )
    return Assessment(risks, query)


def risks_of(ask: Ask, project: str) -> tuple[Risk, ...]:
    action = ask.action
    place = _place(ask, project)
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
    if path.startswith("~/"):
        path = str(Path.home()) + path.removeprefix("~")
    absolute = os.path.join(cwd or "/", path)
    try:
        return os.path.realpath(absolute)
    except ValueError:  # a NUL or a lone surrogate
        return os.path.normpath(absolute)


def _place(ask: Ask, project: str) -> Place:
    own_folders = paths.config_dir(), paths.data_dir(), paths.state_dir()
    agents_files = (file for account in Accounts().all() for file in account.protected_files())
    return Place(
        cwd=ask.cwd or project or "/",
        project=project or ask.cwd or "/",
        home=str(Path.home()),
        protected=tuple(map(str, (*own_folders, *agents_files))),
        protected_names=tuple(name for agent in AGENTS.values() for name in agent.protected_names()),
        resolve=os.path.realpath,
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
