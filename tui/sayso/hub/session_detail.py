"""The part of a session that is too large or too slow for every snapshot."""

from dataclasses import replace

import anyio

from sayso.agents import AGENTS
from sayso.core.events import Facts, SessionKey
from sayso.core.session import Session
from sayso.protocol.results import Moment, SessionDetail
from sayso.system import git, jsonl
from sayso.tmux.panes import Pane
from sayso.usage import scanner

_LONGEST_REPLY = 20_000


async def of_session(session: Session, *, tokens: bool, peek: bool = False) -> SessionDetail:
    facts, reply = session.facts, session.reply.text if session.reply else ""
    detail = SessionDetail(
        model=facts.model or "",
        branch="",
        reply=reply if len(reply) <= _LONGEST_REPLY else "…" + reply[-_LONGEST_REPLY:],
        timeline=tuple(Moment(*moment) for moment in session.timeline),
        tokens=None,
        context_used=facts.context_used,
        context_window=facts.context_window,
    )
    if peek and facts.tmux and facts.pane:
        detail = replace(detail, peek=await anyio.to_thread.run_sync(Pane(facts.tmux, facts.pane).last_lines))
    return await anyio.to_thread.run_sync(
        _from_files, detail, session.key, replace(facts), tokens, abandon_on_cancel=True
    )


def _from_files(detail: SessionDetail, key: SessionKey, facts: Facts, tokens: bool) -> SessionDetail:
    agent, model = AGENTS[key.agent], detail.model
    for marker in agent.fact_markers if facts.transcript and not model else ():
        for item in agent.read_record(jsonl.last_record(facts.transcript or "", marker) or {}):
            model = model or (isinstance(item, Facts) and item.model) or ""
    if tokens:
        detail = replace(detail, tokens=scanner.of_session(key, facts.transcript).total)
    return replace(detail, model=model, branch=git.branch(facts.cwd or facts.project or ""))
