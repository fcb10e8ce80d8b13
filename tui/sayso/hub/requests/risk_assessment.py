"""A request's risks, and how rules see it. Paths are resolved on disk, so this runs in a thread."""

import os
from collections.abc import Iterator
from pathlib import Path

from sayso.agents import AGENTS
from sayso.core.actions import Action, Edit, Other, Shell, Web, kind_of
from sayso.core.events import SessionKey
from sayso.core.request import Ask, Prompt
from sayso.core.risk_label import Risk
from sayso.policy import rules
from sayso.policy.risk import Place, command_risks, path_risks, text_risks
from sayso.policy.risk.model import one_per_label
from sayso.storage import paths


def resolve(path: str, cwd: str = "") -> str:
    """The file that a tool would reach."""
    whole = os.path.join(cwd or "/", str(Path.home()) + path[1:] if path.startswith("~/") else path)
    try:
        return os.path.realpath(whole)
    except ValueError:  # a NUL or a lone surrogate
        return os.path.normpath(whole)


def _place(ask: Ask, project: str) -> Place:
    ours = paths.config_dir(), paths.data_dir(), paths.state_dir()
    theirs = (file for agent in AGENTS.values() for file in agent.protected_files())
    return Place(
        cwd=ask.cwd or project or "/",
        project=project or ask.cwd or "/",
        home=str(Path.home()),
        protected=tuple(map(str, (*ours, *theirs))),
        protected_names=tuple(name for agent in AGENTS.values() for name in agent.protected_names()),
        resolve=os.path.realpath,
    )


def _touched(action: Action) -> list[tuple[str, bool]]:
    """Each path, and whether it is written."""
    if isinstance(action, Edit):
        return [(path, True) for change in action.changes for path in (change.path, change.moves_to) if path]
    if isinstance(action, Other):
        return [(path, False) for path in action.reads] + [(path, True) for path in action.writes]
    return []


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending += [*item, *item.values()] if isinstance(item, dict) else item


def risks_of(ask: Ask, project: str) -> tuple[Risk, ...]:
    action, place = ask.action, _place(ask, project)
    if isinstance(action, Shell):
        return command_risks(action.command, place)
    found = [risk for path, writes in _touched(action) for risk in path_risks(path, place, writes=writes)]
    if isinstance(action, Other) and action.unparsed:
        found.append(Risk("unparsed", "what this would change could not be read"))
    if isinstance(action, Edit | Web | Other):
        found += text_risks("\n".join(_strings(dict(ask.input))))
    return one_per_label(found)


def assess(key: SessionKey, ask: Ask, project: str) -> tuple[tuple[Risk, ...], rules.Query | None]:
    risks = risks_of(ask, project)
    if kind_of(ask.action) != "tool":
        return risks, None
    return risks, rules.Query(
        tool=ask.call.tool,
        session=str(key),
        cwd=resolve(ask.cwd or project),
        command=ask.action.command if isinstance(ask.action, Shell) else None,
        paths=tuple(resolve(path, ask.cwd or project) for path, _ in _touched(ask.action)),
        risky=bool(risks),
        may_allow=ask.prompt is not Prompt.NONE and not ask.forced,
    )
