"""Resuming dead sessions from a view. Like a new agent, one on this machine gets the view's environment."""

from collections.abc import Sequence

import anyio

from sayso.protocol.commands import MayChange, ResumeSession
from sayso.protocol.snapshot import SessionView, on_host
from sayso.protocol.wire import UserError
from sayso.setup import resuming
from sayso.ui.model import ModelApp
from sayso.ui.screens.new_agent.screen import report_start


async def resume(app: ModelApp, sessions: Sequence[SessionView]) -> None:
    """A failure becomes a toast, and stops no other."""
    for session in sessions:
        try:
            await _resume(app, session)
        except UserError as error:
            app.say(f"Cannot resume {on_host(session.host, session.project)}: {error}.", error=True)


async def _resume(app: ModelApp, session: SessionView) -> None:
    if session.host:
        announcement = await app.model.link.send(ResumeSession(**session.address))
        app.say(f"{session.host}: {announcement}")
        return
    await app.model.link.send(MayChange())
    # It may have been resumed elsewhere while a question was on screen.
    current = app.model.session(session.key)
    if current is None or not current.dead:
        raise UserError("it is no longer dead")
    started = await anyio.to_thread.run_sync(resuming.resume, current)
    app.run_worker(report_start(app, started))
